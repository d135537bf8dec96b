//! What `trunk`, `task:<slug>` and git's own revisions name.

use scholion_model::{Checkpoint, Code, Error, Result, Task, text};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::repos::location;
use crate::repos::location::Location;
use crate::workspaces::{current_task, saved};

pub(crate) struct Revision {
    /// A checkout whose repo has the commit.
    pub(crate) checkout: Checkout,
    pub(crate) commit: String,
    /// It is set for a task, whose commit is that of its files as they are now.
    pub(crate) task: Option<(Task, Checkpoint)>,
}

/// A bare name is git's if git knows it, and a task's otherwise.
pub(crate) fn revision(cx: &Context, location: &Location, name: &str) -> Result<Revision> {
    if name.starts_with("task:") {
        return task_revision(cx, location, current_task::task_named(cx, location, name)?);
    }
    let repo = current_task::caller_repo(cx);
    if let Ok(repo) = &repo {
        let checkout =
            location.checkout.clone().filter(|_| location.repo.as_ref().is_some_and(|here| here.id == repo.id));
        let checkout = checkout.map_or_else(|| location::home_checkout(cx, location, repo), Ok)?;
        let commit = if name == "trunk" {
            Some(current_task::callers_local_repo(cx, location)?.trunk()?.1)
        } else {
            checkout.commit_of(name)?
        };
        if let Some(commit) = commit {
            return Ok(Revision { checkout, commit, task: None });
        }
    }
    match current_task::task_named(cx, location, name) {
        Err(error) if error.code == Code::NotFound => {
            repo?;
            Err(Error::not_found(
                format!("`{}` is no revision", text::one_line(name)),
                "use trunk, task:SLUG, a branch or a commit",
            ))
        }
        task => task_revision(cx, location, task?),
    }
}

pub(crate) fn task_revision(cx: &Context, location: &Location, task: Task) -> Result<Revision> {
    let (working_copy, checkpoint) = saved::save(cx, location, &task)?;
    // Once `gc` has dropped a merged task's checkpoints, its commit on trunk stands for it.
    if let Some(landed) = task
        .landed
        .clone()
        .filter(|_| working_copy.checkout.commit_of(&checkpoint.commit).is_ok_and(|found| found.is_none()))
    {
        return Ok(Revision { checkout: working_copy.checkout, commit: landed, task: None });
    }
    Ok(Revision { checkout: working_copy.checkout, commit: checkpoint.commit.clone(), task: Some((task, checkpoint)) })
}

/// Returns a path as typed, from the top of the repo and without a slash at either end.
pub(crate) fn tidy_path(path: &str) -> String {
    let path = path.trim_start_matches("./").trim_matches('/');
    if path == "." { "" } else { path }.to_owned()
}
