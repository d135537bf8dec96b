//! What the logs of refs remember: where a worktree's `HEAD` has been, and what a branch was renamed to.

use std::collections::BTreeSet;
use std::fs;

use scholion_model::{Result, Time};

use crate::{Checkout, WorktreeEntry};

/// The commits that only a worktree's own entry leads to.
#[derive(Debug, Default)]
pub struct Visited {
    /// Every commit that its `HEAD` was at, those that were amended or rebased since included.
    pub all: Vec<String>,
    /// These are the commits that it is at or left without rewriting them, and that no branch or tag holds.
    pub stranded: Vec<String>,
}

/// What a local branch's log says of its life.
#[derive(Debug, Default)]
pub struct BranchLog {
    /// This is when it was made, if the log goes back that far.
    pub created_at: Option<Time>,
    /// This is when it last moved.
    pub moved_at: Option<Time>,
    /// These are the names that it had before, each with the time when it lost that name.
    pub old_names: Vec<(String, Time)>,
    /// These are all the commits that it has been at.
    pub tips: Vec<String>,
    /// This is the last commit that was made on it, and when.
    pub last_commit: Option<(String, Time)>,
}

pub struct Pull {
    pub commit: String,
    /// This is the name that the merge or the rebase was given.
    pub branch: Option<String>,
}

impl Checkout {
    pub fn branch_log(&self, branch: &str) -> Result<BranchLog> {
        let git = self.git("log -g -1000 --no-show-signature --date=unix --format=%H%x20%gd%x20%gs");
        // Git fails where the branch has no commit yet, and then there is no log.
        let listed = git.args([&format!("refs/heads/{branch}"), "--"]).output()?.stdout;
        let mut log = BranchLog::default();
        for line in String::from_utf8_lossy(&listed).lines() {
            let [commit, selector, action] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { continue };
            let seconds = selector.trim_end_matches('}').rsplit('{').next().and_then(|it| it.parse().ok());
            let time = Time(0).plus_secs(seconds.unwrap_or(0));
            if let Some((old, _)) =
                action.split_once(": renamed refs/heads/").and_then(|(_, names)| names.split_once(' '))
            {
                log.old_names.push((old.to_owned(), time));
            } else if action.starts_with("branch: Created") {
                log.created_at = Some(time);
            } else if action.starts_with("commit") && !action.starts_with("commit (merge)") && log.last_commit.is_none()
            {
                log.last_commit = Some((commit.to_owned(), time));
            }
            log.moved_at = log.moved_at.or(Some(time));
            log.tips.push(commit.to_owned());
        }
        Ok(log)
    }

    /// `held` is a commit that something else keeps, with its ancestors.
    pub fn visited_by(&self, entry: &WorktreeEntry, held: Option<&str>) -> Result<Visited> {
        let head = entry.ref_name("HEAD");
        let log = self.reflog(&head)?;
        let is_departure =
            |action: &str| ["checkout:", "reset:", "scholion"].iter().any(|verb| action.starts_with(verb));
        let departures = log.windows(2).filter(|pair| is_departure(&pair[0].1)).map(|pair| pair[1].0.clone());
        let mut tips: BTreeSet<String> = departures.chain(self.commit_of(&head)?).collect();
        for file in ["rebase-merge/orig-head", "rebase-apply/orig-head"] {
            tips.extend(fs::read_to_string(entry.git_dir.join(file)).map(|id| id.trim().to_owned()));
        }
        for own_ref in entry.git_dir.join("refs/worktree").read_dir().into_iter().flatten().flatten() {
            tips.extend(fs::read_to_string(own_ref.path()).map(|id| id.trim().to_owned()));
        }
        let mut all: BTreeSet<String> = log.into_iter().map(|(commit, _)| commit).chain(tips.clone()).collect();
        for commits in [&mut all, &mut tips] {
            commits.retain(|commit| Some(commit.as_str()) != held);
        }
        Ok(Visited { all: all.into_iter().collect(), stranded: self.held_by_no_branch(tips, held)? })
    }

    /// Of commits that follow one another, only the last is returned.
    fn held_by_no_branch(&self, mut tips: BTreeSet<String>, held: Option<&str>) -> Result<Vec<String>> {
        if tips.is_empty() {
            return Ok(Vec::new());
        }
        let git = self.git("rev-list --parents --ignore-missing").args(&tips);
        let listed = git.args(["--not", "--branches", "--tags", "--remotes", "--glob=refs/scholion/kept"]).args(held);
        let listed = listed.line()?;
        let commits: BTreeSet<&str> = listed.lines().filter_map(|line| line.split(' ').next()).collect();
        let parents: BTreeSet<&str> = listed.lines().flat_map(|line| line.split(' ').skip(1)).collect();
        tips.retain(|tip| commits.contains(tip.as_str()) && !parents.contains(tip.as_str()));
        Ok(tips.into_iter().collect())
    }

