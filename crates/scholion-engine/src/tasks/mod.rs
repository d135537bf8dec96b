//! Tasks: starting them, checkpointing them, handing them on, and ending them.

mod checkpoint;
mod claim;
mod fence;
mod finish;
mod show;
mod start;
mod status;
mod workspace;

pub use checkpoint::{CheckpointListReply, CheckpointReply, CheckpointRequest, RestoreReply};
pub(crate) use claim::Taken;
pub use claim::{ClaimReply, ClaimRequest, HandoffReply, HandoffRequest};
pub use finish::{AbandonRequest, CloseRequest, FinishReply};
pub use show::{TaskListReply, TaskListRequest, TaskShowReply, TaskView};
pub use start::{StartReply, StartRequest};
pub(crate) use status::unexplained;
pub use status::{ChangeView, StatusReply};
