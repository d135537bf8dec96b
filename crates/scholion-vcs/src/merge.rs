//! Three-way merges and new commits, made without touching any file.

use scholion_model::{Result, is_hex};

use crate::Checkout;
use crate::git::{Output, entries, lossy};

/// Git's exit code for an option that it does not know.
const BAD_USAGE: i32 = 129;

#[derive(Debug, Clone)]
pub struct Merged {
    /// The files that conflict have markers in it.
    pub tree: String,
    pub conflicts: Vec<String>,
}

impl Merged {
    pub fn clean(self) -> Option<String> {
        self.conflicts.is_empty().then_some(self.tree)
    }
}

impl Checkout {
    /// Joins what `ours` and `theirs` each changed since `base`. All three are commits.
    ///
    /// `ours` is the side that `git merge` would have checked out. Merge drivers tell the two apart.
    pub fn merge(&self, base: &str, ours: &str, theirs: &str) -> Result<Merged> {
        let merge_tree = || {
            // The checkout may be on another branch. Before git 2.41 its attributes are used all the same.
            self.git("merge-tree --write-tree -z --name-only --no-messages").env("GIT_ATTR_SOURCE", ours)
        };
        let mut output = merge_tree().arg(format!("--merge-base={base}")).args([ours, theirs]).output()?;
        if output.code == Some(BAD_USAGE) {
            // Before git 2.40 the base cannot be named, so it is made the only one there is.
            let copy = |commit: &str, parents: &[&str]| {
                self.commit_as(&format!("{commit}^{{tree}}"), parents, commit, "scholion")
            };
            let base = copy(base, &[])?;
            output = merge_tree().args([copy(ours, &[&base])?, copy(theirs, &[&base])?]).output()?;
        }
        merged(&output)
    }

    /// Makes a commit under the user's name, or the agent's if git knows none. Never signed: a signer may wait for a
    /// person.
    pub fn commit(&self, tree: &str, parents: &[&str], message: &str, agent: &str) -> Result<String> {
        let as_user = self.commit_tree("-c user.useConfigOnly=true commit-tree --no-gpg-sign", tree, parents, message);
        as_user.line().or_else(|_| self.commit_as(tree, parents, message, agent))
    }

    pub fn commit_as(&self, tree: &str, parents: &[&str], message: &str, agent: &str) -> Result<String> {
        self.commit_tree("commit-tree --no-gpg-sign", tree, parents, message).acting_as(agent).line()
    }

    fn commit_tree(&self, words: &'static str, tree: &str, parents: &[&str], message: &str) -> crate::git::Git {
        self.git(words).arg(tree).args(parents.iter().flat_map(|parent| ["-p", parent])).input(message)
    }

    /// What git is in the middle of here, if anything.
    pub fn operation_in_progress(&self) -> Option<&'static str> {
        let marks = [
            ("rebase-merge", "rebase"),
            ("rebase-apply/applying", "am"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("BISECT_START", "bisect"),
        ];
        // With the reftable format, the marks of a cherry-pick and of a revert are no files.
        let is_reftable = self.git_dir.join("reftable").exists();
        let is_there = |mark: &str| {
            self.git_dir.join(mark).exists()
                || (is_reftable && mark.ends_with("_HEAD") && self.commit_of(mark).is_ok_and(|found| found.is_some()))
        };
        if let Some((_, name)) = marks.into_iter().find(|(mark, _)| is_there(mark)) {
            return Some(name);
        }
        // Between two commits of a series, only the list of those that remain is there.
        let remaining = std::fs::read_to_string(self.git_dir.join("sequencer/todo")).ok()?;
        Some(if remaining.starts_with("revert") { "revert" } else { "cherry-pick" })
    }
}

fn merged(output: &Output) -> Result<Merged> {
    let mut fields = entries(&output.stdout).map(lossy);
    // Whatever the repo's merge drivers print comes before the tree's id.
    let id_at_end = |first: String| {
        let mut ends = [64, 40].into_iter().filter_map(|length| first.get(first.len().checked_sub(length)?..));
        ends.find(|end| is_hex(end)).map(str::to_owned)
    };
    let tree = fields.next().and_then(id_at_end).filter(|_| matches!(output.code, Some(0 | 1)));
    let Some(tree) = tree else { return Err(output.error()) };
    let mut conflicts: Vec<String> = fields.collect();
    if output.code == Some(1) && conflicts.is_empty() {
        // Git names no file for some conflicts between renamed folders.
        conflicts.push(".".to_owned());
    }
    Ok(Merged { tree, conflicts })
}
