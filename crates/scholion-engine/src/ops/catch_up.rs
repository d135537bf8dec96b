//! Bringing the store up to date with what has happened outside it.

use std::path::Path;

use scholion_model::{Repo, Result};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::context::caller::Route;
use crate::context::names::path_text;
use crate::ops::store_spool;
use crate::repos::location;
use crate::repos::location::Location;
use crate::workspaces::create;

/// Every caller starts with this: a repo may have moved, git may have lost a workspace, and a spool may be waiting.
///
/// Asking git which tasks have landed takes longer, so only the operations that show or change tasks do that,
/// with `landed::notice_landings`.
pub(crate) fn on_opening(cx: &mut Context) -> Result<()> {
    if cx.caller.route == Route::Network && !location::is_in_known_checkout(cx)? {
        cx.caller.folder = None;
    }
    cx.store.remembering(|| catch_up(cx))
}

fn catch_up(cx: &Context) -> Result<()> {
    cx.store.read_ahead(|| {
        cx.store.folders(&cx.machine)?;
        let id = location::folder_checkout(cx).map(|own| own.repo_id()).transpose()?.flatten();
        id.iter().try_for_each(|id| cx.store.repo(id).and(cx.store.checkouts(&cx.machine, id)).map(drop))
    })?;
    if let Err(error) = reconnect_own_folder(cx) {
        cx.warn(format!("this workspace could not be reconnected to its repo: {error}"));
    }
    // An operation that needs the folder's repo says itself why it cannot be read.
    if let Ok(Location { repo: Some(repo), checkout: Some(checkout) }) =
        location::locate_checkout(cx, location::folder_checkout(cx))
    {
        note_checkout(cx, &repo, &checkout)?;
    }
    store_spool::store_spooled(cx);
    Ok(())
}

/// Learns of a checkout at a new path: a copy, a repo that was moved, or one whose memory was imported.
pub(crate) fn note_checkout(cx: &Context, repo: &Repo, checkout: &Checkout) -> Result<()> {
    let main = checkout.main();
    let (path, known) = (path_text(&main.root)?, cx.store.checkouts(&cx.machine, &repo.id)?);
    if cx.is_read_only || main.task_id().is_some() || known.iter().any(|known| known == path) {
        return Ok(());
    }
    let gone: Vec<&String> = known.iter().filter(|known| Checkout::at(Path::new(known)).is_none()).collect();
    cx.store.write(|| {
        gone.iter().try_for_each(|gone| cx.store.remove_checkout(&cx.machine, gone))?;
        cx.store.add_checkout(&cx.machine, &repo.id, path)
    })?;
    if gone.is_empty() {
        return Ok(());
    }
    for task in cx.store.tasks()?.iter().filter(|task| task.repo_id == repo.id) {
        let Some(mut workspace) = cx.store.workspace(&cx.machine, &task.id)? else { continue };
        if gone.contains(&&workspace.path) {
            workspace.path = path.to_owned();
            cx.store.write(|| cx.store.save_workspace(&cx.machine, &task.id, &workspace))?;
        } else if !task.here && Checkout::at(Path::new(&workspace.path)).is_none() {
            main.repair_worktree(Path::new(&workspace.path))?;
        }
    }
    Ok(())
}

/// Inside a folder that git has lost, nothing else could tell which task the caller means.
fn reconnect_own_folder(cx: &Context) -> Result<()> {
    let is_in_repo = location::folder_checkout(cx).is_some_and(|own| {
        own.repo_id().is_ok_and(|id| id.is_some()) && (own.task_id().is_none() || own.is_linked_both_ways())
    });
    let folder = cx.caller.folder.as_deref().filter(|_| !is_in_repo && !cx.is_read_only);
    let Some(folder) = folder.and_then(|folder| folder.canonicalize().ok()) else { return Ok(()) };
    for (path, _) in cx.store.folders(&cx.machine)?.iter().filter(|(path, _)| folder.starts_with(path)) {
        for task in cx.store.tasks_at(&cx.machine, path)?.iter().filter(|task| !task.here) {
            let (repo, location) = (location::repo_of(cx, task)?, Location::default());
            // If the repo itself has moved, a command in its new place reconnects its workspaces.
            if location::home_checkout(cx, &location, &repo).is_ok() {
                create::ensure_workspace(cx, &location, &repo, task)?;
            }
        }
    }
    Ok(())
}
