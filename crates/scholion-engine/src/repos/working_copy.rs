//! The files that an operation works on: a task's workspace, or a plain checkout.

use std::cell::OnceCell;

use scholion_model::record::JJ_CHANGE;
use scholion_model::{Repo, Result, Task};
use scholion_vcs::{Checkout, JjChange, Status};

use crate::repos::trunk::{no_commit, trunk_tip};

pub(crate) struct WorkingCopy {
    pub(crate) repo: Repo,
    pub(crate) task: Option<Task>,
    pub(crate) checkout: Checkout,
    pub(crate) status: Status,
    /// Its workspace was missing, and has just been made again.
    pub(crate) was_remade: bool,
    /// In the user's own jj repo, these are the current change and those under it that trunk lacks.
    pub(crate) jj_changes: Vec<JjChange>,
    /// Its status has only the commit and the branch.
    pub(crate) has_only_head: bool,
    base: OnceCell<Option<String>>,
}

impl WorkingCopy {
    pub(crate) fn new(repo: Repo, task: Option<Task>, checkout: Checkout, status: Status) -> Self {
        Self {
            repo,
            task,
            checkout,
            status,
            was_remade: false,
            jj_changes: Vec::new(),
            has_only_head: false,
            base: OnceCell::new(),
        }
    }

    /// Reads the state of the files again.
    pub(crate) fn refresh(&mut self) -> Result<()> {
        self.status =
            if self.checkout.task_id().is_some() { self.checkout.refresh_status()? } else { self.checkout.status()? };
        self.has_only_head = false;
        self.base.take();
        self.follow_jj()
    }

    /// Like [`Self::refresh`], but on a plain branch it does not ask git what has changed, which takes longest.
    pub(crate) fn read_head(&mut self) -> Result<()> {
        let is_plain = self.task.is_none() && !self.checkout.is_colocated_with_jj();
        let branch = self.checkout.branch_hint().filter(|_| is_plain);
        let head = branch.as_ref().and_then(|name| self.checkout.commit_of(&format!("refs/heads/{name}")).ok()?);
        if head.is_none() {
            return self.refresh();
        }
        (self.status.head, self.status.branch, self.has_only_head) = (head, branch, true);
        Ok(())
    }

    /// jj keeps git's `HEAD` detached, so the nearest bookmark or the current change stands for the branch.
    fn follow_jj(&mut self) -> Result<()> {
        let is_colocated = self.task.is_none() && self.checkout.is_colocated_with_jj();
        let Some(head) = self.status.head.as_ref().filter(|_| is_colocated) else { return Ok(()) };
        let trunk = trunk_tip(&self.checkout, &self.repo)?;
        let Some(changes) = trunk.and_then(|trunk| self.checkout.jj_changes(head, &trunk)) else { return Ok(()) };
        // Until jj's first new change, git is still on its branch. That may be the tool that the user prefers.
        if self.status.branch.is_some() && changes.first().is_none_or(|current| current.subject.is_empty()) {
            return Ok(());
        }
        self.jj_changes = changes;
        let is_blank = self.jj_changes.len() <= 1
            && self.status.changed.is_empty()
            && self.jj_changes.iter().all(|it| it.subject.is_empty());
        self.status.branch = match self.jj_changes.iter().find_map(|change| change.bookmark.clone()) {
            None if is_blank => Some(self.repo.trunk.trim_start_matches("origin/").to_owned()),
            None => self.jj_change().map(|change| format!("{JJ_CHANGE}{}", change.id)),
            bookmark => bookmark,
        };
        Ok(())
    }

    /// Returns the change that the user is at work on. One with no description is often only room for edits to the one
    /// under it.
    pub(crate) fn jj_change(&self) -> Option<&JjChange> {
        self.jj_changes.iter().find(|change| !change.subject.is_empty()).or(self.jj_changes.last())
    }

    /// Returns every name that a record of this line of work may have for its branch.
    pub(crate) fn branch_names(&self) -> Vec<String> {
        let changes = self.jj_changes.iter().map(|change| format!("{JJ_CHANGE}{}", change.id));
        self.status
            .branch
            .iter()
            .cloned()
            .chain(changes.filter(|name| Some(name) != self.status.branch.as_ref()))
            .collect()
    }

