//! The one way to rewrite or remove a task's files, or to move a ref for it.
//!
//! The calls of `scholion-vcs` that do such things are banned everywhere else, in `clippy.toml`.

#![expect(clippy::disallowed_methods, reason = "this is the gate")]

use std::path::{Path, PathBuf};

use scholion_model::{Code, Error, Result, Task, text};
use scholion_vcs::{Advance, Checkout, FileLock, Head, JjMismatch, Remote, Snapshot, TaskStore};

use crate::context::Context;
use crate::repos::config::LocalRepo;
use crate::repos::location;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::reconnect::reconnect_if_broken;
use crate::workspaces::snapshot::snapshot;
use crate::workspaces::{branches, fence, folders, locks};

/// A task that no other process is working on, and in whose workspace git is not in the middle of anything.
pub(crate) struct LockedTask {
    /// The task as it was once the lock was held.
    pub(crate) task: Task,
    /// Its folder on this machine, if it has one.
    pub(crate) workspace: Option<Checkout>,
    pub(crate) store: TaskStore,
}

impl LockedTask {
    pub(crate) fn acquire(cx: &Context, location: &Location, task: &Task) -> Result<Self> {
        let store = locks::lock_checkpoints(cx, task)?;
        let task = fence::reload(cx, task)?;
        let workspace = match folders::find_workspace(cx, location, &location::repo_of(cx, &task)?, &task)? {
            Some(workspace) => Some(workspace),
            None => reconnect_if_broken(cx, &store, location, &task),
        };
        Self::holding(&store, task, workspace)
    }

    /// This is for a caller that has the task's lock already.
    pub(crate) fn holding(store: &TaskStore, task: Task, workspace: Option<Checkout>) -> Result<Self> {
        if let Some(workspace) = &workspace
            && let Some(operation) = workspace.operation_in_progress()
        {
            let message = format!("a git {operation} is in progress in {}", workspace.root.display());
            let way_out = if operation == "bisect" { "reset" } else { "--abort" };
            let hint = format!("finish it, or end it with `git {operation} {way_out}`; then run the command again");
            return Err(Error::new(Code::CheckoutBusy, message, hint));
        }
        Ok(Self { task, workspace, store: store.clone() })
    }

    /// Refuses files that git or jj has left in a state which would pass for the task's own edits.
    pub(crate) fn require_settled(&self, working_copy: &WorkingCopy) -> Result<()> {
        // A stash that did not apply leaves conflicts, and no other sign that git is waiting.
        if !working_copy.status.unmerged.is_empty() {
            let paths: Vec<String> =
                working_copy.status.unmerged.iter().map(|path| path.display().to_string()).collect();
            let message = format!("git has unresolved conflicts in {}", text::listed(&paths, 8));
            let hint = "resolve them and `git add` the files, then run the command again";
            return Err(Error::new(Code::CheckoutBusy, message, hint));
        }
        if self.task.here || self.workspace.as_ref() != Some(&working_copy.checkout) {
            return Ok(());
        }
        let (message, way_out) = match self.store.jj_mismatch(&working_copy.checkout, &working_copy.status)? {
            None => return Ok(()),
            Some(JjMismatch::OtherBase(head)) => (
                "jj has moved the files off git's HEAD, so they would take other commits back".to_owned(),
                format!("jj rebase -b @ -d {head}"),
            ),
            Some(JjMismatch::Sparse) => (
                "jj's sparse patterns hide files, which would land as deleted".to_owned(),
                "jj sparse reset".to_owned(),
            ),
            Some(JjMismatch::Unfiltered(path)) => (
                format!("jj wrote {} without git's filter, so it would land encrypted twice", path.display()),
                format!("git restore -- {}", text::shell_word(&path.to_string_lossy())),
            ),
        };
        Err(Error::new(
            Code::CheckoutBusy,
            message,
            format!("run `{way_out}` in the workspace, then the command again"),
        ))
    }

    /// Makes the working copy's files match `tree`. `before` must be a snapshot of them that a checkpoint holds.
    pub(crate) fn switch_files(
        &self,
        cx: &Context,
        working_copy: &mut WorkingCopy,
        before: &Snapshot,
        tree: &str,
        head: Head<'_>,
    ) -> Result<()> {
        self.require_settled(working_copy)?;
        self.store.keep_staged(&working_copy.checkout, &working_copy.status, &cx.scratch(), cx.agent())?;
        // Only the task's own branch may be taken back. One that the agent made stays where it is.
        let is_own =
            || branches::is_on_own_branch(&self.task, &working_copy.checkout, working_copy.status.branch.as_ref());
        let head = match head {
            Head::Detaches(commit) if is_own()? => Head::Resets(commit),
            other => other,
        };
        before.switch_to(tree, head, cx.agent(), &self.store.lock)?;
        working_copy.refresh()?;
        if snapshot(cx, working_copy)?.mend_index(before, tree)? {
            working_copy.refresh()?;
        }
        Ok(())
    }

    /// Returns false, having changed nothing, if someone else moved the branch first.
    pub(crate) fn advance_branch(&self, home: &Checkout, advance: &Advance<'_>, branches: &FileLock) -> Result<bool> {
        home.advance_branch(advance, branches)
    }

    /// Returns false, having changed nothing, if someone else pushed first.
    pub(crate) fn push_branch(&self, remote: &Remote<'_>, advance: &Advance<'_>) -> Result<bool> {
        remote.push_branch(advance.branch, advance.old.unwrap_or(""), advance.new, advance.agent)
    }

    /// Deletes the worktree with all that is in it. Only `removal` knows when that is safe.
    pub(crate) fn remove_worktree(&self, cx: &Context, home: &Checkout, path: &Path) -> Result<()> {
        let _worktrees = locks::lock_worktrees(cx, &self.task.repo_id)?;
        home.remove_worktree(path, &self.store.lock)
    }

    /// Only `removal` knows when this is safe.
    pub(crate) fn delete_branch(&self, cx: &Context, home: &Checkout, name: &str, tip: &str) -> Result<()> {
        let _worktrees = locks::lock_worktrees(cx, &self.task.repo_id)?;
        home.delete_branch(name, tip, &self.store.lock)
    }

    /// Lets git collect the task's checkpoints.
    pub(crate) fn delete_refs(&self, home: &Checkout) -> Result<()> {
        self.store.delete_refs(home)
    }
}

/// A worktree that nobody else ever writes in.
pub(crate) struct Scratch<'a> {
    pub(crate) path: PathBuf,
    pub(crate) commit: &'a str,
    /// This tree is in its index and its files, in place of the commit's.
    pub(crate) staged: Option<&'a str>,
}

/// Runs `work` in a worktree that is removed afterwards. `lock` keeps others from using its path.
pub(crate) fn in_scratch_worktree<T>(
    cx: &Context,
    local: &LocalRepo,
    Scratch { path, commit, staged }: &Scratch<'_>,
    lock: &FileLock,
    work: impl FnOnce(&Checkout) -> Result<T>,
) -> Result<T> {
    // It is never marked as finished, so one that a killed process left is cleared here.
    let worktree = {
        let _worktrees = locks::lock_worktrees(cx, &local.repo.id)?;
        local.home.add_worktree(path, commit, "check", lock)?
    };
    let filled = staged.map_or_else(|| worktree.check_out_files(lock), |tree| worktree.stage_tree(tree, lock));
    let result = filled.and_then(|()| work(&worktree));
    let _worktrees = locks::lock_worktrees(cx, &local.repo.id)?;
    local.home.remove_worktree(path, lock)?;
    result
}
