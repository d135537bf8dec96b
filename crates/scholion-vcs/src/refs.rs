//! Branches, trunk and ancestry.

use gix::object::Kind;
use scholion_model::Result;

use crate::Checkout;
use crate::direct::OpenRepo;

const USUAL_TRUNKS: [&str; 4] = ["main", "master", "trunk", "develop"];

impl Checkout {
    /// Returns the commit that `revision` names, if any.
    pub fn commit_of(&self, revision: &str) -> Result<Option<String>> {
        if let Some(found) = self.direct(|open| open.peeled(revision, Kind::Commit)) {
            return Ok(found.map(|id| id.to_string()));
        }
        let output =
            self.git("rev-parse -q --verify --end-of-options").arg(format!("{revision}^{{commit}}")).output()?;
        Ok(String::from_utf8(output.stdout).ok().filter(|_| output.code == Some(0)).map(|id| id.trim().to_owned()))
    }

    pub fn tree_of(&self, commit: &str) -> Result<String> {
        if let Some(tree) = self.direct(|open| open.tree(commit)) {
            return Ok(tree.to_string());
        }
        self.git("rev-parse --verify --end-of-options").arg(format!("{commit}^{{tree}}")).line()
    }

    /// Returns the tip of a local branch, or else of a remote one. A tag of the same name is never meant.
    pub fn tip_of(&self, branch: &str) -> Result<Option<String>> {
        if branch == "HEAD" {
            return self.main().commit_of("HEAD");
        }
        match self.commit_of(&format!("refs/heads/{branch}"))? {
            None => self.commit_of(&format!("refs/remotes/{branch}")),
            found => Ok(found),
        }
    }

    /// Returns the checked-out branch, even before its first commit.
    pub fn branch(&self) -> Result<Option<String>> {
        let name = self.git("symbolic-ref -q HEAD").optional()?;
        Ok(name.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
    }

    /// Returns the checked-out branch where that can be told without asking git.
    pub fn branch_hint(&self) -> Option<String> {
        let head = std::fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
        head.trim().strip_prefix("ref: refs/heads/").map(str::to_owned)
    }

    /// Returns the remote branch that a local one follows, or else the one of its name on `origin`, as last fetched.
    pub fn upstream_of(&self, branch: &str) -> Result<Option<String>> {
        let git =
            self.git("for-each-ref --format=%(upstream:short)%(if)%(upstream)%(then)%(else)%(refname:short)%(end)");
        let listed = git.args([format!("refs/heads/{branch}"), format!("refs/remotes/origin/{branch}")]).line()?;
        Ok(listed.lines().find(|name| *name != branch).map(str::to_owned))
    }

    /// Whether `commit` is on any local or remote branch.
    pub fn is_on_a_branch(&self, commit: &str) -> Result<bool> {
        if let Some(is_on_one) = self.direct(|open| is_in_history(open, commit, &open.branch_tips()?)) {
            return Ok(is_on_one);
        }
        let git = self.git("for-each-ref --count=1 --contains").args([commit, "refs/heads", "refs/remotes"]);
        Ok(!git.line()?.is_empty())
    }

    /// Returns the full names of the local and remote branches that have `commit`, apart from those of workspaces.
    pub fn branches_with(&self, commit: &str) -> Result<Vec<String>> {
        let git = self.git("for-each-ref --format=%(refname) --contains").args([commit, "refs/heads", "refs/remotes"]);
        let ours: Vec<String> = self.task_branches()?.iter().map(|(name, _)| format!("refs/heads/{name}")).collect();
        Ok(git.line()?.lines().map(str::to_owned).filter(|name| !ours.contains(name)).collect())
    }

    /// Returns the best guess at the main branch. It is `HEAD` in a repo with no branch at all.
    pub fn guess_trunk(&self) -> Result<String> {
        let listed = self.git("for-each-ref --format=%(refname)%09%(symref) refs/heads refs/remotes/origin").line()?;
        let refs: Vec<(&str, &str)> = listed.lines().filter_map(|line| line.split_once('\t')).collect();
        let exists = |prefix: &str, name: &str| refs.iter().any(|(full, _)| full.strip_prefix(prefix) == Some(name));
        let local = |name: &str| exists("refs/heads/", name).then(|| name.to_owned());
        let remote = |name: &str| exists("refs/remotes/origin/", name).then(|| format!("origin/{name}"));
        let default = refs.iter().find_map(|(_, target)| target.strip_prefix("refs/remotes/origin/"));
        let guess = default
            .and_then(|name| local(name).or_else(|| remote(name)))
            .or_else(|| USUAL_TRUNKS.into_iter().find_map(local))
            .or_else(|| USUAL_TRUNKS.into_iter().find_map(remote));
        let (ours, mut locals) =
            (self.task_branches()?, refs.iter().filter_map(|(full, _)| full.strip_prefix("refs/heads/")));
        let first = locals.find(|name| ours.iter().all(|(own, _)| own != name));
        Ok(match guess {
            Some(trunk) => trunk,
            None => self.main().branch()?.unwrap_or_else(|| first.unwrap_or("HEAD").to_owned()),
        })
    }

    pub fn merge_base(&self, a: &str, b: &str) -> Result<Option<String>> {
        if a == b {
            return Ok(Some(a.to_owned()));
        }
        // Where several are equally good, git's own choice counts.
        match self.direct(|open| open.merge_bases(open.commit(a)?, &[open.commit(b)?])).as_deref() {
            Some([]) => Ok(None),
            Some([only]) => Ok(Some(only.to_string())),
            _ => self.git("merge-base --end-of-options").args([a, b]).optional(),
        }
    }

    /// Returns the newest commit that `commit` shares with any of `others`.
    pub fn newest_shared(&self, commit: &str, others: &[String]) -> Result<Option<String>> {
        let present: Vec<String> = self.object_ids(others)?.into_iter().flatten().collect();
        if present.is_empty() {
            return Ok(None);
        }
        self.git("merge-base --end-of-options").arg(commit).args(present).optional()
    }

    /// It is false also when either commit is not in this clone.
    pub fn is_ancestor(&self, ancestor: &str, of: &str) -> Result<bool> {
        if ancestor == of {
            return Ok(true);
        }
        if let Some(is_so) =
            self.direct(|open| is_in_history(open, ancestor, open.peeled(of, Kind::Commit)?.as_slice()))
        {
            return Ok(is_so);
        }
        Ok(self.git("merge-base --is-ancestor --end-of-options").args([ancestor, of]).output()?.code == Some(0))
    }
}

fn is_in_history(open: &OpenRepo, commit: &str, tips: &[gix::ObjectId]) -> Option<bool> {
    let Some(commit) = open.peeled(commit, Kind::Commit)?.filter(|_| !tips.is_empty()) else { return Some(false) };
    Some(open.merge_bases(commit, tips)?.contains(&commit))
}
