//! A task's checkpoints on their way through the git remote.

use scholion_model::{Checkpoint, Code, Error, EventKind, Repo, Result, Task, short};
use scholion_store::Seat;
use scholion_vcs::{Checkout, Head, LeftOut, TaskStore, task_ref};

use super::{check_for_secrets, upstream};
use crate::config::Local;
use crate::site::Site;
use crate::tasks::{LockedTask, snapshot};
use crate::{Engine, Route};

impl Engine {
    /// `may_push` is asked once the remote's ref is known, so that a machine which lost the task cannot overwrite it.
    pub(crate) fn push_checkpoint(
        &self,
        repo: &Repo,
        checkpoint: &Checkpoint,
        left_out: &[LeftOut],
        may_push: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if repo.upstream.is_none() {
            return Ok(());
        }
        let local = self.local_of(&self.place()?, &self.task_with_id(&checkpoint.task_id)?)?;
        let Some(remote) = upstream(&local.home, repo)? else {
            let name = repo.upstream.as_deref().unwrap_or("");
            self.warn(format!(
                "the repo has no remote named {name}, so no other machine can take this work; see AV_REMOTE"
            ));
            return Ok(());
        };
        let (id, name) = (&checkpoint.task_id, task_ref(&checkpoint.task_id));
        check_for_secrets(&local, &remote, &checkpoint.commit, self.store.seat(id)?.pushed.as_deref(), left_out)?;
        let old = remote.tip(&name)?;
        may_push()?;
        if old.as_ref() != Some(&checkpoint.commit) {
            remote.replace(&name, old.as_deref(), Some(&checkpoint.commit))?;
        }
        let pushed = Some(checkpoint.commit.clone());
        self.store.write(|| self.store.save_seat(id, &Seat { pushed, ..self.store.seat(id)? }))
    }

    /// For a step that has already happened.
    pub(crate) fn push_or_warn(&self, repo: &Repo, task: &Task, checkpoint: &Checkpoint) {
        if let Err(error) = self.push_checkpoint(repo, checkpoint, &[], || self.require_last(task, checkpoint)) {
            self.warn(format!("other machines cannot see these files until the next `av submit`: {error}"));
        }
    }

    /// The newest checkpoint that this clone has or can fetch. A later one may be on another machine alone.
    pub(crate) fn newest_at_hand(&self, checkout: &Checkout, repo: &Repo, task: &Task) -> Result<Option<Checkpoint>> {
        let last = self.store.last_checkpoint(&task.id)?;
        let has = |commit: &str| checkout.commit_of(commit).map(|found| found.is_some());
        let Some(missing) = last.as_ref().filter(|_| self.is_shared()) else { return Ok(last) };
        if has(&missing.commit)? {
            return Ok(last);
        }
        let pushed = self.store.seat(&task.id)?.pushed;
        let was_handed_on = self
            .store
            .events_of(&task.id)?
            .iter()
            .any(|event| matches!(event.kind, EventKind::HandedOff | EventKind::Submitted));
        if pushed.as_deref().map_or(Ok(was_handed_on), |pushed| has(pushed).map(|has| !has))? {
            let fetched =
                upstream(checkout, repo)?.map(|remote| remote.fetch(&task_ref(&task.id))).transpose()?.flatten();
            if fetched.is_none() {
                // Going on without what was handed on would lose it, so the caller must find it missing.
                return Ok(last);
            }
        }
        let mut all = self.store.checkpoints(&task.id)?;
        let commits: Vec<String> = all.iter().map(|saved| saved.commit.clone()).collect();
        let present = checkout.entries(&commits)?;
        all.retain(|saved| present.iter().any(|commit| commit.id == saved.commit));
        let newest = all.pop();
        if newest.as_ref().map_or(holds_work(missing, checkout), |newest| newest.tree != missing.tree) {
            let instead =
                newest.as_ref().map_or("its start".to_owned(), |newest| format!("checkpoint {}", newest.number));
            self.warn(format!(
                "checkpoint {} of {} was never pushed from {}'s machine, so the files here are as of {instead}",
                missing.number, task.slug, missing.author
            ));
        }
        Ok(newest)
    }

