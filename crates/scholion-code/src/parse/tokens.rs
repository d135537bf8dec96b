//! A file's syntax tree as bytes, without its layout and comments, from which fingerprints are made.

use std::ops::Range;

use crate::outline::digest;

const OPEN: u8 = 1;
const CLOSE: u8 = 2;
/// They are in nearly every body, and so tell none from another.
const FILLER: &[&str] =
    &["(", ")", "{", "}", "[", "]", ";", ".", "!", "::", "return", "self", "this", "raise", "throw", "new"];

const STUBS: &str = "pass none null nil undefined true false ok default todo unimplemented unreachable notimplemented notimplementederror";

#[derive(Default)]
pub(super) struct Tokens {
    bytes: Vec<u8>,
    /// Each token's position in the source, and its place in `bytes`.
    spans: Vec<(usize, Range<usize>)>,
    /// How far the source has been read.
    read: usize,
    /// A comma counts only once something follows it in its list.
    has_comma: bool,
}

impl Tokens {
    /// Takes the source in `range` as it is.
    pub(super) fn push(&mut self, text: &str, range: Range<usize>) {
        self.put(text, range.clone(), text.get(range).unwrap_or(""));
    }

    /// Takes `token` for the source in `range`.
    pub(super) fn put(&mut self, text: &str, range: Range<usize>, token: &str) {
        self.skip(text, range.clone());
        self.add(range.start, token, true);
    }

    /// Like [`Self::put`], for a piece of a string, which reads the same however it is split.
    pub(super) fn put_text(&mut self, text: &str, range: Range<usize>, piece: &str) {
        self.skip(text, range.clone());
        self.add(range.start, piece, false);
    }

    /// Passes over a comment. Some grammars hide tokens; text that no node showed is kept all the same.
    pub(super) fn skip(&mut self, text: &str, range: Range<usize>) {
        let gap = text.get(self.read..range.start).unwrap_or("");
        self.add(self.read + gap.len() - gap.trim_start().len(), gap.trim(), true);
        self.read = self.read.max(range.end);
    }

    /// Takes the white space that comes next, unless it is the start of a token at `next` that is kept whole.
    pub(super) fn keep_space(&mut self, text: &str, is_kept_whole: bool, next: usize) {
        let rest = text.get(self.read..if is_kept_whole { next } else { text.len() }).unwrap_or("");
        let space = &rest[..rest.len() - rest.trim_start().len()];
        self.put_text(text, self.read..self.read + space.len(), space);
    }

    pub(super) fn comma(&mut self, text: &str, range: Range<usize>) {
        self.skip(text, range);
        self.settle_comma();
        self.has_comma = true;
    }

    /// The nesting stands in for parentheses and indentation, which a formatter may change.
    pub(super) fn open(&mut self, kind: &str) {
        self.settle_comma();
        self.bytes.push(OPEN);
        self.bytes.extend(&crate::words::exact(kind).to_le_bytes()[..2]);
    }

    pub(super) fn close(&mut self) {
        self.has_comma = false;
        self.bytes.push(CLOSE);
    }

    pub(super) fn end_list(&mut self) {
        self.has_comma = false;
    }

    fn settle_comma(&mut self) {
        if std::mem::take(&mut self.has_comma) {
            self.bytes.extend(b",\0");
        }
    }

    fn add(&mut self, start: usize, token: &str, is_whole: bool) {
        if token.is_empty() {
            return;
        }
        self.has_comma &= !matches!(token, ")" | "]" | "}" | ">" | "|");
        self.settle_comma();
        self.spans.push((start, self.bytes.len()..self.bytes.len() + token.len()));
        self.bytes.extend(token.bytes().chain(is_whole.then_some(0)));
    }

    fn within(&self, source: Range<usize>) -> &[(usize, Range<usize>)] {
        let [first, last] =
            [source.start, source.end].map(|position| self.spans.partition_point(|(start, _)| *start < position));
        self.spans.get(first..last).unwrap_or(&[])
    }

    /// Hashes the tokens that start within `source`, leaving out every one that reads `masked`.
    pub(super) fn fingerprint(&self, source: Range<usize>, masked: Option<&str>) -> [u8; 16] {
        let spans = self.within(source);
        let (Some((_, first)), Some((_, last))) = (spans.first(), spans.last()) else { return digest(b"") };
        let Some(masked) = masked else { return digest(&self.bytes[first.start..last.end]) };
        let (mut kept, mut from) = (Vec::new(), first.start);
        for (_, span) in spans.iter().filter(|(_, span)| self.bytes[span.clone()] == *masked.as_bytes()) {
            kept.extend(&self.bytes[from..span.start]);
            from = span.end;
        }
        digest(&[&kept, &self.bytes[from..last.end]].concat())
    }

    /// Returns whether `body` names something of its own: more than its parameters and what every stub says.
    pub(super) fn names_something(&self, whole: Range<usize>, body: Range<usize>) -> bool {
        let token = |(_, span): &(usize, Range<usize>)| &self.bytes[span.clone()];
        let is_stock = |word: &[u8]| {
            FILLER.iter().copied().chain(STUBS.split(' ')).any(|stock| stock.as_bytes().eq_ignore_ascii_case(word))
        };
        let (head, body) = (self.within(whole.start..body.start), self.within(body));
        body.iter().enumerate().any(|(at, spot)| {
            let (word, is_member) = (token(spot), at > 0 && token(&body[at - 1]) == b".");
            let is_name = word.first().is_some_and(|first| first.is_ascii_alphabetic() || *first == b'_');
            is_name && !is_stock(word) && (is_member || head.iter().all(|other| token(other) != word))
        })
    }

    /// Returns whether at least `least` of the tokens within `source` say something.
    pub(super) fn has_substance(&self, source: Range<usize>, least: usize) -> bool {
        let is_telling = |(_, span): &&(usize, Range<usize>)| {
            FILLER.iter().all(|filler| self.bytes[span.clone()] != *filler.as_bytes())
        };
        self.within(source).iter().filter(is_telling).nth(least - 1).is_some()
    }
}
