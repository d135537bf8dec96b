//! Making a task's workspace, for the first time or again.

use std::fs;
use std::path::{Path, PathBuf};

use scholion_model::{Checkpoint, Code, Error, IoContext, Repo, Result, Task};
use scholion_vcs::{Checkout, Head, Status, TaskStore};

use crate::context::Context;
use crate::context::caller::Route;
use crate::context::names::path_text;
use crate::repos::config::LocalRepo;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::repos::{config, trunk_tip};
use crate::workspaces::gate::LockedTask;
use crate::workspaces::reconnect::{Folder, reconnect};
use crate::workspaces::sharing::require_commit;
use crate::workspaces::snapshot::snapshot;
use crate::workspaces::{
    branches, checkpoints, fence, folders, locks, machines, other_checkout, ports, provision, sharing,
};

/// Returns the task's folder. One that is missing is made again from the last checkpoint.
pub(crate) fn ensure_workspace(cx: &Context, location: &Location, repo: &Repo, task: &Task) -> Result<Checkout> {
    if let Some(workspace) = folders::find_workspace(cx, location, repo, task)? {
        return Ok(workspace);
    }
    ensure_workspace_in(cx, location, &config::local_repo_of(cx, location, task)?, task)
}

pub(crate) fn ensure_workspace_in(
    cx: &Context,
    location: &Location,
    local: &LocalRepo,
    task: &Task,
) -> Result<Checkout> {
    let repo = &local.repo;
    if task.here {
        machines::require_this_machine(cx, task)?;
        folders::remember_workspace(cx, task, &local.home, None, None)?;
        return Ok(local.home.clone());
    }
    let lock = locks::lock_checkpoints(cx, task)?;
    let task = fence::reload(cx, task)?;
    if let Some(workspace) = folders::find_workspace(cx, location, repo, &task)? {
        return Ok(workspace);
    }
    if !task.has_files() {
        return Err(Error::wrong_state(format!("task {} is {}", task.slug, task.state), "see `av task list`"));
    }
    let mut path = folders::workspace_path(cx, repo, &task.slug);
    let mut reconnected = None;
    if let Some(known) = cx.store.workspace(&cx.machine, &task.id)? {
        path = PathBuf::from(known.path);
        let folder = Folder::at(&path, &task);
        if folder == Folder::Taken {
            let message = format!("{} was the workspace of {}, and is another checkout now", path.display(), task.slug);
            return Err(Error::new(Code::Conflict, message, "move it aside, then run the command again"));
        }
        reconnected = reconnect(cx, &lock, &local.home, &task, &path)?;
        if let Some(workspace) = reconnected.take_if(|_| folder == Folder::Pruned) {
            return Ok(workspace);
        }
    }
    let workspace = reconnected.map_or_else(|| create_workspace(cx, &lock, local, &task, &path), Ok)?;
    // The repo's hook and its set-up command may well call `av`.
    drop(lock);
    set_up(cx, local, &task, &workspace);
    Ok(workspace)
}

/// Makes the folder, with the files of the last checkpoint if there is one.
fn create_workspace(cx: &Context, lock: &TaskStore, local: &LocalRepo, task: &Task, path: &Path) -> Result<Checkout> {
    let LocalRepo { repo, home, .. } = local;
    let was_known = cx.store.workspace(&cx.machine, &task.id)?.is_some();
    path_text(path)?;
    let last = sharing::newest_available(cx, home, repo, task)?;
    let head = match &last {
        Some(last) => require_commit(home, task, last).map(|()| last.head.clone())?,
        None => first_head(cx, local, task)?,
    };
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).doing("create", parent)?;
    let workspace = {
        let _worktrees = locks::lock_worktrees(cx, &repo.id)?;
        home.add_worktree(path, &head, &task.id, &lock.lock)?
    };
    let locked = LockedTask::holding(lock, task.clone(), Some(workspace.clone()))?;
    let mut working_copy = WorkingCopy::new(repo.clone(), Some(task.clone()), workspace.clone(), Status::clean(&head));
    fill_workspace(cx, &locked, &mut working_copy, last.as_ref()).inspect_err(|_| {
        // Nobody has written here yet, and the error that matters is the first.
        let _ = locked.remove_worktree(cx, home, &workspace.root);
        if last.is_none() {
            let _ = locked.delete_refs(home);
            lock.discard();
        }
    })?;
    if let Some(last) = last.filter(|_| was_known) {
        cx.warn(format!(
            "the workspace of {} was missing, and was made again from checkpoint {}",
            task.slug, last.number
        ));
    }
    Ok(workspace)
}

fn set_up(cx: &Context, local: &LocalRepo, task: &Task, workspace: &Checkout) {
    let hook = workspace.commit_of("HEAD").and_then(|head| workspace.run_post_checkout(&head.unwrap_or_default()));
    if let Err(error) = hook {
        cx.warn(format!("the repo's post-checkout hook: {error}"));
    }
    // A client of a server runs its checks itself, and must find the port there.
    if cx.caller.route == Route::Network
        && let Err(error) = ports::port_of(cx, task)
    {
        cx.warn(format!("the task has no port: {error}"));
    }
    provision::provision(cx, local, task, workspace);
    other_checkout::warn_if_environment_leads_there(cx, workspace);
    if workspace.has_submodules() {
        cx.warn("submodules start empty in a workspace; to fill them: git submodule update --init");
    }
}

/// Returns the task's base, or trunk if only another machine has that commit.
fn first_head(cx: &Context, local: &LocalRepo, task: &Task) -> Result<String> {
    let base = || {
        task.base
            .as_ref()
            .map_or(Ok(None), |base| if cx.is_shared() { local.home.commit_of(base) } else { Ok(Some(base.clone())) })
    };
    if let Some(base) = base()? {
        return Ok(base);
    }
    trunk_tip::fetch_trunk(cx, local)?;
    base()?.map_or_else(|| local.trunk().map(|(_, tip)| tip), Ok)
}

fn fill_workspace(
    cx: &Context,
    locked: &LockedTask,
    working_copy: &mut WorkingCopy,
    last: Option<&Checkpoint>,
) -> Result<()> {
    let (task, workspace) = (&locked.task, working_copy.checkout.clone());
    workspace.check_out_files(&locked.store.lock).map_err(|error| match error.message.contains("filter") {
        true => Error {
            hint: "make the filter work in a new worktree, or work in this checkout with `av task start --here`".into(),
            ..error
        },
        false => error,
    })?;
    let mut tree = workspace.tree_of(working_copy.head()?)?;
    if let Some(last) = last.filter(|last| last.tree != tree) {
        let before = snapshot(cx, working_copy)?;
        locked.switch_files(cx, working_copy, &before, &last.tree, Head::Stays)?;
        tree.clone_from(&last.tree);
    }
    sharing::note_checkpoint_here(cx, task, &workspace, last)?;
    if !machines::has_copy(cx, task)? {
        checkpoints::save_tree(cx, &locked.store, working_copy, &tree, "start")?;
    }
    workspace.finish_worktree()?;
    branches::put_on_branch(cx, task, &workspace, working_copy.head()?);
    Ok(())
}