    /// Brings a workspace that is behind up to date. A hook leaves that to the next command.
    pub(crate) fn catch_up(&self, repo: &Repo, task: &Task, workspace: &Checkout) -> Result<()> {
        if self.is_read_only || matches!(self.caller.route, Route::Hook { .. }) || !self.is_behind(task)? {
            return Ok(());
        }
        self.catch_up_locked(&self.lock_checkpoints(task)?, repo, task, workspace)
    }

    pub(crate) fn catch_up_locked(
        &self,
        lock: &TaskStore,
        repo: &Repo,
        task: &Task,
        workspace: &Checkout,
    ) -> Result<()> {
        if task.here || !self.is_behind(task)? {
            return Ok(());
        }
        let (here, newest) = (self.checkpoint_here(task)?, self.newest_at_hand(workspace, repo, task)?);
        if let Some(newest) =
            newest.as_ref().filter(|newest| here.as_ref().is_none_or(|here| here.number < newest.number))
        {
            require_commit(workspace, task, newest)?;
            let locked = LockedTask::holding(lock, task.clone(), Some(workspace.clone()))?;
            let mut site = Site::new(repo.clone(), Some(task.clone()), workspace.clone(), workspace.status()?);
            let (before, head) = (snapshot(self, &site)?, site.status.head.clone().unwrap_or(newest.head.clone()));
            let is_known = |saved: &Checkpoint| saved.tree == before.tree;
            let is_untouched =
                here.is_none() && site.status.changed.is_empty() && !workspace.authored_commits()?.contains(&head);
            if !is_untouched && !here.iter().chain([newest]).any(is_known) {
                let commit = workspace.commit_as(&before.tree, &[&head], &task.title, self.agent())?;
                let name = workspace.set_aside(&commit, self.agent())?;
                self.warn(format!("task {} has moved on elsewhere; the edits that were in its workspace here are kept: git show {name}", task.slug));
            }
            locked.switch_files(self, &mut site, &before, &newest.tree, Head::Detaches(&newest.head))?;
        }
        self.note_arrival(task, workspace, newest.or(here).as_ref())
    }

    /// Notes that the workspace now has the files of `checkpoint`. At the task's seat, that is where it goes on from.
    pub(crate) fn note_arrival(
        &self,
        task: &Task,
        workspace: &Checkout,
        checkpoint: Option<&Checkpoint>,
    ) -> Result<()> {
        if !self.is_shared() {
            return Ok(());
        }
        let number = match self.is_seated_elsewhere(task)? {
            true => checkpoint.map(|saved| saved.number),
            false => self.store.last_checkpoint(&task.id)?.map(|last| last.number),
        };
        self.remember_workspace(task, workspace, None, Some(number.unwrap_or(0)))
    }

    /// Takes a finished task's ref off the remote.
    pub(crate) fn delete_pushed(&self, local: &Local, task: &Task) -> Result<()> {
        let seat = self.store.seat(&task.id)?;
        let Some(remote) = seat.pushed.as_ref().map_or(Ok(None), |_| upstream(&local.home, &local.repo))? else {
            return Ok(());
        };
        let name = task_ref(&task.id);
        remote.tip(&name)?.map_or(Ok(()), |tip| remote.replace(&name, Some(&tip), None))?;
        self.store.write(|| self.store.save_seat(&task.id, &Seat { pushed: None, ..seat }))
    }
}

/// Whether the checkpoint holds more than the commit that it started from, as far as this clone can tell.
fn holds_work(checkpoint: &Checkpoint, checkout: &Checkout) -> bool {
    checkout.tree_of(&checkpoint.base).ok().as_ref() != Some(&checkpoint.tree)
}

pub(crate) fn require_commit(checkout: &Checkout, task: &Task, checkpoint: &Checkpoint) -> Result<()> {
    if checkout.commit_of(&checkpoint.commit)?.is_some() {
        return Ok(());
    }
    let message = format!("the last checkpoint of {} ({}) is not in this clone", task.slug, short(&checkpoint.commit));
    let hint = "fetch it from the clone that has it: git fetch PATH 'refs/scholion/*:refs/scholion/*'";
    Err(Error::new(Code::NotFound, message, hint))
}
