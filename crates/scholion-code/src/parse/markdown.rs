//! Markdown headings as symbols. Each runs to the next heading of any level.

use pulldown_cmark::{Event, Options, Parser, Tag};
use scholion_model::text;

use crate::outline::{Symbol, SymbolKind, digest};

pub(super) fn is_markdown(path: &str) -> bool {
    matches!(super::languages::extension(path).as_str(), "md" | "markdown" | "mdx")
}

pub(super) fn headings(source: &str) -> Vec<Symbol> {
    let lines: Vec<&str> = source.lines().collect();
    let found = titles(source, &lines);
    let ends = found.iter().skip(1).map(|(row, _)| *row).chain([lines.len()]);
    let section = |(&(row, title), next): (&(usize, &str), usize)| {
        let end = (row..next).rfind(|&at| !lines[at].trim().is_empty()).unwrap_or(row);
        let words: Vec<&str> = lines[row..next].iter().flat_map(|line| line.split_whitespace()).collect();
        let name = text::cut_at_word(&text::one_line(title), 120).into_owned();
        Symbol {
            signature: text::cut_at_word(&text::one_line(lines[row]), 130).into_owned(),
            fingerprint: digest(words.join(" ").as_bytes()),
            shape: Some(lines[row + 1..next].iter().flat_map(|line| line.split_whitespace()).collect::<Vec<_>>())
                .filter(|words| words.len() >= 8)
                .map(|words| digest(words.join(" ").as_bytes())),
            ..Symbol::at(name, SymbolKind::Heading, [row, row, end].map(|row| row as u32 + 1))
        }
    };
    found.iter().zip(ends).map(section).collect()
}

/// Returns the row and the text of each heading that is not inside a list or a quote.
///
/// The text is taken as it was written, since that is how an anchor names it.
fn titles<'a>(source: &str, lines: &[&'a str]) -> Vec<(usize, &'a str)> {
    let (mut found, mut depth, mut row, mut counted) = (Vec::new(), 0, 0, 0);
    for (event, range) in Parser::new_ext(source, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter() {
        if depth == 0 && matches!(event, Event::Start(Tag::Heading { .. })) {
            row += source[counted..range.start].matches('\n').count();
            counted = range.start;
            let line = lines.get(row).map_or("", |line| line.trim());
            let title = if line.starts_with('#') { line.trim_start_matches('#').trim_end_matches(" #") } else { line };
            // Where lines end in a bare carriage return, several headings share a row.
            if !title.trim().is_empty() && found.last().is_none_or(|(last, _)| *last < row) {
                found.push((row, title.trim()));
            }
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    found
}
