//! Noticing that a task's work has reached trunk by another way: a forge, or plain git.

use std::collections::BTreeMap;

use scholion_model::{Checkpoint, Code, EventKind, Landing, Result, Task, TaskState, short, text};
use scholion_vcs::{Checkout, LogEntry};

use super::message::tasks_in;
use super::proof::{MOST_COMMITS, find_landing, merged_as_they_are, unlanded_paths};
use crate::Engine;
use crate::config::Local;
use crate::place::Place;
use crate::tasks::LockedTask;

impl Engine {
    /// Brings the states of the place's tasks up to date with trunk: of every repo's, from outside any.
    ///
    /// A failure is only a warning, since the caller came for something else.
    pub(crate) fn notice_landings(&self, place: &Place) -> Result<()> {
        if self.is_read_only {
            return Ok(());
        }
        let tasks = self.store.unfinished_tasks()?.into_iter();
        let tasks = tasks.filter(|task| could_land(task) && place.covers(&task.repo_id));
        let one_for_each_trunk: BTreeMap<_, Task> =
            tasks.map(|task| ((task.repo_id.clone(), task.trunk.clone()), task)).collect();
        for task in one_for_each_trunk.values() {
            let repo = self.repo_of(task)?;
            let Ok(home) = self.home_checkout(place, &repo) else { continue };
            let mut local = Local { repo, home, config: Default::default() };
            let notice = |local: &mut Local| {
                crate::trunk::follow_rename(self, &local.home, &mut local.repo)?.map_or_else(
                    || local.trunk().map(drop),
                    |tip| self.notice_landings_at(place, local, &tip).map(drop),
                )
            };
            if let Err(error) = notice(&mut local) {
                self.warn(format!("trunk was not searched for tasks that have landed: {error}"));
            }
        }
        Ok(())
    }

    /// Returns the ids of the tasks that it found merged. Call it without holding any task's lock.
    pub(super) fn notice_landings_at(&self, place: &Place, local: &Local, tip: &str) -> Result<Vec<String>> {
        let Local { repo, home, .. } = local;
        let seen = self.store.trunk_seen(&self.machine, &repo.id, &repo.trunk)?;
        if seen.as_deref() == Some(tip) {
            return Ok(Vec::new());
        }
        let repos_trunk = self.store.repo(&repo.id)?.map(|stored| stored.trunk);
        let lands_here = |task: &Task| task.trunk.as_ref().or(repos_trunk.as_ref()) == Some(&repo.trunk);
        let mut tasks = self.store.unfinished_tasks()?;
        tasks.retain(|task| task.repo_id == repo.id && could_land(task) && lands_here(task));
        tasks.retain(|task| task.base.as_deref() != Some(tip));
        let commits = if tasks.is_empty() { Vec::new() } else { home.log(tip, seen.as_deref(), MOST_COMMITS, &[])? };
        // A commit with a trailer is that task's work, so only the others may be some task's patch.
        let has_other_work = commits.iter().any(|commit| tasks_in(&commit.message).next().is_none());
        let (mut landed, mut has_seen_all) = (Vec::new(), true);
        for task in &tasks {
            let named = named_since_base(home, task, &commits)?;
            // Where its files are, its patch is known. A base that this clone lacks is newer than any trailer here.
            let is_far = self.is_seated_elsewhere(task)?;
            let lacks_base =
                || task.base.as_ref().is_some_and(|base| home.commit_of(base).is_ok_and(|found| found.is_none()));
            let is_unknown =
                if named.is_empty() { is_far || !has_other_work } else { self.is_shared() && lacks_base() };
            if is_unknown {
                continue;
            }
            match self.notice_task(place, local, task, &named, tip) {
                Ok(true) => landed.push(task.id.clone()),
                Ok(false) => {}
                // It is looked at again once git, or the command that runs us, is done with it.
                Err(error) if error.code == Code::CheckoutBusy => has_seen_all = false,
                Err(error) => return Err(error),
            }
        }
        if has_seen_all {
            self.store.write_lightly(|| self.store.set_trunk_seen(&self.machine, &repo.id, &repo.trunk, tip))?;
        }
        Ok(landed)
    }

    /// Marks the task as merged if that can be proved, and returns whether it was. `named` have its trailer.
    fn notice_task(&self, place: &Place, local: &Local, task: &Task, named: &[&LogEntry], tip: &str) -> Result<bool> {
        if named.is_empty() && !was_handed_in(task) && !self.has_moved_head(place, local, task)? {
            return Ok(false);
        }
        let locked = LockedTask::acquire(self, place, task)?;
        // One task whose files cannot be read must not hide the others, nor its own trailer.
        let is_at_hand = locked.task.has_files() && !self.is_seated_elsewhere(task)?;
        let saved = is_at_hand.then(|| self.saved_site_locked(&locked.store, place, task).ok()).flatten();
        let landing =
            saved.and_then(|(site, last)| self.prove(&site.checkout, &locked.task, &last, named, tip).ok()?);
        let (commit, detail) = match (named, &landing) {
            ([], None) => return Ok(false),
            ([], Some(landing)) => (None, format!("its change is in {}", short(&landing.commit))),
            ([only], _) => (Some(only.id.as_str()), format!("{} has its trailer", short(&only.id))),
            ([last, ..], _) => (None, format!("{} has its trailer", short(&last.id))),
        };
        self.mark_merged(task, commit, landing, &detail)?;
        self.warn_of_unlanded_work(place, &self.reload(task)?);
        Ok(true)
    }

