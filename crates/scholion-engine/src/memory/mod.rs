//! Records and conventions: writing them, finding them, and judging whether they still hold.

mod anchors;
mod conventions;
mod dispute;
mod input;
pub(crate) mod json_lines;
mod own;
mod reader;
mod record;
mod search;
mod why;

pub(crate) use anchors::{Resolver, Snippets};
pub(crate) use conventions::glob_matches;
pub use conventions::{ConventionListReply, ConventionReply, ConventionRequest, ConventionView};
pub use dispute::DisputeRequest;
pub(crate) use reader::Reader;
pub(crate) use record::keep_text_hint;
pub use record::{NewRecord, RecordReply, RecordRequest};
pub use search::{RecordsReply, SearchRequest};
pub use why::{Origin, WhyReply, WhyRequest};
