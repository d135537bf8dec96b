//! Reading a task's files, or a plain checkout's, without changing either.

use scholion_model::{Checkpoint, Error, Result, Task};
use scholion_vcs::Status;

use crate::context::Context;
use crate::repos::location;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::checkpoints::not_pushed;
use crate::workspaces::{folders, sharing};

/// Returns the task's workspace, or a checkout of the repo if the task has no files or there is no task.
pub(crate) fn working_copy(cx: &Context, location: &Location, task: Option<Task>) -> Result<WorkingCopy> {
    let mut working_copy = find(cx, location, task)?;
    working_copy.refresh()?;
    Ok(working_copy)
}

/// Like [`working_copy`], but git is not yet asked for the state of the files.
pub(crate) fn find(cx: &Context, location: &Location, task: Option<Task>) -> Result<WorkingCopy> {
    let repo = match &task {
        Some(task) => location::repo_of(cx, task)?,
        None => location::require_repo(cx, location)?,
    };
    let checkout = match (&task, &location.checkout) {
        (Some(task), _) if task.has_files() => {
            folders::find_workspace(cx, location, &repo, task)?.ok_or_else(|| {
                let message = format!("task {} has no workspace here", task.slug);
                Error::not_found(message, "`av status --task TASK` makes it again")
            })?
        }
        (None, Some(checkout)) => checkout.clone(),
        _ => location::home_checkout(cx, location, &repo)?,
    };
    Ok(WorkingCopy::new(repo, task, checkout, Status::default()))
}

/// Returns the task's last checkpoint, and a checkout in whose repo to read it.
pub(crate) fn at_last_checkpoint(cx: &Context, location: &Location, task: Task) -> Result<(WorkingCopy, Checkpoint)> {
    let repo = location::repo_of(cx, &task)?;
    let none = || Error::wrong_state(format!("task {} has not been started", task.slug), "see `av backlog`");
    cx.store.last_checkpoint(&task.id)?.ok_or_else(none)?;
    let home = location::home_checkout(cx, location, &repo)?;
    let checkpoint = sharing::newest_available(cx, &home, &repo, &task)?.ok_or_else(|| not_pushed(&task))?;
    Ok((WorkingCopy::new(repo, Some(task), home, Status::clean(&checkpoint.head)), checkpoint))
}
