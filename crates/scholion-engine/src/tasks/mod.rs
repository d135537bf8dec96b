//! Tasks: starting them, checkpointing them, handing them on, and ending them.

mod checkpoint;
mod claim;
mod fence;
mod finish;
mod gate;
mod handoff;
mod naming;
mod provision;
mod reconnect;
mod removal;
mod show;
mod snapshot;
mod start;
mod status;
mod strays;
mod trash;
mod workspace;

pub use checkpoint::{CheckpointListReply, CheckpointReply, CheckpointRequest, RestoreReply};
pub(crate) use claim::Taken;
pub use claim::{ClaimReply, ClaimRequest};
pub use finish::{AbandonRequest, CloseRequest, FinishReply};
pub use handoff::{HandoffReply, HandoffRequest};
pub use show::{TaskListReply, TaskListRequest, TaskShowReply, TaskView};
pub use start::{StartReply, StartRequest};
pub(crate) use status::unexplained;
pub use status::{ChangeView, StatusReply};

pub(crate) use gate::{LockedTask, in_scratch_worktree};
pub(crate) use reconnect::reconnect_own_folder;
pub(crate) use removal::{Removal, tidy};
pub(crate) use snapshot::{is_key_file, snapshot};
pub(crate) use trash::Trash;
