//! Taking all that is ours out of the user's repos, without losing any work.

use std::path::Path;

use scholion_model::{Checkpoint, Repo, Result, Task, TaskState, text};
use scholion_vcs::{Advance, Checkout, NewCommit};
use serde::Serialize;

use crate::context::Context;
use crate::context::names::path_text;
use crate::records::index;
use crate::repos::config::LocalRepo;
use crate::repos::location::Location;
use crate::repos::{config, location, message, upstream};
use crate::workspaces::gate::LockedTask;
use crate::workspaces::removal::Removal;
use crate::workspaces::{locks, machines, saved, unlanded};

#[derive(Debug, Default, Serialize)]
pub struct UninstallReply {
    /// A task's name, and the branch that holds its work.
    pub branches: Vec<(String, String)>,
    pub workspaces: Vec<String>,
    /// The repos that are left with no ref or id of ours.
    pub repos: Vec<String>,
    /// What was left, each with the reason.
    pub kept: Vec<String>,
}

/// Leaves every repo, or the one named with `--repo`. The store keeps all records, and `init` finds them again.
pub(crate) fn uninstall(cx: &Context, dry_run: bool) -> Result<UninstallReply> {
    cx.require_writable("")?;
    let mut reply = UninstallReply::default();
    for repo in location::named_or_all_repos(cx)? {
        let repo = upstream::with_upstream(cx, repo);
        if let Err(error) = uninstall_repo(cx, &repo, dry_run, &mut reply) {
            reply.kept.push(format!("{}: {error}", repo.name));
        }
    }
    Ok(reply)
}

fn uninstall_repo(cx: &Context, repo: &Repo, dry_run: bool, reply: &mut UninstallReply) -> Result<()> {
    let mut checkouts: Vec<Checkout> =
        cx.store.checkouts(&cx.machine, &repo.id)?.iter().filter_map(|path| Checkout::at(Path::new(path))).collect();
    checkouts.retain(|checkout| checkout.repo_id().is_ok_and(|id| id.as_ref() == Some(&repo.id)));
    if checkouts.is_empty() {
        return Ok(());
    }
    let kept_before = reply.kept.len();
    for checkout in &checkouts {
        let location = Location { repo: Some(repo.clone()), checkout: Some(checkout.clone()) };
        let local = config::local_repo(cx, &location, repo.clone())?;
        for task in cx.store.tasks()?.iter().filter(|task| task.repo_id == repo.id) {
            if let Err(error) = uninstall_task(cx, &location, &local, task, dry_run, reply) {
                reply.kept.push(format!("{}/{}: {error}", repo.name, task.slug));
            }
        }
    }
    // With its id, a second try finds the repo again.
    if reply.kept.len() > kept_before {
        return Ok(());
    }
    reply.repos.push(repo.name.clone());
    if dry_run {
        return Ok(());
    }
    for checkout in &checkouts {
        checkout.remove_traces()?;
    }
    // Other machines go on with a shared repo.
    cx.store.write(|| match cx.is_shared() {
        true => {
            checkouts.iter().try_for_each(|checkout| cx.store.remove_checkout(&cx.machine, path_text(&checkout.root)?))
        }
        false => cx.store.save_repo(&Repo { removed_at: Some(cx.store.now()), ..repo.clone() }),
    })?;
    index::reset_indexes(cx, repo)
}

/// Each of these checkpoints ends a line of work that the last one does not hold.
fn replaced_by_a_restore(cx: &Context, home: &Checkout, task: &Task) -> Result<Vec<Checkpoint>> {
    let checkpoints = cx.store.checkpoints(&task.id)?;
    let mut replaced: Vec<Checkpoint> = Vec::new();
    for pair in checkpoints.windows(2).filter(|pair| pair[1].reason.starts_with("restored ")) {
        let saved = &pair[0];
        let is_kept = checkpoints.last().into_iter().chain(&replaced).any(|kept| kept.tree == saved.tree);
        if !is_kept && home.commit_of(&saved.commit)?.is_some() && home.tree_of(&saved.base)? != saved.tree {
            replaced.push(saved.clone());
        }
    }
    Ok(replaced)
}

fn uninstall_task(
    cx: &Context,
    location: &Location,
    local: &LocalRepo,
    task: &Task,
    dry_run: bool,
    reply: &mut UninstallReply,
) -> Result<()> {
    let branches = locks::lock_branches(cx, &local.repo)?;
    let is_in_this_clone = local.home.has_task_ref(&task.id)? || local.home.worktree_of(&task.id).is_some();
    if !is_in_this_clone {
        return Ok(());
    }
    let locked = LockedTask::acquire(cx, location, task)?;
    let task = &locked.task;
    let name = format!("{}/{}", local.repo.name, task.slug);
    let last = match machines::has_copy(cx, task)?.then(|| machines::checkpoint_here(cx, task)).transpose()?.flatten() {
        Some(here) => here,
        None => saved::save_locked(cx, &locked.store, location, task)?.1,
    };
    let has_work = match task.state {
        // Its files are in the user's own checkout.
        _ if task.here => false,
        TaskState::Merged => !unlanded::unlanded_work(cx, location, task)?.is_empty(),
        _ => local.home.tree_of(&last.base)? != last.tree,
    };
    let mut to_keep = Vec::from_iter(has_work.then_some(last));
    if task.state != TaskState::Merged {
        to_keep.extend(replaced_by_a_restore(cx, &local.home, task)?);
    }
    for last in to_keep {
        let (branch, is_new) = free_branch(&local.home, task, &last)?;
        if is_new && !dry_run {
            let new = NewCommit { tree: last.tree.clone(), author: None, message: message::of_task(task) };
            // Unfinished work is kept whatever a hook or a signer would say of it.
            let unsigned = |_| local.home.commit_as(&new.tree, &[&last.head], &new.message, cx.agent());
            let commit = local.home.commit(&new, &[&last.head], cx.agent()).or_else(unsigned)?;
            locked.advance_branch(
                &local.home,
                &Advance { branch: &branch, old: None, new: &commit, agent: cx.agent() },
                &branches,
            )?;
            // Nothing is removed unless the branch is seen to hold the work.
            local.home.tree_of(&format!("refs/heads/{branch}"))?;
        }
        reply.branches.push((name.clone(), branch));
    }
    let removal = Removal::plan(cx, &locked, &local.home)?;
    if let Some(reason) = &removal.in_use {
        reply.kept.push(format!("{name}: its workspace stays, since {reason}"));
        return Ok(());
    }
    if !removal.unsaved.is_empty() {
        let unsaved = text::listed(&removal.unsaved, 5);
        reply.kept.push(format!("{name}: its workspace holds what git cannot save: {unsaved}"));
        return Ok(());
    }
    let folder = removal.folder().map(|folder| folder.display().to_string());
    if !dry_run {
        removal.carry_out(cx)?;
        locked.delete_refs(&local.home)?;
    }
    reply.workspaces.extend(folder);
    Ok(())
}

/// `av/<slug>` or a numbered name like it, and whether it is yet to be made.
fn free_branch(home: &Checkout, task: &Task, last: &Checkpoint) -> Result<(String, bool)> {
    let base = if home.has_branch("av")? { format!("av-{}", task.slug) } else { format!("av/{}", task.slug) };
    for name in text::numbered(&base) {
        match home.commit_of(&format!("refs/heads/{name}"))? {
            None => return Ok((name, true)),
            Some(tip) if home.tree_of(&tip)? == last.tree && home.is_ancestor(&last.head, &tip)? => {
                return Ok((name, false));
            }
            Some(_) => {}
        }
    }
    Ok((base, true))
}
