//! Writing records, finding them, and judging whether they still hold.

pub(crate) mod anchors;
pub(crate) mod changed_since;
pub(crate) mod code_now;
pub(crate) mod conventions;
pub(crate) mod corrections;
pub(crate) mod dead_ends;
pub(crate) mod draft;
pub(crate) mod embedder;
pub(crate) mod handoffs;
pub(crate) mod history;
pub(crate) mod index;
pub(crate) mod kept_diff;
mod lookalikes;
pub(crate) mod lookup;
pub(crate) mod moved_here;
pub(crate) mod moves;
pub(crate) mod private;
pub(crate) mod questions;
pub(crate) mod reader;
pub(crate) mod renewals;
pub(crate) mod spool;
pub(crate) mod storing;
#[cfg(test)]
mod tests_of_anchors;
pub(crate) mod vectors;
