//! Making a checkout's files match another tree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use scholion_model::{Code, Error, Result, text};

use crate::git::{Git, joined};
use crate::sparse::index_row;
use crate::{Checkout, FileLock, Snapshot, TreeChange};

/// This is where `HEAD` goes when the files are switched.
#[derive(Clone, Copy)]
pub enum Head<'a> {
    Stays,
    /// It goes to this commit, with its branch if it has one. What was staged stays so where git can carry it over.
    Advances(&'a str),
    /// It goes to this commit, with the index reset to it.
    Detaches(&'a str),
    /// It does the same, and takes its branch along.
    Resets(&'a str),
}

impl Snapshot {
    /// Makes the files match `tree`. Refuses to overwrite anything that this snapshot does not hold.
    ///
    /// Git finishes even if this process is killed: files without their `HEAD` would read as the agent's edits.
    pub fn switch_to(&self, tree: &str, head: Head<'_>, agent: &str, lock: &FileLock) -> Result<()> {
        let checkout = &self.index.checkout;
        // Git would overwrite ignored files without a word.
        let mut changes = checkout.tree_changes(&self.tree, tree)?;
        let there: Vec<TreeChange> = changes.extract_if(.., |it| it.is_added() && checkout.has_on_disk(it)).collect();
        let in_the_way = checkout.files_in_the_way(&changes);
        if !in_the_way.is_empty() {
            let message = format!("files that git does not track are in the way: {}", text::listed(&in_the_way, 8));
            return Err(Error::new(Code::Conflict, message, "move them aside, then run the command again"));
        }
        if !there.is_empty() {
            let rows: Vec<PathBuf> = there.iter().map(|it| index_row(&it.mode, &it.object, &it.path)).collect();
            self.index.git("update-index -z --index-info").input(joined(&rows)).run()?;
        }
        self.index.git("update-index -q --refresh").output()?;
        let (then, commit) = match head {
            Head::Stays => ("true", ""),
            Head::Advances(commit) => (
                r#"{ git read-tree -m -i HEAD "$4" 2>/dev/null || git read-tree --reset -i "$4"; } && git update-ref -m 'sync: scholion' HEAD "$4""#,
                commit,
            ),
            Head::Resets(commit) => (r#"git update-ref -m scholion HEAD "$4" && git reset -q --mixed"#, commit),
            Head::Detaches(commit) => {
                (r#"git update-ref --no-deref -m scholion HEAD "$4" && git reset -q --mixed"#, commit)
            }
        };
        let script = format!(r#"GIT_INDEX_FILE="$1" git read-tree -m -u --no-recurse-submodules "$2" "$3" && {then}"#);
        let git = Git::script(&checkout.root, "read-tree", &script, lock);
        let output = git.arg(self.index.path()).args([&self.tree, tree, commit]).acting_as(agent).output()?;
        if output.code == Some(0) {
            return Ok(());
        }
        let hidden = output.stderr.split_once("Entry '").and_then(|(_, rest)| rest.split_once("' not uptodate"));
        let Some((path, _)) = hidden else { return Err(output.error()) };
        Err(Error::new(
            Code::Conflict,
            format!("it would overwrite an edit to {path} that no checkpoint holds"),
            "if git was told not to see that file, undo that with `git update-index`; then run the command again",
        ))
    }

    /// Mends the index after a switch from `before` to `tree`, so that the next snapshot is `tree` again.
    ///
    /// The files alone do not say all that a tree does. A submodule keeps its old commit, a sparse file is missing,
    /// a file that was added by force is ignored, and one that was ignored may now be in plain view.
    /// Returns whether there was anything to mend.
    pub fn mend_index(&self, before: &Self, tree: &str) -> Result<bool> {
        let checkout = &self.index.checkout;
        let changes = if self.tree == tree { Vec::new() } else { checkout.tree_changes(&self.tree, tree)? };
        let was_untracked: BTreeSet<&PathBuf> = before.untracked.iter().collect();
        let is_untracked: BTreeSet<&PathBuf> = self.untracked.iter().collect();
        let (mut rows, mut missing, mut once_ignored) = (Vec::new(), Vec::new(), Vec::new());
        for change in changes {
            let is_on_disk = checkout.root.join(&change.path).symlink_metadata().is_ok();
            if change.is_deleted() && is_untracked.contains(&change.path) {
                once_ignored.push(change.path);
            } else if change.is_added() && is_on_disk && was_untracked.contains(&change.path) {
                // Nobody added this file, so a rule that now leaves it out is obeyed.
            } else {
                rows.push(index_row(&change.mode, &change.object, &change.path));
                missing.extend((!is_on_disk && !change.is_deleted()).then_some(change.path));
            }
        }
        let has_work = !rows.is_empty() || !once_ignored.is_empty() || !self.sparse.is_empty();
        if !once_ignored.is_empty() {
            checkout.add_once_ignored(once_ignored)?;
        }
        let steps = [
            ("update-index --skip-worktree -z --stdin", &self.sparse),
            ("update-index -z --index-info", &rows),
            ("checkout-index -u -z --stdin", &missing),
        ];
        for (words, input) in steps.into_iter().filter(|(_, input)| !input.is_empty()) {
            checkout.git(words).input(joined(input)).without_hooks().run()?;
        }
        Ok(has_work)
    }
}

impl Checkout {
    /// Whether the disk has the file just as the change makes it, and not by way of a link.
    fn has_on_disk(&self, change: &TreeChange) -> bool {
        let full = self.root.join(&change.path);
        full.is_file()
            && full.canonicalize().is_ok_and(|real| real == full)
            && self.git("hash-object --no-filters --").arg(&change.path).line().is_ok_and(|id| id == change.object)
    }

    /// What is on disk where added files are about to go, apart from what the deletions will clear away.
    pub(crate) fn files_in_the_way(&self, changes: &[TreeChange]) -> Vec<String> {
        let mut found = Vec::new();
        for change in changes.iter().filter(|change| change.is_added()) {
            let is_file = |path: &&Path| self.root.join(path).symlink_metadata().is_ok_and(|meta| !meta.is_dir());
            match change.path.ancestors().filter(is_file).last() {
                Some(file) => found.push(file.to_owned()),
                // Git leaves a folder as it is when it puts a submodule there.
                None if change.is_submodule() => {}
                None => self.collect_files(&change.path, &mut found),
            }
        }
        // A file that takes the place of a submodule would take all that is in its folder too.
        for change in changes.iter().filter(|change| change.replaces_submodule()) {
            self.collect_files(&change.path, &mut found);
        }
        // Where the disk ignores case, the old spelling of a renamed file is found under the new one.
        let identity = |path: &Path| {
            use std::os::unix::fs::MetadataExt;
            let inode = self.root.join(path).symlink_metadata().ok()?.ino();
            Some((path.to_string_lossy().to_lowercase(), inode))
        };
        let deleted: BTreeSet<_> =
            changes.iter().filter(|change| change.is_deleted()).filter_map(|change| identity(&change.path)).collect();
        found.retain(|path| identity(path).is_none_or(|identity| !deleted.contains(&identity)));
        found.dedup();
        found.iter().map(|path| path.display().to_string()).collect()
    }

    fn collect_files(&self, folder: &Path, found: &mut Vec<PathBuf>) {
        for entry in self.root.join(folder).read_dir().into_iter().flatten().flatten() {
            let path = folder.join(entry.file_name());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.collect_files(&path, found);
            } else {
                found.push(path);
            }
        }
    }
}
