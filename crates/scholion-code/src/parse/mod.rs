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
use crate::outline::{Outline, digest};

/// Whether files with this name are read for symbols.
pub fn has_symbols(path: &str) -> bool {
    syntax_name(path).is_some()
}

/// The same bytes give the same outline wherever this agrees.
pub(crate) fn syntax_name(path: &str) -> Option<&'static str> {
    if markdown::is_markdown(path) { Some("markdown") } else { languages::of(path).map(|language| language.name) }
}

pub(crate) fn outline(path: &str, text: &str) -> Outline {
    let plain = |symbols| Outline { symbols, fingerprint: digest(text.trim_end().as_bytes()) };
    if markdown::is_markdown(path) {
        return plain(markdown::headings(text));
    }
    let language = languages::of(path).filter(|_| !is_minified(text));
    language.and_then(|language| walk::outline(language, text)).unwrap_or_else(|| plain(Vec::new()))
}

fn is_minified(text: &str) -> bool {
    text.len() > 20_000 && text.len() / text.lines().count().max(1) > 400
}

fn extension(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit('.').next().filter(|_| name.contains('.')).unwrap_or("").to_ascii_lowercase()
}
