//! A file's tokens without its layout and comments, from which fingerprints are made.

use std::ops::Range;

use crate::outline::digest;

#[derive(Default)]
pub(super) struct Tokens {
    bytes: Vec<u8>,
    /// Each token's position in the source and in `bytes`.
    starts: Vec<(usize, usize)>,
    /// How far the source has been read.
    read: usize,
}

impl Tokens {
    pub(super) fn push(&mut self, text: &str, range: Range<usize>) {
        self.skip(text, range.clone());
        self.add(range.start, text.get(range).unwrap_or(""));
    }

    /// Passes over a comment. Some grammars hide tokens; text that no node showed is kept all the same.
    pub(super) fn skip(&mut self, text: &str, range: Range<usize>) {
        let gap = text.get(self.read..range.start).unwrap_or("");
        self.add(self.read + gap.len() - gap.trim_start().len(), gap.trim());
        self.read = self.read.max(range.end);
    }

    /// Notes how many statements an indented block has, which fixes where it ends. The note goes with the token
    /// before the block, so that it is no part of the block's first definition.
    pub(super) fn open_block(&mut self, statements: usize) {
        self.bytes.extend(format!("\u{1}{statements}\0").bytes());
    }

    fn add(&mut self, start: usize, token: &str) {
        if !token.is_empty() {
            self.starts.push((start, self.bytes.len()));
            self.bytes.extend(token.bytes().chain([0]));
        }
    }

    /// Of the tokens that start within `source`.
    pub(super) fn fingerprint(&self, source: Range<usize>) -> [u8; 16] {
        let offset = |position| {
            let token = self.starts.partition_point(|&(start, _)| start < position);
            self.starts.get(token).map_or(self.bytes.len(), |&(_, offset)| offset)
        };
        digest(self.bytes.get(offset(source.start)..offset(source.end)).unwrap_or(&[]))
    }
}
