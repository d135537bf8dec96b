//! Reading trunk, a commit or a task's files, with no need of a workspace.

mod diff;
mod log;
mod revision;
mod show;

pub use diff::{DiffReply, DiffRequest};
pub use log::{CommitView, LogReply, LogRequest};
pub use show::{ShowReply, ShowRequest};

/// A path as typed, from the top of the repo and without a slash at either end.
fn tidy_path(path: &str) -> String {
    let path = path.trim_start_matches("./").trim_matches('/');
    if path == "." { "" } else { path }.to_owned()
}
