//! From finished work to an approval: submitting, checking and reviewing.

mod inline;
mod pull_request;
mod submit;
mod validate;
mod verdict;

pub use pull_request::PullRequestReply;
pub use submit::{SubmitReply, SubmitRequest};
pub(crate) use validate::Source;
pub use validate::{ReportRequest, ValidateReply};
pub use verdict::{ReviewReply, ReviewRequest};
