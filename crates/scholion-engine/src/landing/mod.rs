//! Getting a task's work onto trunk, and off it again.
//!
//! Locks are taken in one order: the repo's branches, then a task, then the store.

mod branch;
mod checks;
mod conflicts;
mod merge;
pub(crate) mod message;
mod notice;
mod proof;
mod sync;
mod trunk;
mod undo;

use scholion_model::{Code, Error, Repo, Result};
use scholion_vcs::FileLock;

pub use self::branch::{BranchReply, BranchRequest};
pub(crate) use self::checks::{
    check_change, check_nothing_dropped, check_untracked, name_untracked, upstream_commits_in,
};
pub(crate) use self::conflicts::marker_count;
pub use self::merge::MergeReply;
pub use self::sync::SyncReply;
pub use self::undo::UndoReply;
use crate::Engine;

/// How often to start over when a person moves the branch first.
const TRIES: usize = 20;

impl Engine {
    pub(crate) fn lock_branches(&self, repo: &Repo) -> Result<FileLock> {
        FileLock::acquire(&self.settings.home.join("locks").join(format!("{}.branches", repo.id)))
    }
}

fn kept_moving(branch: &str) -> Error {
    Error::new(Code::CheckoutBusy, format!("{branch} kept moving"), "run the command again")
}
