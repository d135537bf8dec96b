//! The code outside a definition that encloses or qualifies it, and so is part of what it means.

use std::ops::Range;

use tree_sitter::Node;

use super::source::Source;

/// Code that is nested deeper than this is generated.
pub(super) const MOST_ANCESTORS: usize = 32;
/// At the top of a file, these change how all of it is built or run.
const DIRECTIVES: [&str; 10] = [
    "//go:build",
    "#![cfg(",
    "\"use strict",
    "'use strict",
    "\"use client",
    "'use client",
    "\"use server",
    "'use server",
    "declare(strict_types",
    "set -",
];

#[derive(Clone)]
pub(super) struct Piece {
    pub(super) range: Range<usize>,
    /// This name is left out, since renaming a type does not change what its members do.
    pub(super) masked: Option<String>,
}

impl From<Range<usize>> for Piece {
    fn from(range: Range<usize>) -> Self {
        Self { range, masked: None }
    }
}

/// Returns what a type, an `impl` block or a module says before its members. `holder` holds its name.
pub(super) fn header(node: Node<'_>, holder: Node<'_>, name: &str) -> Vec<Piece> {
    let child = |test: &dyn Fn(&str) -> bool| node.named_children(&mut node.walk()).find(|child| test(child.kind()));
    let body = node.child_by_field_name("body").or_else(|| child(&|kind| kind.ends_with("_body")));
    // C names a type after its body, and has nothing to say before it.
    let is_named_last = node.kind() == "type_definition";
    let end = body.map_or(if is_named_last { node.start_byte() } else { holder.end_byte() }, |body| body.start_byte());
    // A constructor's parameters are members in their own right.
    let ranges = match child(&|kind| matches!(kind, "primary_constructor" | "formal_parameters" | "parameter_list")) {
        Some(parameters) => vec![node.start_byte()..parameters.start_byte(), parameters.end_byte()..end],
        None => Vec::from_iter(Some(node.start_byte()..end)),
    };
    let masked = name.rsplit('.').next().map(str::to_owned);
    ranges.into_iter().map(|range| Piece { range, masked: masked.clone() }).collect()
}

/// Returns the conditions, templates and wrapping calls that `node` stands in.
pub(super) fn qualifiers(source: Source<'_>, node: Node<'_>, ancestors: &[Node<'_>]) -> Vec<Piece> {
    let opening = |outer: &Node<'_>| {
        let until = |field: &str| outer.child_by_field_name(field).map(|child| child.end_byte());
        let end = match outer.kind() {
            "preproc_ifdef" if is_include_guard(source.code(outer.byte_range())) => None,
            "preproc_ifdef" | "preproc_elifdef" => until("name"),
            "if_statement" | "elif_clause" | "if" | "unless" | "elsif" | "preproc_if" | "preproc_elif" => {
                until("condition")
            }
            "else_clause" | "else" | "preproc_else" | "except_clause" | "companion_object" => {
                outer.child(0).map(|it| it.end_byte())
            }
            "template_declaration" if ancestors.last() == Some(outer) => Some(node.start_byte()),
            "template_declaration" => until("parameters"),
            "singleton_class" | "linkage_specification" => until("value"),
            "call_expression" => until("function"),
            // PHP puts the modifiers before a whole list of constants.
            "const_declaration" if source.language.name == "php" => outer.child(0).map(|it| it.end_byte()),
            _ => None,
        };
        end.filter(|end| *end <= node.start_byte()).map(|end| Piece::from(outer.start_byte()..end))
    };
    ancestors.iter().rev().take(MOST_ANCESTORS).filter_map(opening).collect()
}

fn is_include_guard(code: &str) -> bool {
    let words: Vec<&str> = code.split_whitespace().take(4).collect();
    matches!(words[..], ["#ifndef", tested, "#define", defined] if tested == defined)
}

pub(super) fn is_directive(code: &str) -> bool {
    DIRECTIVES.iter().any(|start| code.starts_with(start))
}

/// Counts through one list of constants, in which a member without a value gets one from its place.
#[derive(Default)]
pub(super) struct Numbering {
    list: usize,
    count: u32,
    /// This is the last value that was written out, and how many members came before it.
    last_value: Option<(Range<usize>, u32)>,
}

impl Numbering {
    /// Returns the number that the next member's value depends on, and the earlier value that it is counted from.
    pub(super) fn next(
        &mut self,
        source: Source<'_>,
        node: Node<'_>,
        ancestors: &[Node<'_>],
    ) -> (Option<u32>, Option<Piece>) {
        let list = ancestors.iter().rfind(|outer| !outer.kind().starts_with("preproc")).map_or(0, Node::start_byte);
        if list != self.list {
            *self = Self { list, ..Self::default() };
        }
        let (place, own_value) = (self.count, node.child_by_field_name("value").map(|value| value.byte_range()));
        self.count += 1;
        self.last_value = own_value.clone().map(|value| (value, place)).or(self.last_value.take());
        let earlier = self.last_value.clone().filter(|_| own_value.is_none());
        let number = match (source.language.name, &earlier) {
            ("go", _) => {
                self.last_value.clone().filter(|(it, _)| source.code(it.clone()).contains("iota")).map(|_| place)
            }
            _ if own_value.is_some() => None,
            (_, Some((_, since))) => Some(place - since),
            // A Rust enum that writes out no value is not used as a number.
            ("rust", None) => None,
            (_, None) => Some(place),
        };
        (number, earlier.map(|(value, _)| value.into()))
    }
}
