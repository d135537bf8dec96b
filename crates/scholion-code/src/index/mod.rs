//! The search index: SQLite files of derived data, which can be deleted at any time.
//!
//! Documents get a number once and their postings are only ever appended. A view says which numbers are in it,
//! and counts term statistics over those alone. New documents stay *loose*, searched one by one, until there are
//! enough of them to *pack* into the postings.

mod code;
mod database;
mod documents;
mod history;
mod memo;
mod overlap;
mod postings;
mod records;
mod source;
mod vectors;
mod view;

pub use code::{CodeIndex, Edit, Progress};
pub use database::reset_index;
pub use documents::Doc;
pub use memo::Memo;
pub use overlap::Overlap;
pub use postings::Field;
pub use records::{Text, TextIndex, TextScores, TextView, file_name};
pub use source::{PastCommit, Source};
pub use vectors::{Vector, VectorIndex};
pub use view::View;
