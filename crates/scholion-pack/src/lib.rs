//! Ranks, fits and renders packs and bundles. Plain data goes in and text comes out: the same data gives the same
//! bytes, and never more tokens than the budget.

mod briefing;
mod bundle;
mod code;
mod excerpt;
mod goal;
mod map;
mod note;
mod pack;
mod page;
mod rank;
mod receipt;
mod record;
mod resume;
mod state;
#[cfg(test)]
mod tests;
mod tokens;

pub use briefing::{Briefing, LastSession};
pub use bundle::{BundleInput, ChangedFile, ChangedPart, bundle};
pub use code::{CodeItem, CodeMode};
pub use goal::{Goal, NameMention, PathMention, is_small_talk};
pub use note::{Note, note};
pub use pack::{ConventionItem, PackInput, pack};
pub use page::{NOTICE, fenced};
pub use rank::{
    CodeRanking, PathRole, Ranked, ReadLines, RecordMatches, RecordRanking, RecordsOn, Similarities, Work,
    best_matches, blend, pick_records, rank_code,
};
pub use receipt::{Choice, Item, Pack, Receipt, Section};
pub use record::{RankedRecord, ShownDispute, ShownRecord, ShownRetirement};
pub use resume::Resume;
pub use state::{HandoffNote, State};
pub use tokens::count_tokens;

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
