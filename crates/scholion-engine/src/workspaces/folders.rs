//! Where a task's workspace is.

use std::path::{Path, PathBuf};

use scholion_model::{Code, Error, Repo, Result, Task, text};
use scholion_store::WorkspaceRow;
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::context::names::path_text;
use crate::repos::location;
use crate::repos::location::Location;

pub(crate) fn workspace_path(cx: &Context, repo: &Repo, slug: &str) -> PathBuf {
    cx.settings.workspace_root.join(&repo.name).join(slug)
}

pub(crate) fn find_workspace(cx: &Context, location: &Location, repo: &Repo, task: &Task) -> Result<Option<Checkout>> {
    let is_its = |checkout: &Checkout| checkout.task_id().as_ref() == Some(&task.id);
    let row = cx.store.workspace(&cx.machine, &task.id)?;
    let known = row.as_ref().and_then(|row| Checkout::at(Path::new(&row.path)));
    let own = location.checkout.clone().filter(is_its);
    if let Some(known) = known.filter(|known| task.here || is_its(known)) {
        return match own.filter(|own| own.root != known.root) {
            Some(copy) => Err(Error::new(
                Code::Conflict,
                format!("{} is only a copy of the workspace of {}", copy.root.display(), task.slug),
                format!("bring your edits to {}, and work there", text::shell_word(&known.root.to_string_lossy())),
            )),
            None => Ok(Some(known)),
        };
    }
    // It was moved, or the store was imported from the home that made it.
    let moved_with_git = || {
        let home = location::home_checkout(cx, location, repo).ok().filter(|_| row.is_some())?;
        Checkout::at(&home.worktree_of(&task.id)?.path).filter(is_its)
    };
    let at_usual_path = || Checkout::at(&workspace_path(cx, repo, &task.slug)).filter(is_its);
    let Some(found) = moved_with_git().or(own).or_else(at_usual_path) else { return Ok(None) };
    if !found.is_linked_both_ways() && !cx.is_read_only {
        found.repair_worktree(&found.root)?;
    }
    remember_workspace(cx, task, &found, None, None)?;
    Ok(Some(found))
}

pub(crate) fn remember_workspace(
    cx: &Context,
    task: &Task,
    workspace: &Checkout,
    stamp: Option<String>,
    checkpoint: Option<i64>,
) -> Result<()> {
    if cx.is_read_only {
        return Ok(());
    }
    let row = WorkspaceRow { path: path_text(&workspace.root)?.to_owned(), stamp, checkpoint };
    cx.store.write_lightly(|| cx.store.save_workspace(&cx.machine, &task.id, &row))
}

/// Returns where the caller should go, if its own folder has just been removed.
pub(crate) fn way_out(cx: &Context, home: &Checkout) -> Option<String> {
    cx.caller.folder.as_ref().filter(|folder| !folder.exists()).map(|_| home.root.display().to_string())
}
