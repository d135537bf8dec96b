//! Landing an approved task as one commit on trunk.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use scholion_model::{
    Checkpoint, Code, Conflicts, Error, EventKind, Landing, Result, Step, Task, TaskState, short, text,
};
use scholion_vcs::FileLock;
use serde::{Deserialize, Serialize};

use super::{TRIES, check_change, check_nothing_dropped, kept_moving, message, upstream_commits_in};
use crate::config::Local;
use crate::place::Place;
use crate::process::{Run, last_lines};
use crate::review::Source;
use crate::site::Site;
use crate::tasks::{LockedTask, in_scratch_worktree, tidy};
use crate::{Engine, TaskView};

pub(super) const ALREADY_HELD: &str = "trunk already held its change";

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct MergeReply {
    pub task: TaskView,
    pub trunk: String,
    /// `None` if trunk turned out to hold the change already.
    pub commit: Option<String>,
    /// Where to go, if the caller's own folder was the workspace that is now removed.
    pub go_to: Option<String>,
}

impl Engine {
    /// Trunk moves before the store says `merged`. If this is killed in between, the trailer on trunk tells.
    pub fn merge(&self, name: Option<&str>) -> Result<MergeReply> {
        let place = self.place()?;
        let task = self.require_task(&place, name)?;
        let local = self.local_of(&place, &task)?;
        let was_merged = task.state == TaskState::Merged;
        if !was_merged {
            self.check_mergeable(&local, &task)?;
            // Saved before the wait, so that the lock is held for as little as can be.
            self.saved_site(&place, &task)?;
            let branches = self.lock_branches(&local.repo)?;
            self.land(&place, &local, &task, &branches)?;
        }
        let task = self.reload(&task)?;
        let had_workspace = self.store.workspace(&self.machine, &task.id)?.is_some();
        self.warn_of_unlanded_work(&place, &task);
        match LockedTask::acquire(self, &place, &task) {
            Ok(locked) => tidy(self, &place, &locked),
            Err(error) => self.warn(format!("the workspace was not removed: {error}")),
        }
        let view = self.task_view(&task)?;
        // Merging again only finishes a clean-up that was cut short.
        if was_merged && (!had_workspace || view.workspace.is_some()) {
            task.state_after(Step::Merge)?;
        }
        Ok(MergeReply {
            task: view,
            trunk: local.repo.trunk.clone(),
            commit: task.landed,
            go_to: self.way_out(&local.home),
        })
    }

    fn check_mergeable(&self, local: &Local, task: &Task) -> Result<()> {
        task.state_after(Step::Merge)?;
        if task.here {
            let hint = format!("commit it with git, then: av task close {}", task.slug);
            return Err(Error::wrong_state(
                format!("task {} works in a checkout of yours, and lands through git", task.slug),
                hint,
            ));
        }
        local.require_movable_trunk()?;
        local.config.check.iter().try_for_each(|check| self.require_trust(&local.repo, "check", check))
    }

    /// Each round looks at everything afresh, since people go on committing and a check may take minutes.
    fn land(&self, place: &Place, local: &Local, task: &Task, branches: &FileLock) -> Result<()> {
        let mut checked_tree = None;
        for _ in 0..TRIES {
            let (trunk, tip) = self.fetch_trunk(local)?;
            if self.notice_landings_at(place, local, &tip)?.contains(&task.id) {
                return match self.describe_unlanded_work(place, &self.reload(task)?) {
                    Some(message) => Err(Error::wrong_state(message, "carry the rest on in a new task")),
                    None => Ok(()),
                };
            }
            let locked = LockedTask::acquire(self, place, task)?;
            locked.task.state_after(Step::Merge)?;
            let (site, checkpoint) = self.saved_site_locked(&locked.store, place, task)?;
            let task = self.reload(task)?;
            locked.require_settled(&site)?;
            self.require_approval(&task, &checkpoint).and_then(|()| self.require_last(&task, &checkpoint))?;
            upstream_commits_in(local, &checkpoint)?.map_or(Ok(()), Err)?;
            if let Err(refusal) = self.check_files(local, &locked, &site, &checkpoint, &tip) {
                self.return_to_owner(&task)?;
                return Err(refusal);
            }
            let merged = local.home.merge(&checkpoint.base, &tip, &checkpoint.commit)?;
            let landing = |commit: &str, before: Option<&str>| Landing {
                tree: checkpoint.tree.clone(),
                commit: commit.to_owned(),
                before: before.map(str::to_owned),
            };
            if !merged.conflicts.is_empty() {
                return Err(self.send_back_conflicted(&task, Conflicts::new(merged.conflicts, &checkpoint.base, &tip))?);
            }
            self.name_overruled_files(local, &checkpoint, &tip, &merged.tree)?;
            if merged.tree == local.home.tree_of(&tip)? {
                return self.mark_merged(&task, None, Some(landing(&tip, None)), ALREADY_HELD);
            }
            let commit = local.home.commit(&merged.tree, &[&tip], &message::of_task(&task), self.agent())?;
            if let Some(command) = local.config.check.as_ref().filter(|_| checked_tree.as_ref() != Some(&merged.tree)) {
                drop(locked);
                self.run_merge_check(local, &task, &checkpoint, &commit, command, branches)?;
                checked_tree = Some(merged.tree);
            } else if local
                .check_for_secrets(&commit)
                .and_then(|()| self.move_trunk(&locked, local, &trunk, [&tip, &commit], branches))?
            {
                return self.store.write(|| {
                    // Git and the database share no transaction, and the push may have taken minutes.
                    let now = self.reload(&task)?;
                    if now.state != TaskState::Merged && (now.state != task.state || now.approval.is_none()) {
                        self.warn(format!(
                            "task {0} was changed on another machine while it landed; see `av task show {0}`, and `av undo {0}` if need be",
                            task.slug
                        ));
                    }
                    self.store.set_trunk_seen(&self.machine, &local.repo.id, &trunk, &commit)?;
                    self.mark_merged(&task, Some(&commit), Some(landing(&commit, Some(&tip))), &format!("{} on {trunk}", short(&commit)))
                });
            }
        }
        Err(kept_moving(&local.repo.trunk))
    }

