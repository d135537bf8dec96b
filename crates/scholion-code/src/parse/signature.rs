//! A definition's declaration, on one line.

use scholion_model::text;
use tree_sitter::Node;

const LONGEST: usize = 160;

/// A signature runs from `from` up to the definition's body, or to the end of the name's line if it has none.
pub(super) fn of(source: &str, from: usize, node: Node<'_>, name: Node<'_>) -> String {
    let line_end = source[name.start_byte()..].find('\n').map_or(source.len(), |at| name.start_byte() + at);
    let closure = ["value", "right"].iter().find_map(|field| node.child_by_field_name(field));
    let body = node
        .child_by_field_name("body")
        .or_else(|| closure?.child_by_field_name("body"))
        .or_else(|| node.named_children(&mut node.walk()).find(|child| child.kind().ends_with("_body")));
    let end = match body {
        // A tuple struct's fields read as its parameters.
        Some(body) if source[body.start_byte()..].starts_with('(') && closure.is_none() => body.end_byte(),
        Some(body) if body.start_byte() > name.start_byte() => body.start_byte(),
        _ if node.child_by_field_name("parameters").is_some() => node.end_byte(),
        _ => line_end.min(node.end_byte()),
    };
    let written = source.get(from..source.floor_char_boundary(end.min(from + 8 * LONGEST))).unwrap_or("");
    let is_comment = |line: &&str| ["//", "# ", "/*", "* "].iter().any(|mark| line.trim_start().starts_with(mark));
    let code: Vec<&str> = written.lines().filter(|line| !is_comment(line)).map(without_comment).collect();
    let line = text::one_line(&code.join(" ")).replace("( ", "(").replace(", )", ")").replace(" )", ")");
    let line = line.split(" where ").next().unwrap_or(&line).trim_end_matches([' ', '{', ':', ';', ',']);
    let goes_on = if line.ends_with(['=', '[', '(']) && body.is_none() { " …" } else { "" };
    format!("{}{goes_on}", text::cut_at_word(line, LONGEST))
}

pub(super) fn around_body(source: &str, from: usize, name: &str) -> String {
    let opening = text::one_line(source[from..].split('{').next().unwrap_or(""));
    format!("{} {{…}} {name}", text::cut_at_word(&opening, LONGEST))
}

fn without_comment(line: &str) -> &str {
    [" // ", " # "].iter().filter_map(|mark| line.find(mark)).min().map_or(line, |at| &line[..at])
}
