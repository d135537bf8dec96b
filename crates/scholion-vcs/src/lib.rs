//! Workspaces, checkpoints, diffs and merges.
//!
//! The user's `git` does everything that touches files, because only it honours filters, LFS, sparse checkouts
//! and submodules. jj-lib records the resulting trees as one evolving change per task.

mod blob;
mod branch;
mod checkout;
mod commit;
mod diffs;
mod direct;
mod generated;
mod git;
mod in_use;
mod jj;
mod left_out;
mod lock;
mod log;
mod memory_ref;
mod merge;
mod objects;
mod outgoing;
mod patterns;
mod private;
mod reconnect;
mod reflog;
mod refs;
mod remote;
mod scratch_index;
mod snapshot;
mod sparse;
mod status;
mod submodules;
mod switch;
mod task_branches;
mod task_store;
#[cfg(test)]
mod testing;
mod traces;
mod unsaved;
mod unseen;
mod worktree;

pub use blob::Blob;
pub use branch::Advance;
pub use checkout::Checkout;
pub use commit::{Author, Commit, NewCommit};
pub use diffs::FileChange;
pub use direct::close_repos;
pub use git::git_version;
pub use in_use::user_of;
pub use jj::{Change, JjChange, JjMismatch, JjWork};
pub use left_out::{LeftOut, Reason};
pub use lock::FileLock;
pub use log::{CommitInfo, LogEntry};
pub use memory_ref::{MEMORY_REF, MemoryRef, RemoteMemory};
pub use merge::Merged;
pub use objects::{TreeChange, TreeEntry};
pub use outgoing::Addition;
pub use private::Disk;
pub use reflog::{BranchLog, Visited};
pub use remote::Remote;
pub use snapshot::Snapshot;
pub use status::Status;
pub use switch::Head;
pub use task_branches::RemoteBranch;
pub use task_store::{TaskStore, task_ref};
pub use unsaved::{Proof, Unsaved, UnsavedKind};
pub use worktree::{SPOOL, WorktreeEntry, is_unfinished_worktree};
