//! Symbols, references, fingerprints and the search index.
//!
//! [`Outline::of`] reads one file. [`CodeIndex`] keeps outlines and words by content, and gives a [`View`] of any
//! commit with a workspace's edits laid over it. [`TextIndex`] does the same for records. Scores depend on what is
//! in view alone, never on what else the index holds or on the order in which it grew.

mod bm25;
mod common_words;
mod duplicates;
mod failure;
mod fragment;
mod index;
mod lines;
mod lookup;
mod outline;
mod overloads;
mod parse;
mod repeats;
mod similarity;
mod spelling;
mod words;

pub use bm25::{Query, Scores};
pub use duplicates::{edits_of, near_duplicates};
pub use failure::{Printed, failure_key, failure_line};
pub use index::{
    CodeIndex, Doc, Edit, Field, Memo, Overlap, PastCommit, Progress, Source, Text, TextIndex, TextScores, TextView,
    Vector, VectorIndex, View, file_name, reset_index,
};
pub use lines::Lines;
pub use lookup::Lookup;
pub use outline::{
    Excerpt, FINGERPRINT_VERSION, Outline, Symbol, SymbolKind, fingerprint_bytes, fingerprint_of, without_context,
};
pub use overloads::Overload;
pub use parse::{Highlight, HighlightedLine, has_overloads, has_symbols, highlight};
pub use repeats::{HeldPart, repeats};
pub use similarity::{share_of_change_kept, similarity};
