//! Markdown headings as symbols. Each runs to the next heading of any level.

use scholion_model::text;

use crate::outline::{Symbol, SymbolKind, digest};

pub(super) fn is_markdown(path: &str) -> bool {
    matches!(super::extension(path).as_str(), "md" | "markdown" | "mdx")
}

pub(super) fn headings(source: &str) -> Vec<Symbol> {
    let lines: Vec<&str> = source.lines().collect();
    let mut found: Vec<(usize, &str)> = Vec::new();
    // Front matter ends with the same line that starts it, like a code fence.
    let mut fence = None;
    for (row, line) in lines.iter().enumerate() {
        let mark = line.trim_start();
        let is_front_matter = row == 0 && mark == "---";
        if let Some(open) = fence {
            fence = Some(open).filter(|open| !mark.starts_with(open));
        } else if mark.starts_with("```") || mark.starts_with("~~~") || is_front_matter {
            fence = Some(&mark[..mark.len() - mark.trim_start_matches(&mark[..1]).len()]);
        } else if let Some(title) = title(&lines, row) {
            found.push((row, title));
        }
    }
    let ends = found.iter().skip(1).map(|(row, _)| *row).chain([lines.len()]);
    let section = |(&(row, title), next): (&(usize, &str), usize)| {
        let end = (row..next).rfind(|&at| !lines[at].trim().is_empty()).unwrap_or(row);
        let words: Vec<&str> = lines[row..next].iter().flat_map(|line| line.split_whitespace()).collect();
        Symbol {
            name: text::cut_at_word(&text::one_line(title), 120).into_owned(),
            kind: SymbolKind::Heading,
            is_test: false,
            start: row as u32 + 1,
            line: row as u32 + 1,
            end: end as u32 + 1,
            signature: text::cut_at_word(&text::one_line(lines[row]), 130).into_owned(),
            fingerprint: digest(words.join(" ").as_bytes()),
            shape: Some(lines[row + 1..next].iter().flat_map(|line| line.split_whitespace()).collect::<Vec<_>>())
                .filter(|words| words.len() >= 8)
                .map(|words| digest(words.join(" ").as_bytes())),
            references: Vec::new(),
        }
    };
    found.iter().zip(ends).map(section).collect()
}

fn title<'a>(lines: &[&'a str], row: usize) -> Option<&'a str> {
    let line = lines[row];
    let after_hashes = line.trim_start_matches('#');
    let underline = lines.get(row + 1).map_or("", |next| next.trim_end());
    let is_underlined = underline.len() >= 3 && ['=', '-'].iter().any(|&mark| underline.chars().all(|c| c == mark));
    let title = if (1..=6).contains(&(line.len() - after_hashes.len())) && after_hashes.starts_with([' ', '\t']) {
        after_hashes.trim_end().trim_end_matches(" #").trim()
    } else if is_underlined && line.starts_with(char::is_alphanumeric) {
        line.trim()
    } else {
        ""
    };
    Some(title).filter(|title| !title.is_empty())
}
