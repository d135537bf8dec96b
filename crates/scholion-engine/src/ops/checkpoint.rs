//! Taking a checkpoint on request, and listing a task's checkpoints.

use schemars::JsonSchema;
use scholion_model::{Checkpoint, Result, Step, text};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::repos::location;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{checkpoints, current_task, fence, locks, outside_edits, prepare, task_view};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CheckpointRequest {
    pub message: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointReply {
    pub task: TaskView,
    pub checkpoint: Checkpoint,
    /// It is false if the last checkpoint already held these files.
    pub changed: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointListReply {
    pub task: TaskView,
    /// The oldest comes first.
    pub checkpoints: Vec<Checkpoint>,
}

pub(crate) fn checkpoint(cx: &Context, request: &CheckpointRequest) -> Result<CheckpointReply> {
    let (task, mut working_copy) = prepare::as_owner(cx, Step::Write)?;
    let lock = locks::lock_checkpoints(cx, &task)?;
    let before = cx.store.last_checkpoint(&task.id)?;
    let message = text::one_line(&cx.redacted(request.message.as_deref().unwrap_or("checkpoint")));
    let (checkpoint, _) = checkpoints::save_now(cx, &lock, &mut working_copy, &text::cut_at_word(&message, 200))?;
    outside_edits::warn_of_outside_edits(cx, &working_copy)?;
    let (task, ()) = fence::write_as_owner(cx, &task, Step::Write, |_| Ok(()))?;
    Ok(CheckpointReply {
        task: task_view::task_view(cx, &task)?,
        changed: before.as_ref() != Some(&checkpoint),
        checkpoint,
    })
}

pub(crate) fn list_checkpoints(cx: &Context) -> Result<CheckpointListReply> {
    let task = current_task::require_task(cx, &location::locate(cx)?, None)?;
    Ok(CheckpointListReply { task: task_view::task_view(cx, &task)?, checkpoints: cx.store.checkpoints(&task.id)? })
}
