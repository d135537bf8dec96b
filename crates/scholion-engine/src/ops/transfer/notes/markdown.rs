//! Cutting Markdown, or plain text, into a tree of the pieces that may each be a note.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use scholion_model::text;

/// Each block has a copy of the headings above it, so they must be short.
const MOST_HEADING_CHARS: usize = 400;
/// A list that is nested deeper than this is read as text.
const DEEPEST: usize = 8;
/// A line in bold is a heading below all the others.
pub(super) const BOLD_LEVEL: usize = 7;

/// An item of a list or a paragraph, with what is nested in it or follows it in a fence.
#[derive(Default, Clone)]
pub(super) struct Block {
    /// The headings above it with their levels, outermost first.
    pub(super) headings: Vec<(usize, String)>,
    pub(super) lead: String,
    /// These are its code blocks and its later paragraphs.
    pub(super) rest: String,
    /// These are the items that are nested in it, or that it leads in to.
    pub(super) children: Vec<Block>,
    pub(super) is_item: bool,
    /// A table's row is an item too.
    pub(super) is_row: bool,
    pub(super) line: usize,
}

impl Block {
    /// Returns whether its nearest real heading is one of these.
    pub(super) fn is_under(&self, names: &[&str]) -> bool {
        let heading =
            self.headings.iter().rfind(|(level, _)| *level < BOLD_LEVEL).into_iter().chain(self.headings.last());
        let bare = |title: &str| title.trim_matches(|c: char| !c.is_alphabetic()).to_lowercase();
        heading.into_iter().any(|(_, title)| names.contains(&&*bare(title)))
    }

    /// Returns all of it as Markdown, in one form however it was written.
    pub(super) fn text(&self) -> String {
        let mut lines = Vec::from_iter(
            (!self.lead.is_empty()).then(|| format!("{}{}", if self.is_item { "- " } else { "" }, self.lead)),
        );
        lines.extend(self.rest.lines().map(str::to_owned));
        for child in &self.children {
            lines.extend(child.text().lines().map(|line| format!("{}{line}", if self.is_item { "  " } else { "" })));
        }
        lines.join("\n")
    }
}

/// `starts_block` says which lines begin a block of their own although no blank line comes before them.
pub(super) fn blocks(text: &str, starts_block: fn(&str) -> bool) -> Vec<Block> {
    let mut cutter = Cutter { starts_block, depth: 0, blocks: Vec::new(), headings: Vec::new(), bare_heading: None };
    cutter.read(text, 1);
    cutter.end_heading(0);
    with_lead_ins(cutter.blocks)
}

struct Cutter {
    starts_block: fn(&str) -> bool,
    depth: usize,
    blocks: Vec<Block>,
    /// Each heading above the current line, with its level.
    headings: Vec<(usize, String)>,
    /// This is the line of the last heading, until a block begins under it.
    bare_heading: Option<usize>,
}

