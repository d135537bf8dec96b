//! From a file's text to its outline.

mod constants;
mod definitions;
mod details;
mod embedded;
mod enclosing;
mod finish;
mod highlight;
mod languages;
mod layout;
mod markdown;
mod preamble;
mod repairs;
mod rules;
mod signature;
mod source;
mod sql;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_of_anchors;
mod tokens;
mod walk;

pub use self::highlight::{Highlight, HighlightedLine, highlight};
use self::languages::{Language, extension, is_minified};
use self::source::Source;
use crate::outline::{Outline, digest};

/// Whether files with this name are read for symbols.
pub fn has_symbols(path: &str) -> bool {
    syntax_name(path).is_some()
}

/// Whether a new function in this file may share an old one's name and leave it as it was.
pub fn has_overloads(path: &str) -> bool {
    languages::of(path).is_some_and(Language::has_overloads)
}

/// The same bytes give the same outline wherever this agrees.
pub(crate) fn syntax_name(path: &str) -> Option<&'static str> {
    match languages::of(path) {
        _ if markdown::is_markdown(path) => Some("markdown"),
        _ if embedded::is_component(path) => Some("component"),
        language => language.map(|language| language.name),
    }
}

impl Outline {
    /// Broken source gives the symbols that can still be made out.
    pub fn of(path: &str, text: &str) -> Self {
        let outline = match languages::of(path) {
            _ if markdown::is_markdown(path) => Some(Self { symbols: markdown::headings(text), ..plain(text) }),
            _ if embedded::is_component(path) => component(text),
            language => language.and_then(|language| code(language, text)),
        };
        outline.unwrap_or_else(|| plain(text))
    }

    /// Like [`Self::of`], and it also reads the files that are not indexed: settings, SQL, notebooks and scripts that
    /// only a shebang tells apart. Those are read only when a record is anchored inside one.
    pub fn for_anchors(path: &str, text: &str) -> Self {
        let outline = match extension(path).as_str() {
            _ if has_symbols(path) => return Self::of(path, text),
            "sql" => Some(Self { details: sql::objects(text), is_data: true, ..Self::default() }),
            "ipynb" => notebook(text),
            other => {
                languages::with_extension(other).or_else(|| embedded::of_shebang(text)).and_then(|it| code(it, text))
            }
        };
        Self { fingerprint: plain(text).fingerprint, ..outline.unwrap_or_default() }
    }

    /// Returns the outline that anchors with the first version of fingerprints were made from.
    pub fn as_in_version_1(path: &str, text: &str) -> Self {
        if markdown::is_markdown(path) {
            return Self::of(path, text);
        }
        let language = languages::of(path).filter(|_| !is_minified(text));
        let outline = language.and_then(|language| walk::outline(Source { language, text, is_version_1: true }, text));
        outline.unwrap_or_else(|| plain(text))
    }
}

fn plain(text: &str) -> Outline {
    Outline { fingerprint: digest(text.trim_end().as_bytes()), ..Outline::default() }
}

fn code(language: &'static Language, text: &str) -> Option<Outline> {
    if is_minified(text) {
        return None;
    }
    walk::outline(Source { language, text, is_version_1: false }, &repairs::repaired(language.name, text))
}

fn component(text: &str) -> Option<Outline> {
    let (language, scripts) = embedded::script_blocks(text).filter(|_| !is_minified(text))?;
    let outline = walk::outline(Source { language, text, is_version_1: false }, &scripts)?;
    Some(Outline { fingerprint: plain(text).fingerprint, ..outline })
}

fn notebook(text: &str) -> Option<Outline> {
    let (script, lines) = embedded::notebook_code(text)?;
    let mut outline = code(languages::with_extension("py")?, &script)?;
    for symbol in outline.symbols.iter_mut().chain(&mut outline.details) {
        for line in [&mut symbol.start, &mut symbol.line, &mut symbol.end] {
            *line = *lines.get(*line as usize - 1).or(lines.last())?;
        }
        // These were positions in the script, which no reader has.
        symbol.context_bytes.clear();
    }
    Some(outline)
}