    /// Returns the task, unless it is finished and these are therefore no longer its files.
    pub(crate) fn live_task(&self) -> Option<&Task> {
        self.task.as_ref().filter(|task| !task.state.is_finished())
    }

    pub(crate) fn is_on_trunk(&self) -> bool {
        let trunk = &self.repo.trunk;
        let is_trunk = |branch: &String| branch == trunk || trunk.split_once('/') == Some(("origin", branch));
        self.task.is_none() && (trunk == "HEAD" || self.status.branch.as_ref().is_some_and(is_trunk))
    }

    pub(crate) fn head(&self) -> Result<&str> {
        self.status.head.as_deref().ok_or_else(|| no_commit(&self.repo))
    }

    /// Returns the commit that this work started from, or `None` before the repo's first commit.
    pub(crate) fn base(&self) -> Result<Option<&str>> {
        if self.base.get().is_none() {
            let _ = self.base.set(self.find_base()?);
        }
        Ok(self.base.get().and_then(Option::as_deref))
    }

    fn find_base(&self) -> Result<Option<String>> {
        let Some(head) = &self.status.head else { return Ok(None) };
        let started = self.live_task().and_then(|task| task.base.clone());
        if self.is_on_trunk() || started.as_ref() == Some(head) {
            return Ok(Some(head.clone()));
        }
        if self.live_task().is_some_and(|task| task.here) && started.is_some() {
            return Ok(started);
        }
        // Asked of git each time, because an agent may rebase or merge trunk by itself.
        let forked = trunk_tip(&self.checkout, &self.repo)?.map(|trunk| self.checkout.merge_base(head, &trunk));
        let Some(forked) = forked.transpose()?.flatten() else { return Ok(started.or_else(|| Some(head.clone()))) };
        // If trunk was rewritten, what it dropped is not this task's work.
        let mut base = forked;
        for later in started.into_iter().chain(self.rebased_onto(head)?).chain(self.taken_from_parent(head)?) {
            if base != later && self.checkout.is_ancestor(&base, &later)? && self.checkout.is_ancestor(&later, head)? {
                base = later;
            }
        }
        Ok(Some(base))
    }

    /// Returns the commits of a stacked task's parent that the agent has merged or rebased onto with git.
    fn taken_from_parent(&self, head: &str) -> Result<Vec<String>> {
        let Some(parent) = self.live_task().and_then(|task| task.parent.as_ref()) else { return Ok(Vec::new()) };
        let (checkout, mut commits) = (&self.checkout, Vec::new());
        let branches = checkout.branches_of(parent)?;
        for (name, _) in &branches {
            commits.extend(checkout.fork_point(&format!("refs/heads/{name}"), head)?);
        }
        // A branch's log goes with it when its task lands.
        if branches.is_empty() {
            for pull in checkout.pulls_to("HEAD")? {
                if let Some(name) = pull.branch.filter(|name| name.starts_with("task/") || name.starts_with("task-"))
                    && !checkout.has_branch(&name)?
                {
                    commits.push(pull.commit);
                }
            }
        }
        let authored = checkout.authored_commits()?;
        commits.retain(|commit| !authored.contains(commit));
        Ok(commits)
    }

    /// Returns the newest commit that was once trunk's tip and that the task builds on, unless the task made it.
    fn rebased_onto(&self, head: &str) -> Result<Option<String>> {
        if self.live_task().is_none() {
            return Ok(None);
        }
        let Some(commit) = self.checkout.fork_point(&format!("refs/heads/{}", self.repo.trunk), head)? else {
            return Ok(None);
        };
        Ok((!self.checkout.authored_commits()?.contains(&commit)).then_some(commit))
    }

    /// Returns the changed paths that can be named as text.
    pub(crate) fn dirty_paths(&self) -> impl Iterator<Item = &str> {
        self.status.changed.iter().filter_map(|path| path.to_str())
    }
}
