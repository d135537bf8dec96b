//! Cutting Markdown, or plain text, into the pieces that may each be a note.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use scholion_model::text;

/// Each block has a copy of the headings above it, so they must be short.
const MOST_HEADING_CHARS: usize = 400;

/// An item of a list or a paragraph, with what is nested in it or follows it in a fence.
#[derive(Default)]
pub(crate) struct Block {
    /// The headings above it, outermost first.
    pub(crate) headings: Vec<String>,
    pub(crate) lead: String,
    pub(crate) rest: String,
    pub(crate) is_item: bool,
    pub(crate) line: usize,
}

impl Block {
    pub(crate) fn is_under(&self, word: &str) -> bool {
        let heading = self.headings.last().map(|heading| heading.to_lowercase()).unwrap_or_default();
        heading
            .trim_end_matches(':')
            .strip_prefix(word)
            .is_some_and(|rest| matches!(rest, "" | " outcome" | " and problem statement"))
    }
}

/// `starts_block` says which lines begin a block of their own although no blank line comes before them.
pub(crate) fn blocks(text: &str, starts_block: fn(&str) -> bool) -> Vec<Block> {
    let mut cutter = Cutter { starts_block, blocks: Vec::new(), headings: Vec::new(), is_after_heading: true };
    let body = text.trim_start_matches('\n');
    cutter.read(body, 1 + text.len() - body.len());
    cutter.blocks
}

struct Cutter {
    starts_block: fn(&str) -> bool,
    blocks: Vec<Block>,
    /// Each heading above the current line, with its level.
    headings: Vec<(usize, String)>,
    /// Whether no block has begun since the last heading.
    is_after_heading: bool,
}

impl Cutter {
    fn read(&mut self, text: &str, first_line: usize) {
        let (mut line, mut counted) = (first_line, 0);
        for (tag, range) in pieces(text) {
            line += text[counted..range.start].matches('\n').count();
            counted = range.start;
            let source = &text[range];
            match tag {
                Tag::Heading { level, .. } => self.add_heading(level as usize, source),
                Tag::CodeBlock(CodeBlockKind::Fenced(_)) => self.add_to_rest(source.lines(), line),
                // Plain text is often indented as a whole.
                Tag::CodeBlock(CodeBlockKind::Indented) if self.is_after_heading || item(source).is_some() => {
                    self.read(&source.lines().map(str::trim_start).collect::<Vec<_>>().join("\n"), line)
                }
                Tag::CodeBlock(CodeBlockKind::Indented) => self.add_to_rest(source.lines().map(str::trim), line),
                Tag::HtmlBlock if source.trim_start().starts_with("<!--") => {}
                Tag::MetadataBlock(_) | Tag::TableHead => {}
                _ => self.add_prose(source, line),
            }
        }
    }

    fn add_heading(&mut self, level: usize, source: &str) {
        let title = source.lines().next().unwrap_or("").trim().trim_matches('#');
        self.headings.retain(|(outer, _)| *outer < level);
        self.headings.push((level, text::cut_at_word(title, MOST_HEADING_CHARS).into_owned()));
        self.is_after_heading = true;
    }

    /// Adds a paragraph, an item or a row. Its first lines are the lead, and what is nested in it is the rest.
    fn add_prose(&mut self, source: &str, first_line: usize) {
        let mut is_in_lead = false;
        for (line, number) in source.lines().zip(first_line..) {
            let (is_indented, trimmed) = (line.starts_with("  ") || line.starts_with('\t'), line.trim());
            let is_new = item(trimmed).is_some() || (self.starts_block)(trimmed) || trimmed.starts_with('>');
            let is_fence = trimmed.starts_with("```") || trimmed.starts_with("~~~");
            match self.blocks.last_mut().filter(|_| number > first_line) {
                _ if trimmed.is_empty() => is_in_lead = false,
                Some(last) if is_in_lead && !is_new && !is_fence => last.lead += &format!(" {trimmed}"),
                Some(last) if is_indented && (last.is_item || item(trimmed).is_none()) => {
                    last.rest += &format!("{trimmed}\n");
                    is_in_lead = false;
                }
                _ => {
                    let lead = item(trimmed).unwrap_or(trimmed.trim_start_matches(['>', ' ']));
                    self.begin_block(lead, item(trimmed).is_some(), number);
                    is_in_lead = true;
                }
            }
        }
    }

    fn add_to_rest<'a>(&mut self, lines: impl Iterator<Item = &'a str>, first_line: usize) {
        if self.is_after_heading {
            self.begin_block("", false, first_line);
        }
        if let Some(last) = self.blocks.last_mut() {
            last.rest.extend(lines.flat_map(|line| [line.trim_end(), "\n"]));
        }
    }

    fn begin_block(&mut self, lead: &str, is_item: bool, line: usize) {
        let headings = self.headings.iter().map(|(_, title)| title.clone()).collect();
        self.blocks.push(Block { headings, lead: lead.to_owned(), rest: String::new(), is_item, line });
        self.is_after_heading = false;
    }
}

/// Returns the outermost blocks of a document, with each list as its items and each table as its rows.
fn pieces(text: &str) -> Vec<(Tag<'_>, Range<usize>)> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut found: Vec<(Tag<'_>, Range<usize>)> = Vec::new();
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        let is_nested = found.last().is_some_and(|(_, outer)| range.start < outer.end);
        match event {
            Event::Start(Tag::List(_) | Tag::Table(_)) => {}
            Event::Start(tag) if !is_nested => found.push((tag, range)),
            _ => {}
        }
    }
    found
}

/// Returns the text of a list's item or a table's row. Plain text may mark an item with a bullet.
fn item(line: &str) -> Option<&str> {
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if numbered.len() < line.len() {
        numbered.strip_prefix(['.', ')'])
    } else {
        line.strip_prefix(['-', '*', '+', '•', '|'])
    };
    let text = rest?.strip_prefix([' ', '\t'])?.trim_matches([' ', '\t', '|']);
    Some(text.strip_prefix("[ ] ").unwrap_or(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_and_plain_text_are_cut_alike() {
        for (text, expected) in [
            ("one\ntwo\n\nthree", &["1 one two", "4 three"][..]),
            ("\n- a\n  b\n  - nested\n- c", &["2 a b + - nested", "5 c"]),
            ("• a\n• b", &["1 a", "2 b"]),
            ("    - a\n    - b", &["1 a", "2 b"]),
            ("run\n\n    make\n", &["1 run + make"]),
            ("run\n````\n```\n# code\n````", &["1 run + ```` ``` # code ````"]),
            ("first\nNote: second", &["1 first", "2 Note: second"]),
            ("<!--\n\n- hidden\n-->\n> quoted", &["5 quoted"]),
        ] {
            let describe = |block: &Block| {
                let rest = if block.rest.is_empty() { String::new() } else { format!(" + {}", block.rest) };
                text::one_line(&format!("{} {}{rest}", block.line, block.lead))
            };
            let found: Vec<String> = blocks(text, |line| line.starts_with("Note:")).iter().map(describe).collect();
            assert_eq!(found, expected, "{text}");
        }
    }
}
