//! Tasks: starting them, checkpointing them, handing them on, and ending them.

mod checkpoint;
mod claim;
mod diff;
mod fence;
mod finish;
mod show;
mod start;
mod status;
mod workspace;

pub use checkpoint::{CheckpointListReply, CheckpointReply, CheckpointRequest, RestoreReply};
pub use claim::{ClaimReply, ClaimRequest, HandoffReply, HandoffRequest};
pub use diff::{DiffReply, DiffRequest};
pub use finish::{FinishReply, FinishRequest};
pub use show::{TaskListReply, TaskListRequest, TaskShowReply, TaskView};
pub use start::{StartReply, StartRequest};
pub use status::{ChangeView, StatusReply};
