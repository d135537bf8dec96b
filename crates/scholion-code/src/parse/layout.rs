//! What in a syntax tree is only layout: whatever the languages' usual formatters add, drop or respell.

use std::borrow::Cow;

use tree_sitter::Node;

use super::source::Source;

/// What a node adds to a fingerprint.
pub(super) enum Mark<'a> {
    /// Nothing, and nor do its children.
    Nothing,
    /// Nothing, but a comma before it is a trailing one.
    ListEnd,
    Comma,
    Token(Cow<'a, str>),
    /// A piece of a string.
    Text(Cow<'a, str>),
    /// Its children, between marks of this kind.
    Nested(&'a str),
    /// Its children alone.
    Through,
}

pub(super) fn mark_of<'a>(source: Source<'a>, node: Node<'a>, ancestors: &[Node<'a>]) -> Mark<'a> {
    let (text, is_version_1) = (source.text, source.is_version_1);
    let at = At { node, ancestors, text, is_version_1, kind: node.kind(), code: source.code(node.byte_range()) };
    let special = match source.language.name {
        "python" => at.in_python(),
        "rust" => at.in_rust(),
        "typescript" | "tsx" | "javascript" => at.in_script(),
        "yaml" | "toml" => at.in_settings(),
        _ => None,
    };
    special.unwrap_or_else(|| at.in_any(source.language.name))
}

/// The shell's grammar passes over the white space between the parts of a string.
pub(super) fn keeps_space_before(source: Source<'_>, node: Node<'_>, ancestors: &[Node<'_>]) -> bool {
    let is_inside = |parent: &Node<'_>| {
        matches!(parent.kind(), "string" | "heredoc_body") && parent.child(0).is_some_and(|first| first != node)
    };
    source.language.name == "bash" && !source.is_version_1 && ancestors.last().is_some_and(is_inside)
}

struct At<'a, 'n> {
    node: Node<'a>,
    ancestors: &'n [Node<'a>],
    text: &'a str,
    is_version_1: bool,
    kind: &'a str,
    code: &'a str,
}

