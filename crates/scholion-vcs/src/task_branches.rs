//! The branch that a workspace is on, and the copies of a branch on remotes.

use std::fs;

use scholion_model::Result;

use crate::git::{entries, lossy};
use crate::{Checkout, FileLock};

/// This setting of a branch holds its task's id. Git renames and deletes it along with the branch.
const TASK_KEY: &str = "scholion-task";

/// A branch of a remote that a local one has been pushed to.
#[derive(Debug, Clone)]
pub struct RemoteBranch {
    pub remote: String,
    pub name: String,
    /// This is its tip as last fetched. It is `None` if the branch has been deleted there, or is never fetched.
    pub tip: Option<String>,
    /// The local branch is set to follow it, as after `git push -u`.
    pub is_upstream: bool,
}

impl Checkout {
    /// Returns each branch that was made for a workspace, with its task's id.
    pub fn task_branches(&self) -> Result<Vec<(String, String)>> {
        if fs::read_to_string(self.common_dir.join("config")).is_ok_and(|config| !config.contains(TASK_KEY)) {
            return Ok(Vec::new());
        }
        let git = self.git("config --local -z --get-regexp").arg(format!(r"^branch\..*\.{TASK_KEY}$"));
        let row = |entry: String| {
            let (key, id) = entry.split_once('\n')?;
            Some((key.strip_prefix("branch.")?.rsplit_once('.')?.0.to_owned(), id.to_owned()))
        };
        Ok(entries(&git.output()?.stdout).map(lossy).filter_map(row).collect())
    }

    /// Returns the name and the tip of each branch that was made for this task's workspace.
    pub fn branches_of(&self, task_id: &str) -> Result<Vec<(String, String)>> {
        let mut found = Vec::new();
        for (name, _) in self.task_branches()?.into_iter().filter(|(_, id)| id == task_id) {
            found.extend(self.commit_of(&format!("refs/heads/{name}"))?.map(|tip| (name, tip)));
        }
        Ok(found)
    }

    /// Returns the full name and the tip of every local and remote branch.
    pub fn all_branches(&self) -> Result<Vec<(String, String)>> {
        let words = "for-each-ref --format=%(if)%(symref)%(then)%(else)%(refname)%09%(objectname)%(end)";
        let listed = self.git(words).args(["refs/heads", "refs/remotes"]).line()?;
        Ok(listed
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .map(|(name, tip)| (name.into(), tip.into()))
            .collect())
    }

    /// Makes a branch for the task at `HEAD`. It fails if there is one of that name.
    pub fn make_task_branch(&self, name: &str, task_id: &str, agent: &str) -> Result<()> {
        // The mark comes first, so that a kill never leaves a branch that nothing would clear away.
        self.git("config --local").args([&format!("branch.{name}.{TASK_KEY}"), task_id]).run()?;
        let git = self.git("update-ref --create-reflog -m").arg("branch: Created from HEAD");
        let made = git.args([&format!("refs/heads/{name}"), "HEAD", ""]).acting_as(agent).without_hooks().run();
        made.inspect_err(|_| _ = self.unmark_branch(name))
    }

    /// Puts a detached `HEAD` on a branch that is at the same commit.
    pub fn attach_head(&self, name: &str) -> Result<()> {
        self.git("symbolic-ref HEAD").arg(format!("refs/heads/{name}")).without_hooks().run()
    }

    /// Deletes a branch with its settings, unless it has moved from `tip`.
    pub fn delete_branch(&self, name: &str, tip: &str, lock: &FileLock) -> Result<()> {
        self.git("update-ref -d").args([&format!("refs/heads/{name}"), tip]).outliving_us(lock).run()?;
        self.git("config --local --remove-section").arg(format!("branch.{name}")).output().map(drop)
    }

    /// Makes it an ordinary branch of the user's.
    pub(crate) fn unmark_branch(&self, name: &str) -> Result<()> {
        self.git("config --local --unset-all").arg(format!("branch.{name}.{TASK_KEY}")).output().map(drop)
    }

    /// Returns the remote branch that a local one follows, and those of its name on any remote.
    pub fn remote_branches(&self, name: &str) -> Result<Vec<RemoteBranch>> {
        let setting = |key: &str| self.git("config --get").arg(format!("branch.{name}.{key}")).optional();
        let mut found = Vec::new();
        if let Some(remote) = setting("remote")?.filter(|remote| remote != ".")
            && let Some(name) = setting("merge")?.and_then(|it| Some(it.strip_prefix("refs/heads/")?.to_owned()))
        {
            let tip = self.commit_of(&format!("refs/remotes/{remote}/{name}"))?;
            found.push(RemoteBranch { remote, name, tip, is_upstream: true });
        }
        let git = self.git("for-each-ref --format=%(objectname)/%(refname:lstrip=2)");
        for line in git.arg(format!("refs/remotes/*/{name}")).line()?.lines() {
            let [tip, remote, name] = line.splitn(3, '/').collect::<Vec<_>>()[..] else { continue };
            if found.iter().all(|known| (&*known.remote, &*known.name) != (remote, name)) {
                found.push(RemoteBranch {
                    remote: remote.into(),
                    name: name.into(),
                    tip: Some(tip.into()),
                    is_upstream: false,
                });
            }
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Scratch;

    #[test]
    fn a_branch_stays_its_tasks_through_a_rename_and_not_through_a_deletion() {
        let repo = Scratch::with(&[]);
        let names = || repo.checkout.branches_of("1").unwrap().into_iter().map(|(name, _)| name).collect::<Vec<_>>();
        assert!(repo.checkout.make_task_branch("main", "1", "test").is_err());
        repo.checkout.make_task_branch("task/v1.2", "1", "test").unwrap();
        repo.git(&["branch", "-m", "task/v1.2", "fix/v1.2"]);
        assert_eq!(names(), ["fix/v1.2"]);
        repo.git(&["branch", "-D", "fix/v1.2"]);
        repo.git(&["branch", "fix/v1.2"]);
        assert_eq!(names(), [""; 0]);
    }
}
