//! A task's files are on one machine at a time. Other machines' workspaces are copies, and are never checkpointed.

use scholion_model::{Checkpoint, Code, Error, Result, Task};
use scholion_store::TaskMachine;

use crate::context::Context;

pub(crate) fn is_on_another_machine(cx: &Context, task: &Task) -> Result<bool> {
    Ok(cx.is_shared() && cx.store.task_machine(&task.id)?.machine.is_some_and(|machine| machine != cx.machine))
}

/// One agent's name may be in use on several machines, so owning a task is not enough to hand in its files.
pub(crate) fn require_this_machine(cx: &Context, task: &Task) -> Result<()> {
    if !is_on_another_machine(cx, task)? {
        return Ok(());
    }
    let hint = format!("carry on there, or take it from there with `av claim {} --force`", task.slug);
    Err(Error::new(Code::ClaimLost, format!("task {} was claimed on another machine", task.slug), hint))
}

/// Call it inside the transaction that starts, imports, claims or checkpoints the task.
pub(crate) fn move_to_this_machine(cx: &Context, task: &Task) -> Result<()> {
    if !cx.is_shared() {
        return Ok(());
    }
    cx.store.save_task_machine(
        &task.id,
        &TaskMachine { machine: Some(cx.machine.clone()), ..cx.store.task_machine(&task.id)? },
    )
}

/// Whether another machine has taken a checkpoint since this one's workspace was last up to date.
pub(crate) fn is_behind(cx: &Context, task: &Task) -> Result<bool> {
    if !cx.is_shared() {
        return Ok(false);
    }
    let here = cx.store.workspace(&cx.machine, &task.id)?.and_then(|row| row.checkpoint);
    Ok(here.zip(cx.store.last_checkpoint(&task.id)?).is_some_and(|(here, last)| here < last.number))
}

/// Whether the workspace here is only a copy, so that a checkpoint of it would undo someone's work.
pub(crate) fn has_copy(cx: &Context, task: &Task) -> Result<bool> {
    Ok(is_on_another_machine(cx, task)? || is_behind(cx, task)?)
}

/// Returns the checkpoint that the workspace here was last made from or saved as.
pub(crate) fn checkpoint_here(cx: &Context, task: &Task) -> Result<Option<Checkpoint>> {
    match cx.store.workspace(&cx.machine, &task.id)?.and_then(|row| row.checkpoint).filter(|_| cx.is_shared()) {
        Some(number) => Ok(cx.store.checkpoints(&task.id)?.into_iter().find(|saved| saved.number == number)),
        None => cx.store.last_checkpoint(&task.id),
    }
}

/// Refuses to approve or land files that the task has moved on from.
pub(crate) fn require_last(cx: &Context, task: &Task, checkpoint: &Checkpoint) -> Result<()> {
    if !cx.is_shared() || cx.store.last_checkpoint(&task.id)?.is_none_or(|last| last.number == checkpoint.number) {
        return Ok(());
    }
    let message = format!("task {} has been edited on another machine since it was last pushed", task.slug);
    Err(Error::wrong_state(message, "its owner must run `av submit` there again"))
}
