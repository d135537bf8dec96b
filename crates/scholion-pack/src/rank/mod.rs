//! All scoring: of code for a goal, of records for a pack, and of records for a search.

mod code;
mod code_evidence;
mod evidence;
mod items;
mod lines;
mod paths;
mod pick;
mod quoted;
mod records;
mod search;
mod similarities;
mod weights;

pub use code::{CodeRanking, rank_code};
pub use code_evidence::{ReadLines, Work};
pub use evidence::Ranked;
pub use paths::PathRole;
pub use pick::pick_records;
pub use records::{RecordMatches, RecordRanking, RecordsOn};
pub use search::{best_matches, blend};
pub use similarities::Similarities;
