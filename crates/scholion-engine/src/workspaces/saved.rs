//! Checkpointing a task's edits, for an operation that then works from the checkpoint.

use scholion_model::{Checkpoint, Result, Task};
use scholion_vcs::{Status, TaskStore};

use crate::context::Context;
use crate::repos::location;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::{checkpoints, fence, folders, locks, machines, outdated, read};

/// Returns the task's checkpoint as of now, and a working copy in whose repo to read it. No missing workspace is made
/// for this.
pub(crate) fn save(cx: &Context, location: &Location, task: &Task) -> Result<(WorkingCopy, Checkpoint)> {
    if !cx.is_read_only {
        return save_locked(cx, &locks::lock_checkpoints(cx, task)?, location, task);
    }
    let workspace =
        folders::find_workspace(cx, location, &location::repo_of(cx, task)?, task)?.filter(|_| task.has_files());
    if workspace.map(|workspace| checkpoints::is_saved(cx, task, &workspace.status()?)).transpose()? == Some(false) {
        cx.warn("no checkpoint can be taken from this sandbox, so edits since the last one are not shown");
    }
    read::at_last_checkpoint(cx, location, task.clone())
}

pub(crate) fn save_locked(
    cx: &Context,
    lock: &TaskStore,
    location: &Location,
    task: &Task,
) -> Result<(WorkingCopy, Checkpoint)> {
    let (repo, task) = (location::repo_of(cx, task)?, fence::reload(cx, task)?);
    let is_here = task.has_files() && !machines::is_on_another_machine(cx, &task)?;
    if let Some(workspace) = folders::find_workspace(cx, location, &repo, &task)?.filter(|_| is_here) {
        outdated::update_locked(cx, lock, &repo, &task, &workspace)?;
        let mut working_copy = WorkingCopy::new(repo, Some(task), workspace, Status::default());
        let checkpoint = checkpoints::save_if_changed(cx, lock, &mut working_copy, "edits")?;
        return Ok((working_copy, checkpoint));
    }
    read::at_last_checkpoint(cx, location, task)
}
