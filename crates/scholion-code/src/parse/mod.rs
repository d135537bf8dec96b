//! From a file's text to its outline.

mod highlight;
mod languages;
mod layout;
mod markdown;
mod rules;
mod signature;
#[cfg(test)]
mod tests;
mod tokens;
mod walk;

pub use self::highlight::{Highlight, HighlightedLine, highlight};
use self::languages::is_minified;
use crate::outline::{Outline, digest};

/// Whether files with this name are read for symbols.
pub fn has_symbols(path: &str) -> bool {
    syntax_name(path).is_some()
}

/// The same bytes give the same outline wherever this agrees.
pub(crate) fn syntax_name(path: &str) -> Option<&'static str> {
    if markdown::is_markdown(path) { Some("markdown") } else { languages::of(path).map(|language| language.name) }
}

impl Outline {
    /// Broken source gives the symbols that can still be made out.
    pub fn of(path: &str, text: &str) -> Self {
        let plain = |symbols| Self { symbols, fingerprint: digest(text.trim_end().as_bytes()) };
        if markdown::is_markdown(path) {
            return plain(markdown::headings(text));
        }
        let language = languages::of(path).filter(|_| !is_minified(text));
        language.and_then(|language| walk::outline(language, text)).unwrap_or_else(|| plain(Vec::new()))
    }
}
