//! Workspaces, checkpoints, diffs and merges.
//!
//! The user's `git` does everything that touches files, because only it honours filters, LFS, sparse checkouts
//! and submodules. jj-lib records the resulting trees as one evolving change per task.

mod branch;
mod checkout;
mod git;
mod jj;
mod lock;
mod log;
mod memory_ref;
mod merge;
mod objects;
mod outgoing;
mod refs;
mod remote;
mod snapshot;
mod status;
mod task_store;
mod worktree;

pub use branch::Advance;
pub use checkout::Checkout;
pub use git::git_version;
pub use lock::FileLock;
pub use log::{CommitInfo, LogEntry};
pub use memory_ref::{MEMORY_REF, MemoryRef};
pub use merge::Merged;
pub use objects::{Blob, FileChange, TreeEntry};
pub use outgoing::Addition;
pub use remote::Remote;
pub use snapshot::{Head, Snapshot};
pub use status::Status;
pub use task_store::{Change, TaskStore, task_ref};
pub use worktree::SPOOL;
