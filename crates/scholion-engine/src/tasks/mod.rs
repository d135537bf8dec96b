//! Tasks: starting them, checkpointing them, handing them on, and ending them.

mod checkpoint;
mod claim;
mod fence;
mod finish;
mod handoff;
mod naming;
mod provision;
mod show;
mod start;
mod status;
mod strays;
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