impl<'a> At<'a, '_> {
    /// Returns the kind of the ancestor that is `levels` up.
    fn above(&self, levels: usize) -> &str {
        self.ancestors.len().checked_sub(levels).map_or("", |at| self.ancestors[at].kind())
    }

    fn in_any(&self, language: &str) -> Mark<'a> {
        // In a shell the quotes decide what is expanded.
        let is_quoted = || matches!(self.above(1), "string" | "encapsed_string") && language != "bash";
        match self.kind {
            "," => Mark::Comma,
            "parenthesized_expression" | "expression_statement" => Mark::Through,
            "(" | ")" if self.above(1) == "parenthesized_expression" => Mark::Nothing,
            "encapsed_string" => Mark::Nested("string"),
            "\"" | "'" if is_quoted() => Mark::Nothing,
            "string_content" | "string_fragment" if is_quoted() => Mark::Text(self.code.replace("\\'", "'").into()),
            "escape_sequence" if is_quoted() && matches!(self.code, "\\'" | "\\\"") => {
                Mark::Text(self.code[1..].into())
            }
            // Their white space matters, so each is one token.
            "string_content" | "string_fragment" | "heredoc_content" | "char_literal" => Mark::Token(self.code.into()),
            "number" | "integer" | "float" if self.node.is_named() => Mark::Token(number(self.code, self.kind).into()),
            _ if self.node.child_count() > 0 => Mark::Nested(self.kind),
            _ if self.node.is_named() => Mark::Token(self.code.into()),
            _ => Mark::Token(self.code.trim().into()),
        }
    }

    fn in_python(&self) -> Option<Mark<'a>> {
        let prefix = |string: &str| string[..string.find(['"', '\'']).unwrap_or(0)].to_ascii_lowercase();
        Some(match self.kind {
            // A docstring is a comment.
            "expression_statement"
                if only_child(self.node).is_some_and(|child| child.kind() == "string")
                    && !prefix(self.code).contains('f') =>
            {
                Mark::Nothing
            }
            "string" if self.above(1) == "concatenated_string" => Mark::Through,
            "string" | "concatenated_string" => {
                Mark::Nested(if prefix(self.code).contains('b') { "bytes" } else { "string" })
            }
            "string_start" | "string_end" | ";" => Mark::Nothing,
            "string_content" => {
                Mark::Text(python_text(self.code, &prefix(&self.text[self.ancestors.last()?.start_byte()..])).into())
            }
            "format_specifier" if !self.is_version_1 && self.node.named_child_count() == 0 => {
                Mark::Token(self.code.into())
            }
            "tuple_pattern" if self.node.child_count() == 3 => Mark::Through,
            "expression_list" | "pattern_list" | "tuple_pattern" => Mark::Nested("tuple"),
            "(" | ")"
                if matches!(
                    self.above(1),
                    "tuple" | "tuple_pattern" | "with_clause" | "import_from_statement" | "future_import_statement"
                ) =>
            {
                Mark::ListEnd
            }
            "argument_list" if self.above(1) == "class_definition" && self.node.named_child_count() == 0 => {
                Mark::Nothing
            }
            // `grid[1,]` is indexed by a tuple.
            "," if self.above(1) == "subscript" && self.ancestors.last()?.named_child_count() == 2 => {
                Mark::Token(",".into())
            }
            _ => return None,
        })
    }

    fn in_rust(&self) -> Option<Mark<'a>> {
        let is_bare = |levels: usize| {
            self.ancestors
                .len()
                .checked_sub(levels)
                .is_some_and(|at| self.has_optional_braces(self.ancestors[at], &self.ancestors[..at]))
        };
        Some(match self.kind {
            "block" | "token_tree" if self.has_optional_braces(self.node, self.ancestors) => Mark::Through,
            "{" | "}" if is_bare(1) => Mark::Nothing,
            ";" if self.ancestors.last().is_some_and(|statement| is_jump(*statement)) => Mark::Nothing,
            _ => return None,
        })
    }

    /// A closure or a match arm that is one expression has braces or not by its length.
    fn has_optional_braces(&self, block: Node<'_>, ancestors: &[Node<'_>]) -> bool {
        let code = self.text.get(block.byte_range()).unwrap_or("");
        match (block.kind(), ancestors.last().map(Node::kind)) {
            ("block", Some("closure_expression" | "match_arm")) => {
                only_child(block).is_some_and(|only| is_jump(only) || !self.text[..only.end_byte()].ends_with(';'))
            }
            // A macro's arguments are not parsed, so there the text decides.
            ("token_tree", Some("token_tree")) if code.starts_with('{') => {
                self.text[..block.start_byte()].trim_end().ends_with('|')
                    && block.children(&mut block.walk()).all(|child| child.kind() != ";")
            }
            _ => false,
        }
    }

    fn in_script(&self) -> Option<Mark<'a>> {
        let is_first = || self.ancestors.last().is_some_and(|parent| parent.start_byte() == self.node.start_byte());
        let is_key = || {
            self.ancestors.last().is_some_and(|parent| {
                ["key", "name"].iter().any(|field| parent.child_by_field_name(field) == Some(self.node))
            })
        };
        Some(match self.kind {
            "formal_parameters" if self.above(1) == "arrow_function" => Mark::Through,
            "(" | ")"
                if self.above(1) == "parenthesized_type"
                    || (self.above(1), self.above(2)) == ("formal_parameters", "arrow_function") =>
            {
                Mark::ListEnd
            }
            "required_parameter" | "parenthesized_type" | "union_type" => Mark::Through,
            "|" if is_first() => Mark::Nothing,
            ";" | "empty_statement" if self.above(1) != "for_statement" && self.above(1) != "empty_statement" => {
                Mark::Nothing
            }
            "," if matches!(self.above(1), "object_type" | "interface_body") => Mark::Nothing,
            "arguments" if self.above(1) == "new_expression" && self.node.named_child_count() == 0 => Mark::Nothing,
            "string" if self.node.is_named() && is_key() => {
                Mark::Token(self.code.get(1..self.code.len().saturating_sub(1))?.into())
            }
            "jsx_text" if self.is_version_1 => Mark::Text(self.code.split_whitespace().collect::<String>().into()),
            "jsx_text" => Mark::Text(self.jsx_text().into()),
            "jsx_expression" if matches!(self.code, "{\" \"}" | "{' '}") => {
                Mark::Text(if self.is_version_1 { "" } else { " " }.into())
            }
            _ => return None,
        })
    }

    /// Returns the text as a page shows it. A line break beside a tag or a brace is nothing, and any other run of white
    /// space is one space.
    fn jsx_text(&self) -> String {
        let words = self.code.split_whitespace().collect::<Vec<_>>().join(" ");
        let start = self.node.end_byte() - self.code.trim_start().len();
        let (before, after) = (&self.text[..start], &self.text[start + self.code.trim().len()..]);
        let is_beside_tag = [before.trim_end().ends_with(['>', '}']), after.trim_start().starts_with(['<', '{'])];
        let spaces = [&before[before.trim_end().len()..], &after[..after.len() - after.trim_start().len()]];
        let shown = |side: usize| {
            let is_nothing = spaces[side].is_empty() || (is_beside_tag[side] && spaces[side].contains('\n'));
            if is_nothing { "" } else { " " }
        };
        if words.is_empty() { shown(0).to_owned() } else { format!("{}{words}{}", shown(0), shown(1)) }
    }

    fn in_settings(&self) -> Option<Mark<'a>> {
        Some(match self.kind {
            "double_quote_scalar" | "single_quote_scalar" | "string" if !self.code.contains(['\\', '\n']) => {
                Mark::Token(format!("\"{}", self.code.get(1..self.code.len().saturating_sub(1))?).into())
            }
            // Its lines are folded, so a formatter may break them anywhere.
            "plain_scalar" => Mark::Token(self.code.split_whitespace().collect::<Vec<_>>().join(" ").into()),
            "block_scalar" => {
                let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
                let least =
                    self.code.lines().skip(1).filter(|line| !line.trim().is_empty()).map(indent).min().unwrap_or(0);
                let lines = self.code.trim_end().lines().map(|line| &line[indent(line).min(least)..]);
                Mark::Token(lines.collect::<Vec<_>>().join("\n").into())
            }
            "double_quote_scalar" | "single_quote_scalar" | "string" => Mark::Token(self.code.into()),
            _ => return None,
        })
    }
}

