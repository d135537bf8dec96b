//! Three-way merges and new commits, made without touching any file.

use std::path::Path;

use scholion_model::{Result, is_hex};

use crate::Checkout;
use crate::git::{Output, entries, joined, lossy};
use crate::scratch_index::ScratchIndex;
use crate::sparse::index_row;

/// Git's exit code for an option that it does not know.
const BAD_USAGE: i32 = 129;

#[derive(Debug, Clone)]
pub struct Merged {
    /// The files that conflict have markers in it.
    pub tree: String,
    pub conflicts: Vec<String>,
    /// These are what the markers call our side and theirs.
    sides: [String; 2],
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
        let mut sides = [ours, theirs].map(str::to_owned);
        let mut output = merge_tree().arg(format!("--merge-base={base}")).args(&sides).output()?;
        if output.code == Some(BAD_USAGE) {
            // Before git 2.40 the base cannot be named, so it is made the only one there is.
            let copy = |commit: &str, parents: &[&str]| {
                self.commit_as(&format!("{commit}^{{tree}}"), parents, commit, "scholion")
            };
            let base = copy(base, &[])?;
            sides = [copy(ours, &[&base])?, copy(theirs, &[&base])?];
            output = merge_tree().args(&sides).output()?;
        }
        merged(&output, sides)
    }

    /// Returns the merged tree with these names, for ours and for theirs, in its conflict markers.
    pub fn with_labels(&self, merged: &Merged, labels: [&str; 2], scratch: &Path) -> Result<String> {
        if merged.conflicts.is_empty() {
            return Ok(merged.tree.clone());
        }
        let (index, mut rows) = (ScratchIndex::of_tree(self, &merged.tree, scratch)?, Vec::new());
        for file in self.tree_changes(&merged.sides[0], &merged.tree)? {
            if !file.mode.starts_with("100") || !merged.conflicts.iter().any(|path| file.path == Path::new(path)) {
                continue;
            }
            let marked = self.git("cat-file blob").arg(&file.object).bytes()?;
            let named =
                marked.split_inclusive(|&byte| byte == b'\n').flat_map(|line| relabelled(line, &merged.sides, labels));
            let object = self.git("hash-object -w --no-filters --stdin").input(named.collect::<Vec<u8>>()).line()?;
            rows.push(index_row(&file.mode, &object, &file.path));
        }
        index.git("update-index -z --index-info").input(joined(&rows)).run()?;
        index.git("write-tree").line()
    }

    /// Makes a commit that is for our own use, and goes on no branch. It is never signed.
    pub fn commit_as(&self, tree: &str, parents: &[&str], message: &str, agent: &str) -> Result<String> {
        let git =
            self.git("commit-tree --no-gpg-sign").arg(tree).args(parents.iter().flat_map(|parent| ["-p", parent]));
        git.input(message).acting_as(agent).line()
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

fn relabelled(line: &[u8], sides: &[String; 2], labels: [&str; 2]) -> Vec<u8> {
    for ((sign, side), label) in [b'<', b'>'].into_iter().zip(sides).zip(labels) {
        let length = line.iter().take_while(|&&byte| byte == sign).count();
        if let Some(rest) = line[length..].strip_prefix(format!(" {side}").as_bytes()).filter(|_| length > 0) {
            return [&line[..=length], label.as_bytes(), rest].concat();
        }
    }
    line.to_vec()
}

fn merged(output: &Output, sides: [String; 2]) -> Result<Merged> {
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
    Ok(Merged { tree, conflicts, sides })
}
