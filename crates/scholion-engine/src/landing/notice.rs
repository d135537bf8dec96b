//! Noticing that a task's work has reached trunk by another way: a forge, or plain git.

use scholion_model::{Checkpoint, Repo, Result, Task, short};
use scholion_vcs::{Checkout, LogEntry};

use super::message::tasks_in;
use crate::Engine;
use crate::config::Local;
use crate::place::Place;

/// How far back trunk is read when it was last seen long ago, or never.
const MOST_COMMITS: usize = 2000;
/// Of the commits that touch a task's files, how many are tested for holding its change.
const MOST_TESTED: usize = 12;

impl Engine {
    /// Brings the states of the place's tasks up to date with trunk: of every repo's, from outside any.
    ///
    /// A failure is only a warning, since the caller came for something else.
    pub(crate) fn notice_landings(&self, place: &Place) -> Result<()> {
        if self.is_read_only {
            return Ok(());
        }
        let mut repo_ids: Vec<String> =
            self.store.unfinished_tasks()?.into_iter().filter(could_land).map(|task| task.repo_id).collect();
        repo_ids.retain(|id| place.covers(id));
        repo_ids.sort();
        repo_ids.dedup();
        for id in repo_ids {
            let is_here = |repo: &Repo| self.home_checkout(place, repo).is_ok();
            let Some(repo) = self.repo_with_id(&id)?.filter(is_here) else { continue };
            let noticed =
                self.local(place, repo).and_then(|local| self.notice_landings_at(place, &local, &local.trunk()?.1));
            if let Err(error) = noticed {
                self.warn(format!("trunk was not searched for tasks that have landed: {error}"));
            }
        }
        Ok(())
    }

    /// Returns the ids of the tasks that it found merged. Call it without holding any task's lock.
    pub(super) fn notice_landings_at(&self, place: &Place, local: &Local, tip: &str) -> Result<Vec<String>> {
        let seen = self.store.trunk_seen(&self.machine, &local.repo.id)?;
        if seen.as_deref() == Some(tip) {
            return Ok(Vec::new());
        }
        let mut tasks = self.store.unfinished_tasks()?;
        tasks.retain(|task| task.repo_id == local.repo.id && could_land(task) && task.base.as_deref() != Some(tip));
        let commits =
            if tasks.is_empty() { Vec::new() } else { local.home.log(tip, seen.as_deref(), MOST_COMMITS, &[])? };
        // A commit with a trailer is that task's work, so only the others may be some task's patch.
        let has_other_work = commits.iter().any(|commit| tasks_in(&commit.message).next().is_none());
        let mut landed = Vec::new();
        for task in &tasks {
            let named = named_since_base(&local.home, task, &commits)?;
            // Where its files are, its patch is known. A base that this clone lacks is newer than any trailer here.
            let is_far = self.is_seated_elsewhere(task)?;
            let lacks_base =
                || task.base.as_ref().is_some_and(|base| local.home.commit_of(base).is_ok_and(|found| found.is_none()));
            let is_unknown =
                if named.is_empty() { is_far || !has_other_work } else { self.is_shared() && lacks_base() };
            if is_unknown {
                continue;
            }
            let lock = self.lock_task(task)?;
            let task = self.reload(task)?;
            // One task whose files cannot be read must not hide the others, nor its own trailer.
            let saved =
                (task.has_files() && !is_far).then(|| self.saved_site_locked(&lock, place, &task).ok()).flatten();
            let found = match (named.as_slice(), saved) {
                ([], Some((site, checkpoint))) => with_patch(&site.checkout, &task, &checkpoint, tip)
                    .unwrap_or(None)
                    .map(|commit| (None, format!("its change is in {}", short(&commit)))),
                ([], None) => None,
                ([only], _) => Some((Some(only.id.as_str()), format!("{} has its trailer", short(&only.id)))),
                ([last, ..], _) => Some((None, format!("{} has its trailer", short(&last.id)))),
            };
            if let Some((commit, detail)) = found {
                self.mark_merged(&task, commit, &detail)?;
                landed.push(task.id);
            }
        }
        self.store.write_lightly(|| self.store.set_trunk_seen(&self.machine, &local.repo.id, tip))?;
        Ok(landed)
    }
}

/// A task started with `--here` may commit to trunk as it goes, so only `task close` ends it.
fn could_land(task: &Task) -> bool {
    task.has_files() && !task.here
}

/// An older trailer belongs to a merge that was undone.
fn named_since_base<'a>(checkout: &Checkout, task: &Task, commits: &'a [LogEntry]) -> Result<Vec<&'a LogEntry>> {
    let mut named = Vec::new();
    for commit in commits.iter().filter(|commit| tasks_in(&commit.message).any(|id| id == task.id)) {
        if !task.base.as_ref().map_or(Ok(false), |base| checkout.is_ancestor(&commit.id, base))? {
            named.push(commit);
        }
    }
    Ok(named)
}

/// The commit by which the task's work reached trunk with no trailer, if it did.
fn with_patch(checkout: &Checkout, task: &Task, checkpoint: &Checkpoint, tip: &str) -> Result<Option<String>> {
    // The agent's own commits were merged as they are, and nothing is left over.
    if task.base.as_ref() != Some(&checkpoint.head)
        && checkout.task_id().is_some()
        && checkout.tree_of(&checkpoint.head)? == checkpoint.tree
        && checkout.is_ancestor(&checkpoint.head, tip)?
        && checkout.has_authored(&checkpoint.head)?
    {
        return Ok(Some(checkpoint.head.clone()));
    }
    commit_holding(checkout, checkpoint, tip)
}

/// A commit up to `tip` to which the checkpoint's change would add nothing.
pub(crate) fn commit_holding(checkout: &Checkout, checkpoint: &Checkpoint, tip: &str) -> Result<Option<String>> {
    let changes = checkout.changes(&checkpoint.base, &checkpoint.tree)?;
    let paths: Vec<String> = changes.iter().take(50).map(|change| change.path().to_owned()).collect();
    if paths.is_empty() {
        return Ok(None);
    }
    let touching = checkout.log(tip, Some(&checkpoint.base), MOST_COMMITS, &paths)?;
    // The oldest too: later commits may have changed the same lines again.
    let half = MOST_TESTED / 2;
    for (_, commit) in touching.iter().enumerate().filter(|(at, _)| *at < half || at + half >= touching.len()) {
        if checkout.merge(&checkpoint.base, &checkpoint.commit, &commit.id)?.clean()
            == Some(checkout.tree_of(&commit.id)?)
        {
            return Ok(Some(commit.id.clone()));
        }
    }
    Ok(None)
}