impl Cutter {
    fn read(&mut self, text: &str, first_line: usize) {
        let (mut line, mut counted, mut columns) = (first_line, 0, Vec::new());
        for (tag, range) in pieces(text) {
            line += text[counted..range.start].matches('\n').count();
            counted = range.start;
            let source = &text[range];
            let is_first = self.bare_heading.is_some() || self.blocks.is_empty();
            match tag {
                Tag::Heading { level, .. } if self.depth == 0 => {
                    let title = source
                        .lines()
                        .filter(|it| !it.trim_matches(['-', '=', ' ']).is_empty())
                        .collect::<Vec<_>>()
                        .join(" ");
                    self.add_heading(level as usize, title.trim().trim_matches('#'), line);
                }
                Tag::Paragraph if self.depth == 0 && is_in_bold(source) => self.add_heading(BOLD_LEVEL, source, line),
                Tag::Item if self.depth < DEEPEST => self.add_item(source, line),
                Tag::CodeBlock(CodeBlockKind::Fenced(_)) => self.add_to_rest(source.lines(), line),
                // Plain text is often indented as a whole.
                Tag::CodeBlock(CodeBlockKind::Indented)
                    if self.depth < DEEPEST && (is_first || item(source).is_some()) =>
                {
                    self.read(&source.lines().map(str::trim_start).collect::<Vec<_>>().join("\n"), line)
                }
                Tag::CodeBlock(CodeBlockKind::Indented) => self.add_to_rest(source.lines().map(str::trim), line),
                Tag::BlockQuote(_) if self.depth < DEEPEST => {
                    let unquoted = |line: &str| {
                        let rest = line.trim_start().trim_start_matches('>');
                        rest.strip_prefix(' ').unwrap_or(rest).to_owned()
                    };
                    let inside = source.lines().map(unquoted).collect::<Vec<_>>().join("\n");
                    self.depth += 1;
                    self.read(&inside, line);
                    self.depth -= 1;
                }
                Tag::HtmlBlock if source.trim_start().starts_with("<!--") => {}
                Tag::TableHead => columns = cells(source),
                Tag::TableRow => {
                    self.begin_block(&with_columns(&columns, &cells(source)), true, line);
                    self.blocks.last_mut().into_iter().for_each(|block| block.is_row = true);
                }
                _ => self.add_prose(source, line),
            }
        }
    }

    fn add_heading(&mut self, level: usize, title: &str, line: usize) {
        self.end_heading(level);
        self.headings.retain(|(outer, _)| *outer < level);
        self.headings.push((level, text::cut_at_word(&plain(title), MOST_HEADING_CHARS).into_owned()));
        self.bare_heading = Some(line);
    }

    /// A sentence that is a heading with nothing under it is itself what was meant.
    fn end_heading(&mut self, next_level: usize) {
        let is_sentence = |(level, title): &mut (usize, String)| *level >= next_level && title.split(' ').count() > 3;
        if let Some(line) = self.bare_heading
            && let Some((_, title)) = self.headings.pop_if(is_sentence)
        {
            self.begin_block(&title, false, line);
        }
    }

    /// Reads what is inside an item as a document of its own.
    fn add_item(&mut self, source: &str, line: usize) {
        let mut lines = source.trim_start().lines();
        let first = lines.next().unwrap_or("");
        let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
        let least =
            lines.clone().filter(|it| !it.trim().is_empty()).map(indent).filter(|it| *it > 0).min().unwrap_or(0);
        let inside = [item(first).unwrap_or("")].into_iter().chain(lines.map(|it| &it[indent(it).min(least)..]));
        let mut inner =
            Self { depth: self.depth + 1, blocks: Vec::new(), headings: Vec::new(), bare_heading: None, ..*self };
        inner.read(&inside.collect::<Vec<_>>().join("\n"), line);

        self.begin_block("", true, line);
        let Some(own) = self.blocks.last_mut() else { return };
        for (position, block) in inner.blocks.into_iter().enumerate() {
            match block.is_item {
                true => own.children.push(block),
                false if position == 0 => (own.lead, own.rest) = (block.lead, block.rest),
                false => own.rest += &(block.text() + "\n"),
            }
        }
    }

    /// Adds a paragraph or a row. In plain text, a bullet or a label starts a block even in the middle of a paragraph.
    fn add_prose(&mut self, source: &str, first_line: usize) {
        for (line, number) in source.lines().map(str::trim).zip(first_line..).filter(|(line, _)| !line.is_empty()) {
            let is_new = number == first_line || item(line).is_some() || (self.depth == 0 && (self.starts_block)(line));
            match self.blocks.last_mut().filter(|_| !is_new) {
                Some(last) => last.lead += &format!(" {}", plain(line)),
                None => self.begin_block(item(line).unwrap_or(line), item(line).is_some(), number),
            }
        }
    }

