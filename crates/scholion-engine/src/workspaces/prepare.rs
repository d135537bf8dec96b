//! Catching a task's workspace up before an agent works there: one that is missing is made again, and one that
//! another machine has moved on from is updated.

use scholion_model::{Record, Result, Step, Task};
use scholion_vcs::Status;

use crate::context::Context;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::repos::{location, upstream};
use crate::workspaces::{create, current_task, fence, folders, machines, outdated, read, unlanded};

/// Prepares and reads the workspace of the caller's current task, or reads its checkout if it has no task.
pub(crate) fn current(cx: &Context, location: &Location) -> Result<WorkingCopy> {
    and_read(cx, location, current_task::current_task(cx, location)?)
}

/// Like [`current`] if the caller is in that repo. Otherwise the repo's own checkout is read.
pub(crate) fn in_repo(cx: &Context, repo_id: &str) -> Result<WorkingCopy> {
    let mut location = location::locate(cx)?;
    if location.repo.as_ref().is_none_or(|repo| repo.id != repo_id) {
        (location.repo, location.checkout) = (upstream::repo_with_id(cx, repo_id)?, None);
    }
    and_read(cx, &location, current_task::current_task(cx, &location)?.filter(|task| task.repo_id == repo_id))
}

/// Like [`in_repo`], for a caller who vouches for a record. Its only open task is just a guess at which files it has
/// read, so that task's are used only for the task's own records.
pub(crate) fn in_front_of_caller(cx: &Context, record: &Record) -> Result<WorkingCopy> {
    let location = location::locate(cx)?;
    let is_in_checkout =
        location.checkout.is_some() && location.repo.as_ref().is_some_and(|repo| repo.id == record.repo_id);
    if !is_in_checkout || current_task::stated_task(cx, &location)?.is_some() {
        return in_repo(cx, &record.repo_id);
    }
    let mut task = current_task::current_task(cx, &location)?;
    if let Some(other) = task.take_if(|task| record.task_id.as_ref() != Some(&task.id)) {
        cx.warn(format!("this checkout's files were used; for those of your task, add --task {}", other.slug));
    }
    and_read(cx, &location, task)
}

pub(crate) fn and_read(cx: &Context, location: &Location, task: Option<Task>) -> Result<WorkingCopy> {
    let mut working_copy = workspace(cx, location, task)?;
    working_copy.refresh()?;
    Ok(working_copy)
}

/// The state of the files is not read, since a caller that takes the task's lock must read it after that.
pub(crate) fn workspace(cx: &Context, location: &Location, task: Option<Task>) -> Result<WorkingCopy> {
    let Some(with_files) = task.as_ref().filter(|task| task.has_files()) else { return read::find(cx, location, task) };
    let repo = location::repo_of(cx, with_files)?;
    let found = folders::find_workspace(cx, location, &repo, with_files)?;
    let was_missing = found.is_none();
    let was_remade = was_missing && !with_files.here && cx.store.workspace(&cx.machine, &with_files.id)?.is_some();
    let workspace = match found {
        Some(workspace) => workspace,
        None => create::ensure_workspace(cx, location, &repo, with_files)?,
    };
    if let Err(error) = outdated::update(cx, &repo, with_files, &workspace) {
        if was_missing || !machines::is_on_another_machine(cx, with_files)? {
            return Err(error);
        }
        cx.warn(format!("the files of {} are out of date here: {error}", with_files.slug));
    }
    let mut working_copy = WorkingCopy::new(repo, task, workspace, Status::default());
    working_copy.was_remade = was_remade;
    Ok(working_copy)
}

/// Prepares the current task's workspace for a step that only its owner may take.
pub(crate) fn as_owner(cx: &Context, step: Step) -> Result<(Task, WorkingCopy)> {
    let location = location::locate(cx)?;
    let task = current_task::require_task(cx, &location, None)?;
    unlanded::warn_of_unlanded_work(cx, &location, &task);
    fence::check_owner(cx, &task, step).and_then(|()| machines::require_this_machine(cx, &task))?;
    Ok((task.clone(), workspace(cx, &location, Some(task))?))
}
