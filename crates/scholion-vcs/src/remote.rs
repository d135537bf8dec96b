//! The git remote through which trunk and checkpoints travel between machines.

use std::time::Duration;

use scholion_model::{Code, Error, Result, text};

use crate::Checkout;
use crate::git::{Git, Output, lossy};

/// The remote has so long to list one ref. A transfer may take as long as it keeps moving.
pub(crate) const PATIENCE: Duration = Duration::from_secs(8);
const TRIES: usize = 10;

pub struct Remote<'a> {
    pub(crate) checkout: &'a Checkout,
    pub name: &'a str,
}

impl Checkout {
    /// It is `None` if the repo has no remote of that name.
    pub fn remote_named<'a>(&'a self, name: &'a str) -> Result<Option<Remote<'a>>> {
        Ok(self.git("remote").line()?.lines().any(|known| known == name).then_some(Remote { checkout: self, name }))
    }
}

impl Remote<'_> {
    /// Where a ref is now.
    pub fn tip(&self, name: &str) -> Result<Option<String>> {
        let listed =
            self.check(self.git("ls-remote --end-of-options").args([self.name, name]).within(PATIENCE).output()?)?;
        Ok(listed.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix('\t')).map(str::to_owned))
    }

    /// Gets the commit that a ref is at, and returns it. No ref of the user's moves.
    pub fn fetch(&self, name: &str) -> Result<Option<String>> {
        for _ in 0..TRIES {
            let Some(tip) = self.tip(name)? else { return Ok(None) };
            if self.checkout.commit_of(&tip)?.is_none() {
                let words = "fetch -q --no-tags --no-write-fetch-head --no-auto-maintenance --no-recurse-submodules --refmap= --end-of-options";
                self.check(self.git(words).args([self.name, name]).output()?)?;
            }
            // Someone may have pushed between the two calls.
            if self.checkout.commit_of(&tip)?.is_some() {
                return Ok(Some(tip));
            }
        }
        Err(Error::new(Code::RemoteFailed, format!("{name} kept moving on {}", self.name), "run the command again"))
    }

    /// It also brings the remote-tracking branch up to date, as `git fetch` would.
    pub fn fetch_branch(&self, branch: &str, agent: &str) -> Result<Option<String>> {
        let tip = self.fetch(&format!("refs/heads/{branch}"))?;
        tip.iter().try_for_each(|tip| self.track(branch, tip, agent))?;
        Ok(tip)
    }

    fn track(&self, branch: &str, tip: &str, agent: &str) -> Result<()> {
        let git = self.checkout.git("-c core.filesRefLockTimeout=3000 update-ref -m scholion");
        git.args([&format!("refs/remotes/{}/{branch}", self.name), tip]).acting_as(agent).run()
    }

    /// The push is never forced. Returns false if someone else has moved the branch from `old`.
    pub fn push_branch(&self, branch: &str, old: &str, new: &str, agent: &str) -> Result<bool> {
        let name = format!("refs/heads/{branch}");
        let pushed = self.check(self.push().args(["--end-of-options", self.name, &format!("{new}:{name}")]).output()?);
        let Err(error) = pushed else { return self.track(branch, new, agent).map(|()| true) };
        match self.fetch_branch(branch, agent) {
            // The answer was lost, and not the push.
            Ok(Some(tip)) if self.checkout.is_ancestor(new, &tip)? => Ok(true),
            Ok(Some(tip)) if tip != old || error.message.contains("lock") => Ok(false),
            _ => Err(error),
        }
    }

    /// Moves one of our own refs, or with no `new` deletes it, unless it has moved from `old`.
    pub fn replace(&self, name: &str, old: Option<&str>, new: Option<&str>) -> Result<()> {
        // The user's pre-push hook would refuse unfinished work, but it is also what uploads LFS files.
        if let Some(new) = new.filter(|_| self.checkout.common_dir.join("lfs/objects").exists()) {
            self.check(self.git("lfs push").args([self.name, new]).output()?)?;
        }
        let (lease, spec) =
            (format!("--force-with-lease={name}:{}", old.unwrap_or("")), format!("{}:{name}", new.unwrap_or("")));
        self.check(self.push().args(["--no-verify", &lease, "--end-of-options", self.name, &spec]).output()?).map(drop)
    }

    fn push(&self) -> Git {
        self.git("push -q --no-follow-tags --no-signed --recurse-submodules=no")
    }

    fn git(&self, words: &'static str) -> Git {
        self.checkout.git(words).env("GIT_HTTP_LOW_SPEED_LIMIT", "1").env("GIT_HTTP_LOW_SPEED_TIME", "30")
    }

    fn check(&self, output: Output) -> Result<String> {
        if output.code == Some(0) {
            return Ok(lossy(&output.stdout));
        }
        let said =
            output.stderr.lines().filter(|line| !line.starts_with("hint:")).take(4).collect::<Vec<_>>().join(" ");
        let reason = if output.code.is_none() { "it does not answer".to_owned() } else { text::one_line(&said) };
        Err(Error::new(
            Code::RemoteFailed,
            format!("cannot use the git remote {}: {}", self.name, text::cut_at_word(&reason, 300)),
            format!("check that git can fetch from {} and push to it with no prompt, then try again", self.name),
        ))
    }
}
