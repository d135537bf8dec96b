//! Source text as coloured pieces, from the same syntax trees that give its symbols.

use std::ops::Range;

use scholion_model::named_enum;
use tree_sitter::{Node, Parser};

use super::{is_minified, languages, walk};

named_enum! {
    pub enum Ink {
        Comment = "comment",
        Text = "text",
        Literal = "literal",
        Keyword = "keyword",
        Name = "name",
    }
}

pub type InkedLine = Vec<(Option<Ink>, String)>;

/// One for each of `text.lines()`. A file with no grammar has no ink.
pub fn highlight(path: &str, text: &str) -> Vec<InkedLine> {
    let mut spans = spans(path, text).unwrap_or_default().into_iter().peekable();
    let mut start = 0;
    let line = |whole: &str| {
        let (end, mut at, mut pieces) = (start + whole.trim_end_matches(['\r', '\n']).len(), start, Vec::new());
        start += whole.len();
        while at < end {
            while spans.next_if(|(range, _)| range.end <= at).is_some() {}
            let (ink, until) = match spans.peek() {
                Some((range, ink)) if range.start <= at => (Some(*ink), range.end.min(end)),
                next => (None, next.map_or(end, |(range, _)| range.start.min(end))),
            };
            pieces.push((ink, text.get(at..until).unwrap_or("").to_owned()));
            at = until;
        }
        pieces
    };
    text.split_inclusive('\n').map(line).collect()
}

/// In order, and never overlapping.
fn spans(path: &str, text: &str) -> Option<Vec<(Range<usize>, Ink)>> {
    let mut parser = Parser::new();
    parser.set_language(&(languages::of(path).filter(|_| !is_minified(text))?.grammar)()).ok()?;
    let tree = walk::parse(&mut parser, text)?;
    let (mut cursor, mut spans) = (tree.walk(), Vec::new());
    loop {
        let ink = ink_of(cursor.node(), cursor.field_name());
        spans.extend(ink.map(|ink| (cursor.node().byte_range(), ink)));
        if ink.is_none() && cursor.goto_first_child() {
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
fn ink_of(node: Node<'_>, field: Option<&str>) -> Option<Ink> {
    let kind = node.kind();
    Some(match kind {
        _ if !node.is_named() => {
            return kind.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_').then_some(Ink::Keyword);
        }
        _ if kind.contains("comment") => Ink::Comment,
        _ if kind.contains("string")
            || matches!(kind, "char_literal" | "character_literal" | "rune_literal" | "regex") =>
        {
            Ink::Text
        }
        "true" | "false" | "none" | "nil" | "null" | "boolean_literal" | "null_literal" => Ink::Literal,
        _ if node.child_count() > 0 => return None,
        _ if ["int", "float", "number", "decimal", "hex_"].iter().any(|start| kind.starts_with(start)) => Ink::Literal,
        "self" | "this" | "super" | "mutable_specifier" => Ink::Keyword,
        "type_identifier" | "primitive_type" | "constant" => Ink::Name,
        "identifier" if matches!(field, Some("name" | "function")) => Ink::Name,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_add_up_to_their_lines_and_a_string_keeps_its_ink_across_them() {
        let text = "def fee(é):  # why\r\n    return \"\"\"a\n\nb\"\"\" * 5";
        let lines = highlight("a.py", text);
        let joined: Vec<String> = lines.iter().map(|line| line.iter().map(|(_, piece)| &**piece).collect()).collect();
        assert_eq!(joined, text.lines().collect::<Vec<_>>());
        let inks = |at: usize| lines[at].iter().filter_map(|(ink, _)| *ink).collect::<Vec<_>>();
        assert_eq!([inks(0), inks(3)], [vec![Ink::Keyword, Ink::Name, Ink::Comment], vec![Ink::Text, Ink::Literal]]);
    }
}
