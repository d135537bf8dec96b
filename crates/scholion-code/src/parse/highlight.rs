//! Source text as coloured pieces, from the same syntax trees that give its symbols.

use std::ops::Range;

use scholion_model::named_enum;
use tree_sitter::{Node, Parser};

use super::languages::is_minified;
use super::{languages, walk};

named_enum! {
    pub enum Highlight {
        Comment = "comment",
        Text = "text",
        Literal = "literal",
        Keyword = "keyword",
        Name = "name",
    }
}

pub type HighlightedLine = Vec<(Option<Highlight>, String)>;

/// Returns one for each of `text.lines()`. A file with no grammar has no highlights.
pub fn highlight(path: &str, text: &str) -> Vec<HighlightedLine> {
    let mut spans = spans(path, text).unwrap_or_default().into_iter().peekable();
    let mut start = 0;
    let line = |whole: &str| {
        let (end, mut at, mut pieces) = (start + whole.trim_end_matches(['\r', '\n']).len(), start, Vec::new());
        start += whole.len();
        while at < end {
            while spans.next_if(|(range, _)| range.end <= at).is_some() {}
            let (highlight_kind, until) = match spans.peek() {
                Some((range, highlight_kind)) if range.start <= at => (Some(*highlight_kind), range.end.min(end)),
                next => (None, next.map_or(end, |(range, _)| range.start.min(end))),
            };
            pieces.push((highlight_kind, text.get(at..until).unwrap_or("").to_owned()));
            at = until;
        }
        pieces
    };
    text.split_inclusive('\n').map(line).collect()
}

/// The spans are in order, and never overlap.
fn spans(path: &str, text: &str) -> Option<Vec<(Range<usize>, Highlight)>> {
    let mut parser = Parser::new();
    parser.set_language(&(languages::of(path).filter(|_| !is_minified(text))?.grammar)()).ok()?;
    let tree = walk::parse(&mut parser, text)?;
    let (mut cursor, mut spans) = (tree.walk(), Vec::new());
    loop {
        let highlight_kind = highlight_of(cursor.node(), cursor.field_name());
        spans.extend(highlight_kind.map(|highlight_kind| (cursor.node().byte_range(), highlight_kind)));
        if highlight_kind.is_none() && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some(spans);
            }
        }
    }
}

/// Grammars name their nodes much alike, so one set of rules serves all.
fn highlight_of(node: Node<'_>, field: Option<&str>) -> Option<Highlight> {
    let kind = node.kind();
    Some(match kind {
        _ if !node.is_named() => {
            return kind.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_').then_some(Highlight::Keyword);
        }
        _ if kind.contains("comment") => Highlight::Comment,
        _ if kind.contains("string")
            || matches!(kind, "char_literal" | "character_literal" | "rune_literal" | "regex") =>
        {
            Highlight::Text
        }
        "true" | "false" | "none" | "nil" | "null" | "boolean_literal" | "null_literal" => Highlight::Literal,
        _ if node.child_count() > 0 => return None,
        _ if ["int", "float", "number", "decimal", "hex_"].iter().any(|start| kind.starts_with(start)) => {
            Highlight::Literal
        }
        "self" | "this" | "super" | "mutable_specifier" => Highlight::Keyword,
        "type_identifier" | "primitive_type" | "constant" => Highlight::Name,
        "identifier" if matches!(field, Some("name" | "function")) => Highlight::Name,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_add_up_to_their_lines_and_a_string_keeps_its_highlight_across_them() {
        let text = "def fee(é):  # why\r\n    return \"\"\"a\n\nb\"\"\" * 5";
        let lines = highlight("a.py", text);
        let joined: Vec<String> = lines.iter().map(|line| line.iter().map(|(_, piece)| &**piece).collect()).collect();
        assert_eq!(joined, text.lines().collect::<Vec<_>>());
        let inks = |at: usize| lines[at].iter().filter_map(|(highlight_kind, _)| *highlight_kind).collect::<Vec<_>>();
        assert_eq!(
            [inks(0), inks(3)],
            [vec![Highlight::Keyword, Highlight::Name, Highlight::Comment], vec![Highlight::Text, Highlight::Literal]]
        );
    }
}
