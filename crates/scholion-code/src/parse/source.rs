//! What a walk reads, and small facts about where a node stands in it.

use std::ops::Range;

use tree_sitter::Node;

use super::languages::Language;

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) language: &'static Language,
    pub(super) text: &'a str,
    /// Fingerprints are made as in their first version, so that anchors of that time can still be compared.
    pub(super) is_version_1: bool,
}

impl<'a> Source<'a> {
    pub(super) fn code(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or("")
    }

    /// A range that runs backwards is blank too.
    pub(super) fn is_blank(&self, range: Range<usize>) -> bool {
        self.code(range).chars().all(char::is_whitespace)
    }
}

pub(super) fn line_start(node: Node<'_>) -> usize {
    node.start_byte().saturating_sub(node.start_position().column)
}

/// Some nodes take their line break with them.
pub(super) fn last_row(node: Node<'_>) -> usize {
    let end = node.end_position();
    end.row - usize::from(end.column == 0 && end.row > node.start_position().row)
}
