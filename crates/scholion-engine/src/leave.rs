//! Taking all that is ours out of the user's repos, without losing any work.

use std::path::Path;

use scholion_model::{Checkpoint, Repo, Result, Task, TaskState, text};
use scholion_vcs::{Advance, Checkout};
use serde::Serialize;

use crate::config::Local;
use crate::landing::message;
use crate::place::Place;
use crate::tasks::{LockedTask, Removal};
use crate::{Engine, path_text};

#[derive(Debug, Default, Serialize)]
pub struct LeaveReply {
    /// A task's name, and the branch that holds its work.
    pub branches: Vec<(String, String)>,
    pub workspaces: Vec<String>,
    /// The repos that are left with no ref or id of ours.
    pub repos: Vec<String>,
    /// What was left, each with the reason.
    pub kept: Vec<String>,
}

impl Engine {
    /// For every repo, or the one named with `--repo`. The store keeps all records, and `init` finds them again.
    pub fn leave(&self, dry_run: bool) -> Result<LeaveReply> {
        self.require_writable("")?;
        let mut reply = LeaveReply::default();
        for repo in self.named_or_all_repos()? {
            let repo = self.with_upstream(repo);
            if let Err(error) = self.leave_repo(&repo, dry_run, &mut reply) {
                reply.kept.push(format!("{}: {error}", repo.name));
            }
        }
        Ok(reply)
    }

    fn leave_repo(&self, repo: &Repo, dry_run: bool, reply: &mut LeaveReply) -> Result<()> {
        let mut checkouts: Vec<Checkout> = self
            .store
            .checkouts(&self.machine, &repo.id)?
            .iter()
            .filter_map(|path| Checkout::at(Path::new(path)))
            .collect();
        checkouts.retain(|checkout| checkout.repo_id().is_ok_and(|id| id.as_ref() == Some(&repo.id)));
        if checkouts.is_empty() {
            return Ok(());
        }
        let kept_before = reply.kept.len();
        for checkout in &checkouts {
            let place = Place { repo: Some(repo.clone()), checkout: Some(checkout.clone()) };
            let local = self.local(&place, repo.clone())?;
            for task in self.store.tasks()?.iter().filter(|task| task.repo_id == repo.id) {
                if let Err(error) = self.leave_task(&place, &local, task, dry_run, reply) {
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
        self.store.write(|| match self.is_shared() {
            true => checkouts
                .iter()
                .try_for_each(|checkout| self.store.remove_checkout(&self.machine, path_text(&checkout.root)?)),
            false => self.store.save_repo(&Repo { removed_at: Some(self.store.now()), ..repo.clone() }),
        })?;
        self.reset_indexes(repo)
    }

    /// Each of these checkpoints ends a line of work that the last one does not hold.
    fn replaced_by_a_restore(&self, home: &Checkout, task: &Task) -> Result<Vec<Checkpoint>> {
        let checkpoints = self.store.checkpoints(&task.id)?;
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

    fn leave_task(
        &self,
        place: &Place,
        local: &Local,
        task: &Task,
        dry_run: bool,
        reply: &mut LeaveReply,
    ) -> Result<()> {
        let branches = self.lock_branches(&local.repo)?;
        let is_in_this_clone = local.home.has_task_ref(&task.id)? || local.home.worktree_of(&task.id).is_some();
        if !is_in_this_clone {
            return Ok(());
        }
        let locked = LockedTask::acquire(self, place, task)?;
        let task = &locked.task;
        let name = format!("{}/{}", local.repo.name, task.slug);
        let last = match self.has_copy(task)?.then(|| self.checkpoint_here(task)).transpose()?.flatten() {
            Some(here) => here,
            None => self.saved_site_locked(&locked.store, place, task)?.1,
        };
        let has_work = match task.state {
            // Its files are in the user's own checkout.
            _ if task.here => false,
            TaskState::Merged => !self.unlanded_work(place, task)?.is_empty(),
            _ => local.home.tree_of(&last.base)? != last.tree,
        };
        let mut to_keep = Vec::from_iter(has_work.then_some(last));
        if task.state != TaskState::Merged {
            to_keep.extend(self.replaced_by_a_restore(&local.home, task)?);
        }
        for last in to_keep {
            let (branch, is_new) = free_branch(&local.home, task, &last)?;
            if is_new && !dry_run {
                let commit = local.home.commit(&last.tree, &[&last.head], &message::of_task(task), self.agent())?;
                locked.advance_branch(
                    &local.home,
                    &Advance { branch: &branch, old: None, new: &commit, agent: self.agent() },
                    &branches,
                )?;
                // Nothing is removed unless the branch is seen to hold the work.
                local.home.tree_of(&format!("refs/heads/{branch}"))?;
            }
            reply.branches.push((name.clone(), branch));
        }
        let removal = Removal::plan(self, &locked, &local.home)?;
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
            removal.carry_out(self)?;
            locked.delete_refs(&local.home)?;
        }
        reply.workspaces.extend(folder);
        Ok(())
    }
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
