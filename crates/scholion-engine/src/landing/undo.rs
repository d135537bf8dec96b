//! Taking a merged task off trunk again, with a new commit.

use schemars::JsonSchema;
use scholion_model::{Checkpoint, Code, Error, EventKind, Result, Step, Task, short, text};
use scholion_vcs::{Change, FileLock, Head, TaskStore};
use serde::{Deserialize, Serialize};

use super::{TRIES, kept_moving, message};
use crate::config::Local;
use crate::place::Place;
use crate::site::Site;
use crate::{Engine, TaskView};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct UndoReply {
    pub task: TaskView,
    pub trunk: String,
    pub commit: String,
}

impl Engine {
    /// The task is back in review, unapproved, with its change in a workspace on top of the new commit.
    pub fn undo(&self, name: Option<&str>) -> Result<UndoReply> {
        let place = self.place()?;
        self.notice_landings(&place)?;
        let task = self.require_task(&place, name)?;
        let local = self.local(&place, self.repo_of(&task)?)?;
        local.require_movable_trunk()?;
        let branches = self.lock_branches(&local.repo)?;
        let lock = self.lock_task(&task)?;
        let task = self.reload(&task)?;
        task.state_after(Step::Undo)?;
        let last = self.store.last_checkpoint(&task.id)?.filter(|_| !task.here);
        let by_hand = || {
            Error::wrong_state(
                format!("task {} did not land from a workspace", task.slug),
                "revert its commits with `git revert`",
            )
        };
        let last = last.ok_or_else(by_hand)?;
        // It may have landed from another machine.
        self.fetch_trunk(&local)?;
        if task.landed.is_none() {
            self.newest_at_hand(&local.home, &local.repo, &task)?;
        }
        let commit = self.revert(&local, &task, &last, &branches)?;
        drop(branches);
        let task = self.reopen(&lock, &place, &local, &task, &last, &commit)?;
        drop(lock);
        if let Err(error) = self.unread_site(&place, Some(task.clone())) {
            self.warn(format!("its workspace is not back yet: {error}"));
        }
        Ok(UndoReply { task: self.task_view(&task)?, trunk: local.repo.trunk, commit })
    }

    /// Returns the commit on trunk that takes the task's change out.
    fn revert(&self, local: &Local, task: &Task, last: &Checkpoint, branches: &FileLock) -> Result<String> {
        let home = &local.home;
        let (before, after) = match (&task.landed, &task.base) {
            (Some(commit), _) => (format!("{commit}^"), commit.clone()),
            // Its own commits were merged as they are, which moved its base up to them.
            (None, Some(started)) if home.tree_of(&last.base)? == last.tree => (started.clone(), last.base.clone()),
            (None, _) => (last.base.clone(), last.commit.clone()),
        };
        let gone = || {
            Error::not_found(
                format!("git no longer has the change of task {}", task.slug),
                "revert it with `git revert`",
            )
        };
        let (before, after) = (home.commit_of(&before)?.ok_or_else(gone)?, home.commit_of(&after)?.ok_or_else(gone)?);
        for _ in 0..TRIES {
            let (trunk, tip) = self.fetch_trunk(local)?;
            // An undo that was killed may have moved trunk already.
            let since_start = home.log(&tip, task.base.as_deref(), 2000, &[])?;
            if let Some(done) =
                since_start.iter().find(|commit| message::undone_in(&commit.message).any(|id| id == task.id))
            {
                return Ok(done.id.clone());
            }
            let merged = home.merge(&after, &tip, &before)?;
            if !merged.conflicts.is_empty() {
                let message = format!(
                    "later commits on {trunk} build on task {} in {}",
                    task.slug,
                    text::listed(&merged.conflicts, 20)
                );
                return Err(Error::new(
                    Code::Conflict,
                    message,
                    "trunk has not moved; undo those first, or take it out in a new task",
                ));
            }
            if merged.tree == home.tree_of(&tip)? {
                return Err(Error::wrong_state(
                    format!("{trunk} does not hold the change of task {}", task.slug),
                    "there is nothing to undo",
                ));
            }
            let commit = home.commit(&merged.tree, &[&tip], &message::of_undo(task), self.agent())?;
            if self.move_trunk(local, &trunk, [&tip, &commit], branches)? {
                return Ok(commit);
            }
        }
        Err(kept_moving(&local.repo.trunk))
    }

    /// The task's files become trunk as it was just before `commit`, which is its change on top of that commit.
    fn reopen(
        &self,
        lock: &TaskStore,
        place: &Place,
        local: &Local,
        task: &Task,
        last: &Checkpoint,
        commit: &str,
    ) -> Result<Task> {
        let (home, before) = (&local.home, format!("{commit}^"));
        let mut tree = home.tree_of(&before)?;
        let has_copy = self.has_copy(task)?;
        if let Some(workspace) = self.find_workspace(place, &local.repo, task)?.filter(|_| !has_copy) {
            // It was kept, and may hold edits that never landed.
            let status = workspace.status()?;
            let mut site = Site::new(local.repo.clone(), Some(task.clone()), workspace, status);
            let (now, snapshot) = self.save_now(lock, &mut site, "before undo")?;
            tree = home.merge(&last.base, &now.commit, &before)?.tree;
            snapshot.switch_to(&tree, Head::Detaches(commit), self.agent(), lock)?;
        }
        let change =
            Change { parent: commit, tree: &tree, description: &task.title, agent: self.agent(), is_workspace: false };
        let checkpoint = Checkpoint {
            number: self.store.last_checkpoint(&task.id)?.map_or(1, |newest| newest.number + 1),
            commit: lock.record(home, &change)?,
            head: commit.to_owned(),
            base: commit.to_owned(),
            author: self.agent().to_owned(),
            reason: "undo".to_owned(),
            created_at: self.store.now(),
            task_id: task.id.clone(),
            tree,
        };
        let task = self.update_task(task, |task| {
            task.enter(task.state_after(Step::Undo)?, self.store.now());
            (task.base, task.approval, task.landed, task.exported) = (Some(commit.to_owned()), None, None, None);
            self.store.add_checkpoint(&checkpoint)?;
            self.log_event(task, EventKind::Undone, &format!("{} on {}", short(commit), local.repo.trunk))
        })?;
        self.push_or_warn(&local.repo, &task, &checkpoint);
        Ok(task)
    }
}