    fn check_files(&self, local: &Local, locked: &LockedTask, site: &Site, last: &Checkpoint, tip: &str) -> Result<()> {
        let number = self.submitted_checkpoint(&locked.task)?.filter(|number| *number != last.number);
        if number.is_some()
            && locked.workspace.as_ref() == Some(&site.checkout)
            && let Some(submitted) = self.store.checkpoints(&last.task_id)?.iter().find(|it| Some(it.number) == number)
        {
            check_nothing_dropped(self, site, submitted)?;
        }
        check_change(self, local, locked.workspace.as_ref(), last, Some(tip))
    }

    /// A merge driver may take trunk's side of a file without a conflict.
    fn name_overruled_files(&self, local: &Local, checkpoint: &Checkpoint, tip: &str, merged: &str) -> Result<()> {
        if checkpoint.base == tip {
            return Ok(());
        }
        let paths = |from: &str, to: &str| -> Result<BTreeSet<String>> {
            Ok(local.home.tree_changes(from, to)?.iter().map(|change| change.path.display().to_string()).collect())
        };
        let (differing, landing) = (paths(tip, &checkpoint.tree)?, paths(tip, merged)?);
        let mut overruled = Vec::new();
        for path in paths(&checkpoint.base, &checkpoint.tree)? {
            if differing.contains(&path) && !landing.contains(&path) && local.home.has_file(tip, &path)? {
                overruled.push(path);
            }
        }
        if !overruled.is_empty() {
            let files = text::listed(&overruled, 8);
            self.warn(format!("the merge keeps trunk's version of {files}, as `git merge` would"));
        }
        Ok(())
    }

    fn require_approval(&self, task: &Task, checkpoint: &Checkpoint) -> Result<()> {
        if task
            .approval
            .as_ref()
            .is_some_and(|approval| (&approval.base, &approval.tree) == (&checkpoint.base, &checkpoint.tree))
        {
            return Ok(());
        }
        let events = self.store.events_of(&task.id)?;
        let last = events.iter().rfind(|event| {
            matches!(event.kind, EventKind::ApprovalVoid | EventKind::ChangesRequested | EventKind::Undone)
        });
        let fault = if last.is_some_and(|last| last.kind == EventKind::ApprovalVoid) {
            "was edited after its approval"
        } else {
            "is not approved"
        };
        let hint =
            format!("another agent or a person must run `av bundle {0}`, then `av review {0} --approve`", task.slug);
        Err(Error::new(Code::NotApproved, format!("task {} {fault}", task.slug), hint))
    }

    /// Stores the new state, and returns the refusal that tells of it.
    fn send_back_conflicted(&self, task: &Task, conflicts: Conflicts) -> Result<Error> {
        let files = text::listed(&conflicts.paths, 20);
        self.update_task(task, |task| {
            task.state_after(Step::Merge)?;
            task.enter(TaskState::Conflicted, self.store.now());
            task.conflicts = Some(conflicts);
            self.log_event(task, EventKind::Conflicted, &files)
        })?;
        let (slug, owner) = (&task.slug, task.owner.as_deref().unwrap_or("its owner"));
        let hint =
            format!("trunk has not moved; {owner} must run `av sync --task {slug}`, resolve the conflicts and submit");
        Ok(Error::new(Code::Conflict, format!("task {slug} conflicts with trunk in {files}"), hint))
    }

    /// Runs the config's check in a worktree of its own, at the commit that trunk would move to.
    fn run_merge_check(
        &self,
        local: &Local,
        task: &Task,
        checkpoint: &Checkpoint,
        commit: &str,
        command: &str,
        branches: &FileLock,
    ) -> Result<()> {
        let run = in_scratch_worktree(self, local, commit, branches, |worktree| {
            self.provision(local, worktree);
            Run::in_shell(command, &worktree.root)
        })?;
        let check = self.store_check(task, checkpoint, command, run, Source::MergedTree)?;
        if check.passed() {
            return Ok(());
        }
        self.return_to_owner(task)?;
        let message = format!(
            "on the merged tree, `{}` {}: {}",
            text::one_line(command),
            check.outcome(),
            last_lines(&check.output)
        );
        Err(Error::new(
            Code::CheckFailed,
            message,
            "trunk has not moved; the task's owner must `av sync`, fix it and submit again",
        ))
    }

    /// The task stays in review, and `next` offers it to its owner in place of a merge.
    fn return_to_owner(&self, task: &Task) -> Result<()> {
        let mark = |task: &mut Task| {
            task.is_returned |= task.state == TaskState::InReview;
            Ok(())
        };
        self.update_task(task, mark).map(drop)
    }

    /// Does nothing to a task that has ended meanwhile, unless another machine gave it up just as `commit` landed.
    pub(super) fn mark_merged(
        &self,
        task: &Task,
        commit: Option<&str>,
        landing: Option<Landing>,
        detail: &str,
    ) -> Result<()> {
        let mark = |task: &mut Task| {
            if task.state == TaskState::Merged || (task.state.is_finished() && !(self.is_shared() && commit.is_some()))
            {
                return Ok(());
            }
            task.enter(TaskState::Merged, self.store.now());
            (task.landed, task.landing) = (commit.map(str::to_owned), landing);
            self.log_event(task, EventKind::Merged, detail)
        };
        self.update_task(task, mark).map(drop)
    }
}
