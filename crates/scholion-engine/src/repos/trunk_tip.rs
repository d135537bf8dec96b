//! Where trunk is now: on the user's own branch, or on the remote's where machines share the store.

use scholion_model::{Error, Result, text};
use scholion_vcs::Remote;

use crate::context::Context;
use crate::repos::config::LocalRepo;
use crate::repos::location::Location;
use crate::repos::secret_scan::check_for_secrets;
use crate::repos::trunk::{find_trunk, no_trunk};
use crate::repos::upstream::upstream;

impl LocalRepo {
    /// Returns its name and its tip.
    pub(crate) fn trunk(&self) -> Result<(String, String)> {
        find_trunk(&self.home, &self.repo)?.ok_or_else(|| no_trunk(&self.home, &self.repo))
    }

    /// A remote's branch is pushed to only by machines that share a store.
    pub(crate) fn can_move_trunk(&self) -> Result<bool> {
        let (name, _) = self.trunk()?;
        Ok(!name.contains('/') || self.home.has_branch(&name)? || self.shared_trunk()?.is_some())
    }

    pub(crate) fn require_movable_trunk(&self) -> Result<()> {
        if self.repo.trunk.contains('/') && !self.can_move_trunk()? {
            let hint = "land it on the forge with `av task branch` and `av bundle --pr`; `av init --trunk` chooses a local trunk for later tasks";
            let message = format!("trunk is the remote branch {}, which is never pushed to", self.repo.trunk);
            return Err(Error::wrong_state(message, hint));
        }
        Ok(())
    }

    /// Returns the remote, and trunk's name there.
    pub(crate) fn shared_trunk(&self) -> Result<Option<(Remote<'_>, &str)>> {
        Ok(upstream(&self.home, &self.repo)?.zip(self.repo.upstream_trunk().map(|(_, branch)| branch)))
    }

    /// Checks a commit that is about to be trunk.
    pub(crate) fn check_for_secrets(&self, commit: &str) -> Result<()> {
        self.shared_trunk()?.map_or(Ok(()), |(remote, _)| check_for_secrets(self, &remote, commit, None, &[]))
    }
}

/// Returns its name and its tip, after asking the remote if it is the remote's.
pub(crate) fn fetch_trunk(cx: &Context, local: &LocalRepo) -> Result<(String, String)> {
    local.shared_trunk()?.map(|(remote, branch)| remote.fetch_branch(branch, cx.agent())).transpose()?;
    local.trunk()
}

/// Returns the commit that a new task starts from. Says so if that is not where the user would think.
pub(crate) fn trunk_to_start_from(cx: &Context, location: &Location, local: &LocalRepo) -> Result<String> {
    let home = &local.home;
    let shared = local.shared_trunk()?;
    // Work can start while the remote is down.
    if let Some(Err(error)) = shared.as_ref().map(|(remote, branch)| remote.fetch_branch(branch, cx.agent())) {
        cx.warn(format!("the task starts from trunk as it was last fetched: {error}"));
    }
    let (trunk, tip) = local.trunk()?;
    if let Some((remote, branch)) = &shared {
        let own = home.commit_of(&format!("refs/heads/{branch}"))?;
        if let Some(ahead @ 1..) = own.map(|own| home.count_commits(&own, &tip)).transpose()? {
            let commits = text::counted(ahead, "unpushed commit");
            cx.warn(format!("the task starts from {}/{branch}, without the {commits} on {branch}", remote.name));
        }
    } else if let Some(upstream) = home.upstream_of(&trunk)?
        && let behind @ 1.. = home.count_commits(&upstream, &tip)?
    {
        let commits = text::counted(behind, "commit");
        cx.warn(format!("the task starts from {trunk}, which is {commits} behind {upstream}; to catch up: `git pull` on {trunk}, then `av sync`"));
    }
    if let Some(own) = location.checkout.as_ref().filter(|own| own.task_id().is_none() && trunk != "HEAD") {
        let branch = own.branch()?;
        let is_trunk = |branch: &String| *branch == trunk || trunk.split_once('/').is_some_and(|(_, it)| it == branch);
        let is_at_trunk = match &branch {
            Some(branch) => is_trunk(branch),
            None => own.commit_of("HEAD")?.as_ref() == Some(&tip),
        };
        if !is_at_trunk {
            let unnamed = if own.is_colocated_with_jj() { "your jj change" } else { "your detached HEAD" };
            let here = branch.map_or(unnamed.to_owned(), |branch| format!("your branch {branch}"));
            cx.warn(format!("the task starts from {trunk} and lands there, not on {here}; to work on that, use `av task start --here`"));
        }
    }
    Ok(tip)
}