    fn add_to_rest<'a>(&mut self, lines: impl Iterator<Item = &'a str>, first_line: usize) {
        if self.bare_heading.is_some() || self.blocks.is_empty() {
            self.begin_block("", false, first_line);
        }
        if let Some(last) = self.blocks.last_mut() {
            last.rest.extend(lines.filter(|line| !line.trim().is_empty()).flat_map(|line| [line.trim_end(), "\n"]));
        }
    }

    fn begin_block(&mut self, lead: &str, is_item: bool, line: usize) {
        self.blocks.push(Block {
            headings: self.headings.clone(),
            lead: plain(lead),
            is_item,
            line,
            ..Block::default()
        });
        self.bare_heading = None;
    }
}

/// Makes the items after a paragraph such as "Never edit:" its children.
fn with_lead_ins(blocks: Vec<Block>) -> Vec<Block> {
    let leads_in = |block: &Block| {
        let is_title =
            block.lead.split(' ').count() <= 6 && !block.lead.ends_with(['.', '!', '?']) && !block.lead.contains(": ");
        let points_on = [" following", " these", " below"].iter().any(|word| block.lead.contains(word));
        !block.is_item
            && !block.lead.is_empty()
            && (block.lead.ends_with(':') || block.lead.ends_with(" because") || is_title || points_on)
    };
    let mut grouped: Vec<Block> = Vec::new();
    for block in blocks {
        match grouped.last_mut().filter(|last| block.is_item && last.headings == block.headings && leads_in(last)) {
            Some(last) => last.children.push(block),
            None => grouped.push(block),
        }
    }
    grouped
}

fn cells(row: &str) -> Vec<String> {
    let row = row.trim().replace("\\|", "\0");
    let row = row.strip_prefix('|').unwrap_or(&row);
    row.strip_suffix('|').unwrap_or(row).split('|').map(|cell| plain(&cell.replace('\0', "|"))).collect()
}

/// A cell says little without its column's name, which may be "Don't".
fn with_columns(columns: &[String], cells: &[String]) -> String {
    let named = |(at, cell): (usize, &String)| match columns.get(at).filter(|name| !name.is_empty()) {
        Some(name) => format!("{name}: {cell}"),
        None => cell.clone(),
    };
    cells.iter().enumerate().filter(|(_, cell)| !cell.is_empty()).map(named).collect::<Vec<_>>().join("; ")
}

fn is_in_bold(paragraph: &str) -> bool {
    let line = paragraph.trim().trim_end_matches(':');
    let inside = line.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    inside.is_some_and(|inside| {
        !inside.contains(['\n', '*']) && !inside.ends_with(['.', '!']) && inside.split(' ').count() <= 8
    })
}

/// Returns the text on one line, without the marks of bold. Stars in code or in a path are a glob's or a power's.
pub(super) fn plain(text: &str) -> String {
    let without_bold = |word: &str| {
        if word.contains("**/") || word.contains("/**") { word.to_owned() } else { word.replace("**", "") }
    };
    let outside_code = |piece: &str| piece.split(' ').map(without_bold).collect::<Vec<_>>().join(" ");
    let pieces =
        text.split('`').zip(0..).map(|(piece, at)| if at % 2 == 0 { outside_code(piece) } else { piece.to_owned() });
    text::one_line(&pieces.collect::<Vec<_>>().join("`"))
}

/// Returns the outermost blocks of a document, with each list as its items and each table as its rows.
fn pieces(text: &str) -> Vec<(Tag<'_>, Range<usize>)> {
    let mut found: Vec<(Tag<'_>, Range<usize>)> = Vec::new();
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        let is_nested = found.last().is_some_and(|(_, outer)| range.start < outer.end);
        match event {
            Event::Start(Tag::List(_) | Tag::Table(_)) => {}
            Event::Start(tag) if !is_nested => found.push((tag, range)),
            _ => {}
        }
    }
    found
}

/// Returns the text of a list's item or a table's row.
fn item(line: &str) -> Option<&str> {
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if numbered.len() < line.len() {
        numbered.strip_prefix(['.', ')'])
    } else {
        line.strip_prefix(['-', '*', '+', '|'])
    };
    Some(rest?.strip_prefix(' ')?.trim_matches([' ', '|']))
}
