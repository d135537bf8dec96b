//! The file locks. They are taken in one order: the repo's branches, then a task, then the store.

use std::path::PathBuf;

use scholion_model::{Repo, Result, Task};
use scholion_vcs::{FileLock, TaskStore};

use crate::context::Context;

pub(crate) fn lock_branches(cx: &Context, repo: &Repo) -> Result<FileLock> {
    lock(cx, &format!("{}.branches", repo.id))
}

/// Takes the task's lock alone, which is enough to take a checkpoint. Take it before any transaction.
pub(crate) fn lock_checkpoints(cx: &Context, task: &Task) -> Result<TaskStore> {
    TaskStore::lock(&cx.settings.home, &task.id).inspect(|_| cx.store.forget_answers())
}

/// Git's list of worktrees is not safe to change from two processes at once.
pub(crate) fn lock_worktrees(cx: &Context, repo_id: &str) -> Result<FileLock> {
    lock(cx, &format!("{repo_id}.worktrees"))
}

/// The repo's hooks run in one worktree, so for one commit at a time. Take it after a task's lock.
pub(crate) fn lock_hooks(cx: &Context, repo: &Repo) -> Result<FileLock> {
    lock(cx, &format!("{}.hooks", repo.id))
}

/// Returns `None` if another process is already doing the repo's background work.
pub(crate) fn try_lock_background(cx: &Context, repo: &Repo) -> Result<Option<FileLock>> {
    FileLock::try_acquire(&path_of(cx, &format!("background-{}", repo.id)))
}

/// Whoever held the lock before may have written to the store.
fn lock(cx: &Context, name: &str) -> Result<FileLock> {
    FileLock::acquire(&path_of(cx, name)).inspect(|_| cx.store.forget_answers())
}

fn path_of(cx: &Context, name: &str) -> PathBuf {
    cx.settings.home.join("locks").join(name)
}
