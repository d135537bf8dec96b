//! Getting a task's work onto trunk, and off it again.
//!
//! Locks are taken in one order: the repo's branches, then a task, then the store.

mod branch;
mod conflicts;
mod merge;
pub(crate) mod message;
mod notice;
mod sync;
mod undo;

use scholion_model::{Code, Error, Repo, Result};
use scholion_vcs::FileLock;

pub use self::branch::{BranchReply, BranchRequest};
pub(crate) use self::conflicts::marker_count;
pub use self::merge::MergeReply;
pub(crate) use self::notice::commit_holding;
pub use self::sync::SyncReply;
pub use self::undo::UndoReply;
use crate::Engine;
use crate::config::Local;
use crate::site::{no_commit, trunk};

/// How often to start over when a person moves the branch first.
const TRIES: usize = 20;

impl Engine {
    pub(crate) fn lock_branches(&self, repo: &Repo) -> Result<FileLock> {
        FileLock::acquire(&self.settings.home.join("locks").join(format!("{}.branches", repo.id)))
    }
}

impl Local {
    /// Its name and its tip.
    pub(crate) fn trunk(&self) -> Result<(String, String)> {
        let (name, tip) = trunk(&self.home, &self.repo)?;
        Ok((name, tip.ok_or_else(|| no_commit(&self.repo))?))
    }

    /// Whether trunk is a branch here, and not a remote's, which only a push could move.
    pub(crate) fn can_move_trunk(&self) -> Result<bool> {
        let (name, _) = self.trunk()?;
        Ok(!name.contains('/') || self.home.has_branch(&name)?)
    }

    fn require_local_trunk(&self) -> Result<()> {
        if self.repo.trunk.contains('/') && !self.can_move_trunk()? {
            let hint = "land it on the forge with `av task branch` and `av bundle --pr`, or choose a local trunk with `av init --trunk`";
            return Err(Error::wrong_state(
                format!("trunk is the remote branch {}, which is never pushed to", self.repo.trunk),
                hint,
            ));
        }
        Ok(())
    }
}

fn kept_moving(branch: &str) -> Error {
    Error::new(Code::CheckoutBusy, format!("{branch} kept moving"), "run the command again")
}
