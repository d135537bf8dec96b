//! A task's history: its jj store in our home, and its one ref in the user's repo.

use std::fs;
use std::path::{Path, PathBuf};

use scholion_model::{Result, short};

use crate::{Checkout, FileLock, jj};

/// Holding one means holding the task's lock, which covers its workspace too.
pub struct TaskStore {
    folder: PathBuf,
    task_id: String,
    pub lock: FileLock,
}

/// One version of a task's change.
pub struct Change<'a> {
    pub parent: &'a str,
    pub tree: &'a str,
    pub description: &'a str,
    pub agent: &'a str,
    /// Whether the checkout is a workspace of ours, and so gets a `.jj` folder.
    pub is_workspace: bool,
}

impl TaskStore {
    pub fn lock(home: &Path, task_id: &str) -> Result<Self> {
        let lock = FileLock::acquire(&home.join("locks").join(task_id))?;
        Ok(Self { folder: home.join("jj").join(task_id), task_id: task_id.to_owned(), lock })
    }

    /// Records a checkpoint and returns its commit.
    pub fn record(&self, checkout: &Checkout, change: &Change<'_>) -> Result<String> {
        // The jj store holds nothing that git and the database do not, so a damaged one is made again.
        let commit = jj::record(&self.folder, &self.task_id, checkout, change).or_else(|_| {
            self.discard();
            jj::record(&self.folder, &self.task_id, checkout, change)
        });
        let commit = match commit {
            Ok(commit) => commit,
            // jj cannot read every tree that git can, such as one with a name that is not UTF-8.
            Err(_) => checkout.commit_as(change.tree, &[change.parent], change.description, change.agent)?,
        };
        self.keep(checkout, &commit, change.agent)?;
        Ok(commit)
    }

    /// The ref keeps the newest checkpoint from git's garbage collection, and its log keeps the earlier ones.
    fn keep(&self, checkout: &Checkout, commit: &str, agent: &str) -> Result<()> {
        let name = self.ref_name();
        // Only the holder of the task's lock writes this ref, so a lock file here was left by a killed process.
        let _ = fs::remove_file(checkout.common_dir.join(format!("{name}.lock")));
        checkout.git("update-ref --create-reflog -m checkpoint").args([&name, commit]).acting_as(agent).run()
    }

    pub fn has_ref(&self, checkout: &Checkout) -> Result<bool> {
        Ok(checkout.commit_of(&self.ref_name())?.is_some())
    }

    pub fn delete_ref(&self, checkout: &Checkout) -> Result<()> {
        checkout.git("update-ref -d").arg(self.ref_name()).run()
    }

    /// Removes the jj store. The next checkpoint makes a new one, with the same change id.
    pub fn discard(&self) {
        let _ = fs::remove_dir_all(&self.folder);
    }

    /// Keeps files that the task has moved on from, under a ref of their own. Returns its name.
    pub fn set_aside(&self, checkout: &Checkout, change: &Change<'_>) -> Result<String> {
        let commit = checkout.commit_as(change.tree, &[change.parent], change.description, change.agent)?;
        let name = format!("refs/scholion/kept/{}", short(&commit));
        checkout.git("update-ref").args([&name, &commit]).acting_as(change.agent).run().map(|()| name)
    }

    fn ref_name(&self) -> String {
        task_ref(&self.task_id)
    }
}

/// The same in the user's repo and on its remote.
pub fn task_ref(task_id: &str) -> String {
    format!("refs/scholion/tasks/{task_id}")
}