    fn has_moved_head(&self, place: &Place, local: &Local, task: &Task) -> Result<bool> {
        let workspace = self.find_workspace(place, &local.repo, task).ok().flatten();
        Ok(workspace.is_some_and(|workspace| workspace.commit_of("HEAD").is_ok_and(|head| head != task.base)))
    }

    pub(super) fn prove(
        &self,
        checkout: &Checkout,
        task: &Task,
        last: &Checkpoint,
        named: &[&LogEntry],
        tip: &str,
    ) -> Result<Option<Landing>> {
        if checkout.task_id().as_ref() == Some(&task.id)
            && let Some(landing) = merged_as_they_are(checkout, task, last, tip)?
        {
            return Ok(Some(landing));
        }
        if named.is_empty() && !was_handed_in(task) {
            // The agent may have made a branch with git. Someone's matching edit among others is no squash of that.
            let has_branch = last.head != last.base
                && checkout.is_on_a_branch(&last.head)?
                && checkout.authored_commits()?.contains(&last.head);
            let landing = has_branch.then(|| find_landing(checkout, last, tip, 0)).transpose()?.flatten();
            return Ok(landing.filter(|landing| landing.before.is_some()));
        }
        // The task may have gone on since it was handed in.
        let checkpoints = self.store.checkpoints(&task.id)?;
        let (exported, submitted) = (task.exported.as_ref().map(|it| &it.checkpoint), self.submitted_checkpoint(task)?);
        let is_candidate = |saved: &&Checkpoint| {
            saved.number == last.number || Some(&saved.commit) == exported || Some(saved.number) == submitted
        };
        for checkpoint in checkpoints.iter().rev().filter(is_candidate) {
            if let Some(landing) = find_landing(checkout, checkpoint, tip, named.len())? {
                return Ok(Some(landing));
            }
        }
        Ok(None)
    }

    /// The number of the checkpoint that is up for review, unless the task has been sent back or undone since.
    pub(crate) fn submitted_checkpoint(&self, task: &Task) -> Result<Option<i64>> {
        let is_turn = |kind| matches!(kind, EventKind::Submitted | EventKind::ChangesRequested | EventKind::Undone);
        let last = self.store.events_of(&task.id)?.into_iter().rfind(|event| is_turn(event.kind));
        let submit = last.filter(|event| event.kind == EventKind::Submitted);
        Ok(submit.and_then(|event| event.detail.strip_prefix("checkpoint ")?.parse().ok()))
    }

    /// The paths at which trunk lacks what a merged task's last checkpoint has.
    pub(crate) fn unlanded_work(&self, place: &Place, task: &Task) -> Result<Vec<String>> {
        let last = self.store.last_checkpoint(&task.id)?.filter(|_| task.state == TaskState::Merged && !task.here);
        let Some(last) = last else { return Ok(Vec::new()) };
        let repo = self.repo_of(task)?;
        let local = Local { home: self.home_checkout(place, &repo)?, repo, config: Default::default() };
        unlanded_paths(&local.home, task, &last, &local.trunk()?.1)
    }

    /// Names what a merged task holds beyond what has landed, if anything.
    pub(crate) fn describe_unlanded_work(&self, place: &Place, task: &Task) -> Option<String> {
        let paths = self.unlanded_work(place, task).ok().filter(|paths| !paths.is_empty())?;
        let (slug, paths) = (&task.slug, text::listed(&paths, 8));
        Some(format!(
            "task {slug} is merged, but its changes to {paths} are not on trunk; they are kept: av diff {slug}"
        ))
    }

    pub(crate) fn warn_of_unlanded_work(&self, place: &Place, task: &Task) {
        if let Some(warning) = self.describe_unlanded_work(place, task) {
            self.warn(warning);
        }
    }
}

/// A task started with `--here` may commit to trunk as it goes, so only `task close` ends it.
fn could_land(task: &Task) -> bool {
    task.has_files() && !task.here
}

/// Until then, the same change on trunk is someone else's work. A task that was closed counts too.
fn was_handed_in(task: &Task) -> bool {
    matches!(task.state, TaskState::InReview | TaskState::Merged) || task.exported.is_some()
}

/// An older trailer belongs to a merge that was undone.
pub(super) fn named_since_base<'a>(
    checkout: &Checkout,
    task: &Task,
    commits: &'a [LogEntry],
) -> Result<Vec<&'a LogEntry>> {
    let mut named = Vec::new();
    for commit in commits.iter().filter(|commit| tasks_in(&commit.message).any(|id| id == task.id)) {
        if !task.base.as_ref().map_or(Ok(false), |base| checkout.is_ancestor(&commit.id, base))? {
            named.push(commit);
        }
    }
    Ok(named)
}
