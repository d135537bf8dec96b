//! Getting a workspace back after its folder was deleted, or git's entry for it was pruned.

use std::fs;
use std::path::{Path, PathBuf};

use scholion_model::{Checkpoint, Code, Error, IoContext, Result, Task, text};
use scholion_vcs::{Checkout, TaskStore, WorktreeEntry, is_unfinished_worktree};

use crate::context::Context;
use crate::repos::location;
use crate::repos::location::Location;
use crate::workspaces::sharing::require_commit;
use crate::workspaces::{branches, folders, locks, machines};

/// What is at the path where a task's workspace was.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Folder {
    Empty,
    /// Its files and its `.git` are there, and git has forgotten it.
    Pruned,
    /// It was deleted, and something has since written files there.
    Remains,
    /// It is someone else's repo or worktree now.
    Taken,
}

impl Folder {
    pub(crate) fn at(path: &Path, task: &Task) -> Self {
        let dot_git = path.join(".git");
        if is_unfinished_worktree(path, &task.id) || path.read_dir().into_iter().flatten().next().is_none() {
            Self::Empty
        } else if dot_git.is_dir() || Checkout::at(path).is_some_and(|other| other.is_linked_both_ways()) {
            Self::Taken
        } else if dot_git.exists() {
            Self::Pruned
        } else {
            Self::Remains
        }
    }
}

/// Reconnects a folder that may hold edits, so that they are not overlooked. One that is gone is left so.
pub(crate) fn reconnect_if_broken(
    cx: &Context,
    lock: &TaskStore,
    location: &Location,
    task: &Task,
) -> Option<Checkout> {
    let path = PathBuf::from(cx.store.workspace(&cx.machine, &task.id).ok()??.path);
    let folder = Folder::at(&path, task);
    if task.here || !(folder == Folder::Pruned || (folder == Folder::Remains && task.has_files())) {
        return None;
    }
    let home = location::repo_of(cx, task).and_then(|repo| location::home_checkout(cx, location, &repo));
    home.and_then(|home| reconnect(cx, lock, &home, task, &path)).unwrap_or_else(|error| {
        cx.warn(format!("{} is no longer a git worktree, and was left as it is: {error}", path.display()));
        None
    })
}

/// Makes the folder at `path` the task's workspace again, with every file that is still in it.
///
/// Returns `None` if neither the folder nor git's entry is left, so that the workspace has to be made anew.
pub(crate) fn reconnect(
    cx: &Context,
    lock: &TaskStore,
    home: &Checkout,
    task: &Task,
    path: &Path,
) -> Result<Option<Checkout>> {
    let (folder, entry) = (Folder::at(path, task), home.worktree_of(&task.id));
    let Some(mut last) = machines::checkpoint_here(cx, task)? else { return Ok(None) };
    let is_at_hand = entry.is_none() && home.commit_of(&last.commit)?.is_some();
    let later = if is_at_hand { branches::with_later_commits(home, &last)? } else { None };
    if entry.is_none() && folder == Folder::Empty && later.is_none() {
        return Ok(None);
    }
    // Git may have collected the checkpoint, but the files are all still there.
    if folder == Folder::Pruned && home.commit_of(&last.commit)?.is_none() && home.commit_of(&last.head)?.is_some() {
        (last.commit, last.tree) = (last.head.clone(), home.tree_of(&last.head)?);
    }
    require_commit(home, task, &last)?;
    if let Some(reason) = entry.as_ref().and_then(WorktreeEntry::lock_reason).filter(|_| folder == Folder::Empty) {
        let message = format!("the workspace {} is missing, and is locked: {reason}", path.display());
        let hint =
            format!("bring its disk back, or run: git worktree unlock {}", text::shell_word(&path.to_string_lossy()));
        return Err(Error::new(Code::CheckoutBusy, message.trim_end_matches([':', ' ']), hint));
    }
    let remade = entry.is_none().then(|| later.unwrap_or_else(|| last.clone()));
    if let Some(remade) = &remade {
        let _worktrees = locks::lock_worktrees(cx, &task.repo_id)?;
        home.remake_entry(path, remade, &cx.scratch(), &lock.lock)?;
    }
    let entry = home.worktree_of(&task.id).ok_or_else(|| Error::unexpected("git made no entry for the worktree"))?;
    fs::create_dir_all(path).doing("create", path)?;
    let path = &path.canonicalize().doing("read", path)?;
    // A pruned entry took its sparse patterns along, so there a missing file may not be one that was deleted.
    if folder != Folder::Pruned || home.may_have_sparse_worktrees()? {
        home.fill_gaps(&entry, path, &files_to_restore(home, &entry, &last)?, &cx.scratch())?;
    }
    entry.link_to(path)?;
    let workspace = Checkout::at(path).ok_or_else(|| Error::unexpected("git does not know the worktree"))?;
    remade.iter().for_each(|remade| branches::put_on_branch(cx, task, &workspace, &remade.head));
    folders::remember_workspace(cx, task, &workspace, None, None)?;
    let (slug, number) = (&task.slug, last.number);
    cx.warn(match folder {
        Folder::Pruned => {
            format!("git had lost the workspace of {slug}; it is a worktree again, with its files as they are, but with nothing staged or hidden; see `av diff`")
        }
        Folder::Remains => {
            format!("the workspace of {slug} was deleted; the files that it lacked are back from checkpoint {number}")
        }
        _ => format!("the workspace of {slug} was missing, and was made again from checkpoint {number}"),
    });
    Ok(Some(workspace))
}

/// Returns the last checkpoint's files, with the commits that git's entry says were made after it.
fn files_to_restore(home: &Checkout, entry: &WorktreeEntry, last: &Checkpoint) -> Result<String> {
    match home.head_of(entry)? {
        Some(head) if head != last.head => Ok(home.merge(&last.head, &head, &last.commit)?.clean().unwrap_or(head)),
        _ => Ok(last.tree.clone()),
    }
}
