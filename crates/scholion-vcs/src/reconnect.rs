//! Making a folder a task's worktree again after it was deleted or pruned. No file that is there is overwritten.

use std::fs;
use std::path::Path;

use scholion_model::{Checkpoint, IoContext, Result};

use crate::git::{Git, joined, paths};
use crate::scratch_index::ScratchIndex;
use crate::sparse::index_row;
use crate::worktree::WorktreeEntry;
use crate::{Checkout, FileLock};

impl Checkout {
    /// Replaces the entry that `git worktree prune` took from the folder at `path`, as of its last checkpoint.
    pub fn remake_entry(&self, path: &Path, last: &Checkpoint, scratch: &Path, lock: &FileLock) -> Result<()> {
        fs::create_dir_all(scratch).doing("create", scratch)?;
        // Git makes a worktree only in an empty folder.
        let empty = tempfile::tempdir_in(scratch).doing("write in", scratch)?;
        let stand_in = empty.path().join(path.file_name().unwrap_or_default());
        let worktree = self.add_worktree(&stand_in, &last.head, &last.task_id, lock)?;
        worktree.git("-c core.sparseCheckout=false read-tree HEAD").without_hooks().run()?;
        // The files alone do not show a submodule's commit, an addition by force, or a `git rm --cached`.
        let forced = self.ignored_in(&last.tree, scratch)?;
        let mut staged = Vec::new();
        for change in self.tree_changes(&last.head, &last.tree)? {
            let is_on_disk = path.join(&change.path).symlink_metadata().is_ok();
            if change.is_submodule() || forced.contains(&change.path) || (change.is_deleted() && is_on_disk) {
                staged.push(index_row(&change.mode, &change.object, &change.path));
            }
        }
        worktree.git("update-index -z --index-info").input(joined(&staged)).without_hooks().run()?;
        // A submodule's repo went with the entry, and git can do nothing here while a folder still points to it.
        for folder in self.submodules_in(&last.tree)?.iter().map(|submodule| path.join(submodule)) {
            let pointer = fs::read_to_string(folder.join(".git")).unwrap_or_default();
            if pointer.trim().strip_prefix("gitdir: ").is_some_and(|repo| !folder.join(repo).exists()) {
                fs::remove_file(folder.join(".git")).doing("write in", &folder)?;
            }
        }
        worktree.finish_worktree()
    }

    /// Where `HEAD` is in a worktree whose folder may be gone.
    pub fn head_of(&self, entry: &WorktreeEntry) -> Result<Option<String>> {
        self.commit_of(&entry.ref_name("HEAD"))
    }

    /// Whether any worktree of the repo is or was sparse, which turns this setting on.
    pub fn may_have_sparse_worktrees(&self) -> Result<bool> {
        self.is_set("extensions.worktreeConfig")
    }

    /// Writes the files of `tree` that the folder at `path` lacks.
    pub fn fill_gaps(&self, entry: &WorktreeEntry, path: &Path, tree: &str, scratch: &Path) -> Result<()> {
        let index = ScratchIndex::of_tree(self, tree, scratch)?;
        let git = |words| {
            let git = Git::new(path, words).env("GIT_DIR", &entry.git_dir).env("GIT_WORK_TREE", path);
            git.env("GIT_INDEX_FILE", index.path()).without_hooks()
        };
        let mut missing = paths(&git("ls-files -z --deleted").bytes()?);
        let worktree = Self { root: self.root.clone(), git_dir: entry.git_dir.clone(), ..self.clone() };
        let mut sparse = worktree.outside_sparse_patterns(&missing, scratch)?;
        let own = self.tree_changes(&entry.ref_name("HEAD"), tree)?;
        sparse.retain(|path| own.iter().all(|change| change.path != *path));
        sparse.sort();
        missing.retain(|path| sparse.binary_search(path).is_err());
        git("checkout-index -z --stdin").input(joined(&missing)).run()
    }
}

impl WorktreeEntry {
    /// Joins this entry and the folder at `path`. The folder's side comes last, so that a kill leaves it unjoined.
    pub fn link_to(&self, path: &Path) -> Result<()> {
        let (dot_git, back) = (path.join(".git"), self.git_dir.join("gitdir"));
        fs::write(&back, format!("{}\n", dot_git.display())).doing("write", &back)?;
        fs::write(&dot_git, format!("gitdir: {}\n", self.git_dir.display())).doing("write", &dot_git)
    }
}
