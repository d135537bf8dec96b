//! Records and conventions: writing them, finding them, and judging whether they still hold.

mod anchors;
mod arrivals;
mod audit;
mod conventions;
mod corrections;
mod dead_ends;
mod input;
pub(crate) mod json_lines;
mod own;
mod private;
mod reader;
mod record;
mod search;
mod storing;
mod trail;
mod why;

pub(crate) use anchors::{Resolver, Snippets, excerpt, normalised};
pub(crate) use arrivals::Effort;
pub use audit::{AuditReply, AuditRequest};
pub(crate) use conventions::glob_matches;
pub use conventions::{ConventionListReply, ConventionReply, ConventionRequest, ConventionView};
pub use corrections::{ConfirmRequest, DisputeRequest};
pub(crate) use private::PrivatePaths;
pub(crate) use reader::{Located, Reader, TASK_BRANCH};
pub(crate) use record::keep_text_hint;
pub use record::{NewRecord, RecordReply, RecordRequest};
pub use search::{RecordsReply, SearchRequest};
pub use why::{Origin, WhyReply, WhyRequest};
