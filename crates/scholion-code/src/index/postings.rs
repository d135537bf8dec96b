//! Which documents hold a word, and how often.

use rayon::slice::ParallelSliceMut;
use rusqlite::params;
use scholion_model::Result;
use serde::{Deserialize, Serialize};

use super::database::{Database, decoded, encode};
use crate::words::{self, Word};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// The words of a symbol's own name, or of a record's summary.
    Name,
    /// The words of the type that a symbol belongs to.
    Owner,
    Body,
    /// The words of a file's path.
    Path,
    /// A symbol's exact name.
    Defines,
    /// The exact name of the type that a symbol belongs to.
    MemberOf,
    /// The exact names that a symbol calls or uses, or the exact places that a record is anchored to.
    Refers,
    /// A symbol's shape, or what a record's anchors could be known by in another place.
    Shape,
}

impl Field {
    fn term(self, word: Word) -> u64 {
        (word << 4) | self as u64
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Posting {
    term: u64,
    doc: u32,
    count: u32,
}

/// The postings of documents numbered from 0, sorted by term once [`Self::sort`] has run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Postings(Vec<Posting>);

impl Postings {
    pub(super) fn add(&mut self, doc: u32, field: Field, word: Word) {
        self.0.push(Posting { term: field.term(word), doc, count: 1 });
    }

    /// Returns how many words the text has.
    pub(super) fn add_text(&mut self, doc: u32, field: Field, text: &str) -> u32 {
        let before = self.0.len();
        words::each_word(text, |word| self.add(doc, field, word));
        (self.0.len() - before) as u32
    }

    /// Takes in another set, whose document 0 becomes `first_doc`.
    pub(super) fn append(&mut self, other: &Self, first_doc: u32) {
        self.0.extend(other.0.iter().map(|posting| Posting { doc: first_doc + posting.doc, ..*posting }));
    }

    pub(super) fn sort(&mut self) {
        if self.0.len() > 100_000 {
            self.0.par_sort_unstable()
        } else {
            self.0.sort_unstable()
        }
        self.0.dedup_by(|next, kept| {
            let is_repeat = (next.term, next.doc) == (kept.term, kept.doc);
            kept.count += if is_repeat { next.count } else { 0 };
            is_repeat
        });
        self.0.shrink_to_fit();
    }

    /// Returns each document that holds the word, and how often.
    pub(super) fn hits(&self, field: Field, word: Word) -> impl Iterator<Item = (u32, u32)> {
        let term = field.term(word);
        let rest = &self.0[self.0.partition_point(|posting| posting.term < term)..];
        rest.iter().take_while(move |posting| posting.term == term).map(|posting| (posting.doc, posting.count))
    }

    /// Stores them as one batch, whose document 0 is `first_doc`. A row is pairs of a step and a count.
    pub(super) fn pack(mut self, db: &Database, first_doc: u32) -> Result<()> {
        self.sort();
        for run in self.0.chunk_by(|a, b| a.term == b.term) {
            let steps = run.iter().scan(0, |last, hit| Some((hit.doc - std::mem::replace(last, hit.doc), hit.count)));
            let hits = encode(&steps.collect::<Vec<_>>())?;
            db.execute("INSERT INTO postings VALUES (?1, ?2, ?3)", params![run[0].term as i64, first_doc, hits])?;
        }
        Ok(())
    }
}

/// Visits each packed document that holds the word, in the order of their numbers.
pub(super) fn each_packed(db: &Database, field: Field, word: Word, mut visit: impl FnMut(u32, u32)) -> Result<()> {
    db.each_row("SELECT first_doc, hits FROM postings WHERE term = ?1", [field.term(word) as i64], |row| {
        let mut doc: u32 = row.get(0)?;
        for (step, count) in decoded::<Vec<(u32, u32)>>(row, 1)? {
            doc = doc.saturating_add(step);
            visit(doc, count);
        }
        Ok(())
    })
}
