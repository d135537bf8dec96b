//! A task's history: its jj store in our home, and its refs in the user's repo.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use scholion_model::{Result, short};

use crate::patterns::may_encrypt;
use crate::scratch_index::ScratchIndex;
use crate::{Change, Checkout, FileLock, JjMismatch, JjWork, Status, jj};

/// Holding one means holding the task's lock, which covers its workspace too.
#[derive(Clone)]
pub struct TaskStore {
    /// The folder of the task's jj store.
    pub folder: PathBuf,
    task_id: String,
    pub lock: Rc<FileLock>,
}

impl TaskStore {
    pub fn lock(home: &Path, task_id: &str) -> Result<Self> {
        let lock = Rc::new(FileLock::acquire(&home.join("locks").join(task_id))?);
        Ok(Self { folder: home.join("jj").join(task_id), task_id: task_id.to_owned(), lock })
    }

    /// Records a checkpoint and returns its commit. The one before it must be in the history by now.
    pub fn record(&self, checkout: &Checkout, change: &Change<'_>) -> Result<String> {
        let mut recorded = jj::record(&self.folder, &self.task_id, checkout, change);
        if recorded.is_err() && self.discard_unless_used() {
            recorded = jj::record(&self.folder, &self.task_id, checkout, change);
        }
        let commit = match recorded {
            Ok(Some(commit)) => commit,
            // Either the user is working with jj, or jj cannot read a tree that git can.
            _ => checkout.commit_as(change.tree, &[change.parent], change.description, change.agent)?,
        };
        self.point_at(checkout, &commit, change.agent)?;
        Ok(commit)
    }

    /// Whether the jj store is of format 2, which the next [`Self::record`] upgrades.
    pub fn is_outdated(&self) -> bool {
        jj::is_outdated(&self.folder)
    }

    /// Makes `commit` the newest checkpoint, which the task's ref keeps from git's garbage collection.
    pub fn point_at(&self, checkout: &Checkout, commit: &str, agent: &str) -> Result<()> {
        set_ref(checkout, &task_ref(&self.task_id), commit, agent)
    }

    /// Keeps earlier commits for as long as the task's refs last. Those that git no longer has are passed over.
    ///
    /// A reflog would expire, and a ref for each would slow git down, so one ref leads to all of them.
    pub fn add_to_history(&self, checkout: &Checkout, commits: &[String], agent: &str) -> Result<()> {
        const MOST_PARENTS: usize = 500;
        let name = history_ref(&self.task_id);
        for some in commits.chunks(MOST_PARENTS) {
            let wanted: Vec<String> = [&name].into_iter().chain(some).cloned().collect();
            let mut parents: Vec<String> = checkout.object_ids(&wanted)?.into_iter().flatten().collect();
            parents.dedup();
            let Some(last) = parents.last() else { continue };
            let parents: Vec<&str> = parents.iter().map(String::as_str).collect();
            let link = checkout.commit_as(&format!("{last}^{{tree}}"), &parents, "Earlier checkpoints", agent)?;
            set_ref(checkout, &name, &link, agent)?;
        }
        Ok(())
    }

    pub fn delete_refs(&self, checkout: &Checkout) -> Result<()> {
        let deletions = format!("delete {}\ndelete {}\n", task_ref(&self.task_id), history_ref(&self.task_id));
        checkout.git("update-ref --stdin").input(deletions).without_hooks().run()
    }

    /// What the user has done with jj itself. A store that cannot be opened shows none.
    pub fn jj_work(&self) -> JjWork {
        jj::work(&self.folder).unwrap_or_default()
    }

    /// What jj has done to the workspace's files that is no edit of the user's, if anything.
    pub fn jj_mismatch(&self, workspace: &Checkout, status: &Status) -> Result<Option<JjMismatch>> {
        if let Ok(Some(mismatch)) = jj::mismatch(&self.folder, workspace) {
            return Ok(Some(mismatch));
        }
        if !self.jj_work().is_used {
            return Ok(None);
        }
        for (path, _) in workspace.filters(&status.edited)?.into_iter().filter(|(_, filter)| may_encrypt(filter)) {
            let Ok(unfiltered) = workspace.git("hash-object --no-filters --").arg(&path).line() else { continue };
            if unfiltered != workspace.id_on_disk(&path)? && workspace.object_ids(&[unfiltered])? != [None] {
                return Ok(Some(JjMismatch::Unfiltered(path)));
            }
        }
        Ok(None)
    }

    /// Returns the files that these commits, which were made with jj, add or change.
    pub fn paths_in_jj(&self, commits: &[String]) -> Result<Vec<PathBuf>> {
        jj::paths_in(&self.folder, commits)
    }

    /// Adds the index to the task's history if it has a version of some file that is neither on disk nor committed.
    pub fn keep_staged(&self, checkout: &Checkout, status: &Status, scratch: &Path, agent: &str) -> Result<()> {
        if !status.has_staged_version || !status.unmerged.is_empty() {
            return Ok(());
        }
        let tree = ScratchIndex::copy_of(checkout, scratch)?.git("write-tree").line()?;
        let commit = checkout.commit_as(&tree, &Vec::from_iter(status.head.as_deref()), "Staged files", agent)?;
        self.add_to_history(checkout, &[commit], agent)
    }

    /// Copies commits that were made with jj into the user's repo.
    pub fn import_from_jj(&self, checkout: &Checkout, commits: &[String]) -> Result<()> {
        jj::copy_commits(&self.folder, checkout, commits)
    }

    /// Removes the jj store if it holds nothing that git and the database do not, and returns whether it did.
    /// The next checkpoint makes a new one, with the same change id.
    pub fn discard_unless_used(&self) -> bool {
        let is_unused = !self.jj_work().is_used;
        if is_unused {
            self.discard();
        }
        is_unused
    }

    pub fn discard(&self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

impl Checkout {
    pub fn has_task_ref(&self, task_id: &str) -> Result<bool> {
        self.has_ref(&task_ref(task_id))
    }

    pub fn has_history_ref(&self, task_id: &str) -> Result<bool> {
        self.has_ref(&history_ref(task_id))
    }

    fn has_ref(&self, name: &str) -> Result<bool> {
        // Nearly every command asks, and a ref is usually a file.
        Ok(self.common_dir.join(name).is_file() || self.commit_of(name)?.is_some())
    }

    /// Keeps a commit under a ref of its own, which nothing of ours ever removes. Returns the ref's name.
    pub fn set_aside(&self, commit: &str, agent: &str) -> Result<String> {
        let name = format!("refs/scholion/kept/{}", short(commit));
        set_ref(self, &name, commit, agent).map(|()| name)
    }
}

fn set_ref(checkout: &Checkout, name: &str, commit: &str, agent: &str) -> Result<()> {
    // Only the holder of the task's lock writes these refs, so a lock file here was left by a killed process.
    let _ = fs::remove_file(checkout.common_dir.join(format!("{name}.lock")));
    let git = checkout.git("update-ref --create-reflog -m checkpoint").args([name, commit]);
    git.acting_as(agent).without_hooks().run()
}

/// The ref has the same name in the user's repo and on its remote.
pub fn task_ref(task_id: &str) -> String {
    format!("refs/scholion/tasks/{task_id}")
}

/// This ref is never pushed.
fn history_ref(task_id: &str) -> String {
    format!("refs/scholion/history/{task_id}")
}
