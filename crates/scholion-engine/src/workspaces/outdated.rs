//! Updating a workspace whose task has moved on at another machine.

use scholion_model::{Checkpoint, Repo, Result, Task};
use scholion_vcs::{Checkout, Head, TaskStore};

use crate::context::Context;
use crate::context::caller::Route;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::gate::LockedTask;
use crate::workspaces::sharing::require_commit;
use crate::workspaces::snapshot::snapshot;
use crate::workspaces::{locks, machines, sharing};

/// Brings a workspace that is behind up to date. A hook leaves that to the next command.
pub(crate) fn update(cx: &Context, repo: &Repo, task: &Task, workspace: &Checkout) -> Result<()> {
    if cx.is_read_only || matches!(cx.caller.route, Route::Hook { .. }) || !machines::is_behind(cx, task)? {
        return Ok(());
    }
    update_locked(cx, &locks::lock_checkpoints(cx, task)?, repo, task, workspace)
}

pub(crate) fn update_locked(
    cx: &Context,
    lock: &TaskStore,
    repo: &Repo,
    task: &Task,
    workspace: &Checkout,
) -> Result<()> {
    if task.here || !machines::is_behind(cx, task)? {
        return Ok(());
    }
    let (here, newest) = (machines::checkpoint_here(cx, task)?, sharing::newest_available(cx, workspace, repo, task)?);
    if let Some(newest) = newest.as_ref().filter(|newest| here.as_ref().is_none_or(|here| here.number < newest.number))
    {
        require_commit(workspace, task, newest)?;
        let locked = LockedTask::holding(lock, task.clone(), Some(workspace.clone()))?;
        let mut working_copy =
            WorkingCopy::new(repo.clone(), Some(task.clone()), workspace.clone(), workspace.status()?);
        let (before, head) =
            (snapshot(cx, &working_copy)?, working_copy.status.head.clone().unwrap_or(newest.head.clone()));
        let is_known = |saved: &Checkpoint| saved.tree == before.tree;
        let is_untouched =
            here.is_none() && working_copy.status.changed.is_empty() && !workspace.authored_commits()?.contains(&head);
        if !is_untouched && !here.iter().chain([newest]).any(is_known) {
            let commit = workspace.commit_as(&before.tree, &[&head], &task.title, cx.agent())?;
            let name = workspace.set_aside(&commit, cx.agent())?;
            cx.warn(format!(
                "task {} has moved on elsewhere; the edits that were in its workspace here are kept: git show {name}",
                task.slug
            ));
        }
        locked.switch_files(cx, &mut working_copy, &before, &newest.tree, Head::Detaches(&newest.head))?;
    }
    sharing::note_checkpoint_here(cx, task, workspace, newest.or(here).as_ref())
}
