//! Finding the repo and the task of each file that an agent names.

use std::path::{Path, PathBuf};

use scholion_model::{Result, Task};
use scholion_vcs::{Checkout, Status};

use crate::context::Context;
use crate::repos::location;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::current_task;

/// A file that the agent has named.
pub(crate) struct NamedFile {
    /// The state of its files is not read, since asking git for that takes longer than a hook may.
    pub(crate) working_copy: WorkingCopy,
    /// The path is from the top of the checkout.
    pub(crate) path: String,
}

pub(crate) fn active_task(cx: &Context, location: &Location) -> Result<Option<Task>> {
    Ok(location
        .repo
        .as_ref()
        .map(|_| current_task::current_task(cx, location))
        .transpose()?
        .flatten()
        .filter(Task::has_files))
}

pub(crate) fn quick_working_copy(cx: &Context, location: &Location) -> Result<Option<WorkingCopy>> {
    let (Some(repo), Some(checkout)) = (&location.repo, &location.checkout) else { return Ok(None) };
    let mut status = Status::default();
    status.branch = checkout.branch_hint();
    let task = active_task(cx, location)?.filter(|task| task.repo_id == repo.id);
    Ok(Some(WorkingCopy::new(repo.clone(), task, checkout.clone(), status)))
}

/// Returns a checkout of the same repo as `quick`, with its own task and with the state of its files.
pub(crate) fn with_status(cx: &Context, quick: &WorkingCopy, checkout: &Checkout) -> Result<WorkingCopy> {
    Ok(WorkingCopy::new(quick.repo.clone(), current_task::task_at(cx, checkout)?, checkout.clone(), checkout.status()?))
}

/// An agent often stays rooted in the main checkout while it works in a workspace, so each path is placed by itself.
pub(crate) fn locate_files(cx: &Context, paths: &[PathBuf]) -> Result<Vec<NamedFile>> {
    const MOST: usize = 32;
    let mut files: Vec<NamedFile> = Vec::new();
    for path in paths.iter().take(MOST) {
        let Some(path) = real_path(&cx.caller.folder.as_deref().unwrap_or(Path::new("/")).join(path)) else {
            continue;
        };
        let Some(working_copy) =
            quick_working_copy(cx, &location::locate_checkout(cx, path.ancestors().skip(1).find_map(Checkout::at))?)?
        else {
            tracing::info!("a file is in no registered repo");
            continue;
        };
        let Some(path) = path.strip_prefix(&working_copy.checkout.root).ok().and_then(Path::to_str).map(str::to_owned)
        else {
            continue;
        };
        if !files.iter().any(|known| known.path == path && known.working_copy.checkout == working_copy.checkout) {
            files.push(NamedFile { working_copy, path });
        }
    }
    Ok(files)
}

/// Resolves the links in the path's folders. The file, and the folders nearest to it, need not exist yet.
fn real_path(path: &Path) -> Option<PathBuf> {
    path.ancestors().skip(1).find_map(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)))
}
