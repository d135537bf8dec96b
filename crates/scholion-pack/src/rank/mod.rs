//! All scoring: of code for a goal, of records for a pack, and of records for a search or a prompt.

mod code;
mod code_evidence;
mod evidence;
mod paths;
mod quoted;
mod records;
mod search;
mod similarities;
mod weights;

pub use code::{CodeRanking, rank_code};
pub use code_evidence::{ReadLines, Work};
pub use evidence::Ranked;
pub use paths::PathRole;
pub use records::{RecordMatches, RecordRanking, RecordsOn, demote_doubted, is_far_behind};
pub use search::{best_matches, blend, clear_matches};
pub use similarities::Similarities;