    /// Returns the commits that were made in this worktree, and not just checked out here.
    pub fn authored_commits(&self) -> Result<BTreeSet<String>> {
        self.commits_made_on("HEAD")
    }

    /// Returns the commits that were made while this ref was checked out.
    pub fn commits_made_on(&self, name: &str) -> Result<BTreeSet<String>> {
        Ok(self.reflog(name)?.into_iter().filter(|(_, action)| is_making(action)).map(|(commit, _)| commit).collect())
    }

    /// Returns what pulls, merges and rebases have brought to this ref.
    pub fn pulls_to(&self, name: &str) -> Result<Vec<Pull>> {
        let mut found = Vec::new();
        for (commit, action) in self.reflog(name)? {
            let is_pull = action.starts_with("pull") || action.starts_with("merge");
            let commit = if action.contains("(start)") || (is_pull && action.contains(": Fast-forward")) {
                Some(commit)
            } else if action.starts_with("commit (merge)") || (is_pull && action.contains(": Merge made")) {
                self.commit_of(&format!("{commit}^2"))?
            } else {
                None
            };
            found.extend(commit.map(|commit| Pull { commit, branch: source_of(&action).map(str::to_owned) }));
        }
        Ok(found)
    }

    /// Returns the newest commit that `head` builds on and that the ref `name` has ever been at.
    pub fn fork_point(&self, name: &str, head: &str) -> Result<Option<String>> {
        // Git fails where there is no such ref.
        Ok(self.git("merge-base --fork-point").args([name, head]).line().ok())
    }

    /// Returns the commits that this ref was put at by an action that starts with `action`.
    pub fn commits_set_by(&self, name: &str, action: &str) -> Result<BTreeSet<String>> {
        Ok(self.reflog(name)?.into_iter().filter(|(_, it)| it.starts_with(action)).map(|(commit, _)| commit).collect())
    }

    /// Returns whether the last thing that moved a remote-tracking ref was a push from this clone.
    pub fn was_last_pushed(&self, name: &str) -> Result<bool> {
        Ok(self.reflog(name)?.first().is_some_and(|(_, action)| action == "update by push"))
    }

    /// Returns the name that a branch has now, if it was renamed from `old`, perhaps several times.
    pub fn renamed_branch(&self, old: &str) -> Result<Option<String>> {
        let git = self.git("log -g --branches --remotes --no-show-signature --format=%gs");
        let listed = git.args(["-F", "--grep-reflog=: renamed refs/"]).output()?.stdout;
        let listed = String::from_utf8_lossy(&listed);
        let short = |name: &str| name.splitn(3, '/').nth(2).map(str::to_owned);
        let rename = |line: &str| {
            let (from, to) = line.split_once(": renamed ")?.1.split_once(" to ")?;
            short(from).zip(short(to))
        };
        let mut renames: Vec<(String, String)> = listed.lines().filter_map(rename).collect();
        let mut name = old.to_owned();
        while let Some(at) = renames.iter().position(|(from, _)| *from == name) {
            name = renames.remove(at).1;
            if self.tip_of(&name)?.is_some() {
                return Ok(Some(name));
            }
        }
        Ok(None)
    }

    /// Returns each commit that the ref was at, with what put it there, newest first.
    fn reflog(&self, name: &str) -> Result<Vec<(String, String)>> {
        // Git fails where the ref has no commit yet, and then there is no log.
        let listed = self.git("log -g --no-show-signature --format=%H%x20%gs").args([name, "--"]).output()?.stdout;
        let listed = String::from_utf8_lossy(&listed);
        let rows = listed.lines().filter_map(|line| line.split_once(' '));
        Ok(rows.map(|(commit, action)| (commit.to_owned(), action.to_owned())).collect())
    }
}

fn source_of(action: &str) -> Option<&str> {
    let merged = || Some(action.strip_prefix("merge ")?.split_once(':')?.0);
    let with_conflicts = || action.strip_prefix("commit (merge): Merge branch '")?.split('\'').next();
    action.split_once("(start): checkout ").map(|(_, name)| name).or_else(merged).or_else(with_conflicts)
}

fn is_making(action: &str) -> bool {
    ["commit", "cherry-pick", "revert"].iter().any(|verb| action.starts_with(verb))
        || ["(pick)", "(squash)", "(fixup)", "(reword)", "(continue)"].iter().any(|step| action.contains(step))
}

#[cfg(test)]
mod tests {
    use crate::testing::Scratch;

    #[test]
    fn a_branch_is_followed_through_its_renames_and_never_guessed() {
        let repo = Scratch::with(&[]);
        for args in [&["branch", "develop"][..], &["branch", "-m", "main", "next"], &["branch", "-m", "next", "v/1"]] {
            repo.git(args);
        }
        assert_eq!(repo.checkout.renamed_branch("main").unwrap().as_deref(), Some("v/1"));
        assert_eq!(repo.checkout.renamed_branch("master").unwrap(), None);
    }
}
