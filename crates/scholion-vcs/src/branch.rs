//! Moving one of the user's branches forward, and with it the checkout that has it.

use std::fs;

use scholion_model::{Code, Error, Result, text};

use crate::git::Output;
use crate::{Checkout, FileLock};

/// A branch to move from `old`, which is `None` if it does not exist yet, to its descendant `new`.
pub struct Advance<'a> {
    /// `HEAD` means the main checkout's, in a repo with no branch.
    pub branch: &'a str,
    pub old: Option<&'a str>,
    pub new: &'a str,
    pub agent: &'a str,
}

impl Checkout {
    pub fn has_branch(&self, name: &str) -> Result<bool> {
        Ok(self.commit_of(&format!("refs/heads/{name}"))?.is_some())
    }

    pub fn is_branch_name(&self, name: &str) -> Result<bool> {
        let is_ref = self.git("check-ref-format").arg(format!("refs/heads/{name}")).output()?.code == Some(0);
        Ok(is_ref && !name.starts_with('-') && name != "HEAD")
    }

    /// Returns the tips of `name` on every remote, as last fetched.
    pub fn remote_tips(&self, name: &str) -> Result<Vec<String>> {
        let listed = self.git("for-each-ref --format=%(objectname)").arg(format!("refs/remotes/*/{name}")).line()?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// Returns false, having changed nothing, if someone else moved the branch first.
    ///
    /// Git finishes the move even if this process is killed, and holds `lock` until it has.
    pub fn advance_branch(&self, advance: &Advance<'_>, lock: &FileLock) -> Result<bool> {
        let Advance { branch, old, new, agent } = *advance;
        let name = format!("refs/heads/{branch}");
        let holder = if branch == "HEAD" { Some(self.main()) } else { self.checkout_with(branch)? };
        let git = match &holder {
            Some(holder) => {
                // A branch that was rewound would also fast-forward, and get back what was taken off it.
                if holder.commit_of("HEAD")?.as_deref() != old {
                    return Ok(false);
                }
                // In a sparse checkout, git overwrites untracked files without a word.
                if let Some(old) = old
                    && holder.is_sparse()?
                {
                    let in_the_way = holder.files_in_the_way(&holder.tree_changes(old, new)?);
                    if !in_the_way.is_empty() {
                        return Err(would_overwrite(holder, &in_the_way));
                    }
                }
                let words = "-c core.quotePath=false -c maintenance.auto=false -c submodule.recurse=false merge -q --ff-only \
                             --no-overwrite-ignore --no-autostash --no-verify-signatures --no-squash --commit";
                holder.git(words).arg(new).env("GIT_REFLOG_ACTION", "scholion")
            }
            None => self.git("update-ref -m scholion").args([&name, new, old.unwrap_or("")]).acting_as(agent),
        };
        let output = git.outliving_us(lock).output()?;
        if output.code == Some(0) {
            return Ok(true);
        }
        let tip = if branch == "HEAD" { self.tip_of(branch)? } else { self.commit_of(&name)? };
        match (tip.as_deref(), holder) {
            (Some(tip), _) if self.is_ancestor(new, tip)? => Ok(true),
            (tip, _) if tip != old => Ok(false),
            (_, Some(holder)) => Err(refusal(&holder, &output)),
            (_, None) => Err(output.error()),
        }
    }

    /// Returns whether a checkout has the branch, or has left it only for a rebase or a bisect.
    pub fn is_checked_out(&self, branch: &str) -> bool {
        !matches!(self.checkout_with(branch), Ok(None))
    }

    /// Returns the checkout that has `branch`. Refuses while git is in the middle of something that would undo a move.
    fn checkout_with(&self, branch: &str) -> Result<Option<Checkout>> {
        let linked =
            self.common_dir.join("worktrees").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let mut found = None;
        // Read from the files: `git worktree list` fails while another process is adding one, and hides a rebase.
        for git_dir in std::iter::once(self.common_dir.clone()).chain(linked) {
            let read = |file: &str| fs::read_to_string(git_dir.join(file)).unwrap_or_default();
            let names_it =
                |file: &str| read(file).trim().trim_start_matches("ref: ").trim_start_matches("refs/heads/") == branch;
            let is_parked =
                ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"].into_iter().any(names_it);
            // With the reftable format, `HEAD` is a placeholder and only git can tell.
            if !is_parked && !names_it("HEAD") && !read("HEAD").contains("/.invalid") {
                continue;
            }
            let root = match read("gitdir").trim() {
                "" => self.main().root,
                link => git_dir.join(link).with_file_name(""),
            };
            let Some(checkout) = Self::at(&root).filter(|checkout| checkout.git_dir == git_dir) else { continue };
            if !is_parked && !names_it("HEAD") && checkout.branch()?.as_deref() != Some(branch) {
                continue;
            }
            if let Some(operation) = checkout.operation_in_progress() {
                let message = format!("a {operation} of {branch} is in progress in {}", checkout.root.display());
                return Err(Error::new(Code::CheckoutBusy, message, "finish or abort it, then run the command again"));
            }
            found = found.or(Some(checkout));
        }
        Ok(found)
    }
}

fn refusal(holder: &Checkout, output: &Output) -> Error {
    let files: Vec<String> =
        output.stderr.lines().filter_map(|line| line.strip_prefix('\t')).map(str::to_owned).collect();
    let root = holder.root.display();
    if !files.is_empty() {
        would_overwrite(holder, &files)
    } else if output.stderr.contains("index.lock") || output.stderr.contains("unmerged files") {
        Error::new(
            Code::CheckoutBusy,
            format!("git is busy in {root}"),
            "see `git status` there, then run the command again",
        )
    } else {
        output.error()
    }
}

fn would_overwrite(holder: &Checkout, files: &[String]) -> Error {
    let message =
        format!("it would overwrite uncommitted files in {}: {}", holder.root.display(), text::listed(files, 20));
    Error::new(Code::CheckoutBusy, message, "commit, stash or move them, then run the command again")
}