/// Comments do not count as children.
fn only_child(node: Node<'_>) -> Option<Node<'_>> {
    let mut cursor = node.walk();
    let mut children = node.named_children(&mut cursor).filter(|child| !child.is_extra());
    children.next().filter(|_| children.next().is_none())
}

/// Recognises a statement that never ends normally, so that its semicolon means nothing.
fn is_jump(statement: Node<'_>) -> bool {
    statement.kind() == "expression_statement"
        && statement.child(0).is_some_and(|first| {
            matches!(first.kind(), "return_expression" | "break_expression" | "continue_expression")
        })
}

/// One spelling for `0XFF` and `0xff`, and for `1.50` and `1.5`.
fn number(code: &str, kind: &str) -> String {
    let code = code.to_ascii_lowercase();
    let is_fraction = code.contains(['.', 'e']) && !code.starts_with("0x");
    match code.parse::<f64>().ok().filter(|_| is_fraction) {
        Some(value) if kind == "float" => format!("{value:?}"),
        Some(value) => value.to_string(),
        None => code,
    }
}

/// As it would be written in a plain string that needs no quote escaped.
fn python_text(content: &str, prefix: &str) -> String {
    let content = if prefix.contains('f') { content.replace("{{", "{").replace("}}", "}") } else { content.to_owned() };
    if prefix.contains('r') {
        return content.replace('\\', "\\\\");
    }
    let unescape = |part: &str| {
        let mut part = part.replace("\\'", "'").replace("\\\"", "\"");
        for (escape, digits) in [("\\x", 2), ("\\u", 4), ("\\U", 8)] {
            for at in part.match_indices(escape).map(|(at, _)| at + 2).collect::<Vec<_>>() {
                part.get_mut(at..at + digits).into_iter().for_each(str::make_ascii_lowercase);
            }
        }
        part
    };
    content.split("\\\\").map(unescape).collect::<Vec<_>>().join("\\\\")
}
