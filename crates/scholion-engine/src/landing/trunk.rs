//! Reading and moving trunk: the user's own branch, or the remote's where machines share the store.

use scholion_model::{Error, Result, text};
use scholion_vcs::{Advance, FileLock, Remote};

use crate::Engine;
use crate::config::Local;
use crate::machines::{check_for_secrets, upstream};
use crate::place::Place;
use crate::tasks::LockedTask;
use crate::trunk::{find_trunk, no_trunk};

impl Local {
    /// Its name and its tip.
    pub(crate) fn trunk(&self) -> Result<(String, String)> {
        find_trunk(&self.home, &self.repo)?.ok_or_else(|| no_trunk(&self.home, &self.repo))
    }

    /// A remote's branch is pushed to only by machines that share a store.
    pub(crate) fn can_move_trunk(&self) -> Result<bool> {
        let (name, _) = self.trunk()?;
        Ok(!name.contains('/') || self.home.has_branch(&name)? || self.shared_trunk()?.is_some())
    }

    pub(super) fn require_movable_trunk(&self) -> Result<()> {
        if self.repo.trunk.contains('/') && !self.can_move_trunk()? {
            let hint = "land it on the forge with `av task branch` and `av bundle --pr`; `av init --trunk` chooses a local trunk for later tasks";
            let message = format!("trunk is the remote branch {}, which is never pushed to", self.repo.trunk);
            return Err(Error::wrong_state(message, hint));
        }
        Ok(())
    }

    /// The remote, and trunk's name there.
    fn shared_trunk(&self) -> Result<Option<(Remote<'_>, &str)>> {
        Ok(upstream(&self.home, &self.repo)?.zip(self.repo.upstream_trunk().map(|(_, branch)| branch)))
    }

    /// For a commit that is about to be trunk.
    pub(super) fn check_for_secrets(&self, commit: &str) -> Result<()> {
        self.shared_trunk()?.map_or(Ok(()), |(remote, _)| check_for_secrets(self, &remote, commit, None, &[]))
    }
}

impl Engine {
    /// Its name and its tip, after asking the remote if it is the remote's.
    pub(crate) fn fetch_trunk(&self, local: &Local) -> Result<(String, String)> {
        local.shared_trunk()?.map(|(remote, branch)| remote.fetch_branch(branch, self.agent())).transpose()?;
        local.trunk()
    }

    /// The commit that a new task starts from. Says so if that is not where the user would think.
    pub(crate) fn trunk_to_start_from(&self, place: &Place, local: &Local) -> Result<String> {
        let home = &local.home;
        let shared = local.shared_trunk()?;
        // Work can start while the remote is down.
        if let Some(Err(error)) = shared.as_ref().map(|(remote, branch)| remote.fetch_branch(branch, self.agent())) {
            self.warn(format!("the task starts from trunk as it was last fetched: {error}"));
        }
        let (trunk, tip) = local.trunk()?;
        if let Some((remote, branch)) = &shared {
            let own = home.commit_of(&format!("refs/heads/{branch}"))?;
            if let Some(ahead @ 1..) = own.map(|own| home.count_commits(&own, &tip)).transpose()? {
                let commits = text::counted(ahead, "unpushed commit");
                self.warn(format!("the task starts from {}/{branch}, without the {commits} on {branch}", remote.name));
            }
        } else if let Some(upstream) = home.upstream_of(&trunk)?
            && let behind @ 1.. = home.count_commits(&upstream, &tip)?
        {
            let commits = text::counted(behind, "commit");
            self.warn(format!("the task starts from {trunk}, which is {commits} behind {upstream}; to catch up: `git pull` on {trunk}, then `av sync`"));
        }
        if let Some(own) = place.checkout.as_ref().filter(|own| own.task_id().is_none() && trunk != "HEAD") {
            let branch = own.branch()?;
            let is_trunk =
                |branch: &String| *branch == trunk || trunk.split_once('/').is_some_and(|(_, it)| it == branch);
            let is_at_trunk = match &branch {
                Some(branch) => is_trunk(branch),
                None => own.commit_of("HEAD")?.as_ref() == Some(&tip),
            };
            if !is_at_trunk {
                let here = branch.map_or("your detached HEAD".to_owned(), |branch| format!("your branch {branch}"));
                self.warn(format!("the task starts from {trunk} and lands there, not on {here}; to work on that, use `av task start --here`"));
            }
        }
        Ok(tip)
    }

    /// Returns false, having changed nothing, if someone else moved it from `old` first.
    pub(super) fn move_trunk(
        &self,
        locked: &LockedTask,
        local: &Local,
        name: &str,
        [old, new]: [&str; 2],
        branches: &FileLock,
    ) -> Result<bool> {
        let from = |branch, old| Advance { branch, old: Some(old), new, agent: self.agent() };
        let advance = |branch, old| locked.advance_branch(&local.home, &from(branch, old), branches);
        let Some((remote, branch)) = local.shared_trunk()? else { return advance(name, old) };
        if !locked.push_branch(&remote, &from(branch, old))? {
            return Ok(false);
        }
        // It has landed, whether or not the user's own branch can follow.
        let Some(own) = local.home.commit_of(&format!("refs/heads/{branch}"))? else { return Ok(true) };
        match local.home.is_ancestor(&own, new).and_then(|is_behind| Ok(is_behind && advance(branch, &own)?)) {
            Ok(true) => {}
            Ok(false) => {
                self.warn(format!("your {branch} has commits of its own, and was left as it is; use `git pull`"))
            }
            Err(error) => self.warn(format!("your {branch} was left as it is, since {error}; use `git pull`")),
        }
        Ok(true)
    }
}
