//! The comments and attributes that stand before a definition, and belong to it.

use std::ops::Range;

use tree_sitter::Node;

use super::source::{Source, last_row, line_start};

/// These do not change what the members of a type or a module do.
const IDLE_ATTRIBUTES: [&str; 7] = ["#[allow", "#[expect", "#[warn", "#[deny", "#[doc", "#[derive", "#[cfg_attr(doc"];

/// One run of comments and attributes.
pub(super) struct Preamble {
    pub(super) bytes: Range<usize>,
    pub(super) first_row: usize,
    last_row: usize,
    pub(super) marks_test: bool,
    /// A blank line parts a comment from what follows it, but never an attribute.
    spans_blank_lines: bool,
    /// These are the attributes that bear on what the definition encloses.
    pub(super) attributes: Vec<Range<usize>>,
}

impl Preamble {
    /// Adds a comment or an attribute to the run, or starts another run with it.
    pub(super) fn extend(run: &mut Option<Self>, source: Source<'_>, node: Node<'_>, is_attribute: bool) {
        let (row, bytes) = (node.start_position().row, node.byte_range());
        let always_counts = is_attribute && !source.is_version_1;
        if !run.as_ref().is_some_and(|run| run.leads_to(source, row, bytes.start)) {
            if !always_counts && !source.is_blank(line_start(node)..bytes.start) {
                return;
            }
            let (bytes, attributes) = (bytes.clone(), Vec::new());
            *run = Some(Self {
                bytes,
                first_row: row,
                last_row: row,
                marks_test: false,
                spans_blank_lines: false,
                attributes,
            });
        }
        let Some(run) = run else { return };
        let code = if is_attribute { source.code(bytes.clone()) } else { "" };
        run.bytes.end = run.bytes.end.max(bytes.end);
        run.last_row = run.last_row.max(last_row(node));
        run.marks_test |= code.ends_with("test]") || code.contains("cfg(test)") || code.contains("(all(test");
        run.spans_blank_lines |= always_counts;
        if is_attribute && !IDLE_ATTRIBUTES.iter().any(|idle| code.starts_with(idle)) {
            run.attributes.push(bytes);
        }
    }

    /// Returns whether the run belongs to what starts at this row and byte.
    pub(super) fn leads_to(&self, source: Source<'_>, row: usize, byte: usize) -> bool {
        (self.spans_blank_lines || self.last_row + 1 >= row) && source.is_blank(self.bytes.end..byte)
    }
}
