//! A task's folder: making it, finding it again, and removing it when nothing in it would be lost.

use std::fs;
use std::path::{Path, PathBuf};

use scholion_model::{Checkpoint, Code, Error, IoContext, Repo, Result, Task, short, text};
use scholion_store::WorkspaceRow;
use scholion_vcs::{Checkout, FileLock, Status, TaskStore};

use crate::place::Place;
use crate::site::{Site, no_commit, trunk_tip};
use crate::{Engine, path_text};

impl Engine {
    /// Orders everything that reads or changes the task's files across processes. Take it before any transaction.
    pub(crate) fn lock_task(&self, task: &Task) -> Result<TaskStore> {
        TaskStore::lock(&self.settings.home, &task.id)
    }

    /// Git's list of worktrees is not safe to change from two processes at once.
    fn lock_worktrees(&self, repo_id: &str) -> Result<FileLock> {
        FileLock::acquire(&self.settings.home.join("locks").join(format!("{repo_id}.worktrees")))
    }

    pub(crate) fn workspace_path(&self, repo: &Repo, slug: &str) -> PathBuf {
        self.settings.workspace_root.join(&repo.name).join(slug)
    }

    /// The task's folder. One that is missing is made again from the last checkpoint.
    pub(crate) fn ensure_workspace(&self, place: &Place, repo: &Repo, task: &Task) -> Result<Checkout> {
        if let Some(workspace) = self.find_workspace(place, repo, task)? {
            return Ok(workspace);
        }
        let home = self.home_checkout(place, repo)?;
        if task.here {
            self.remember_workspace(task, &home, None)?;
            return Ok(home);
        }
        let lock = self.lock_task(task)?;
        let task = self.reload(task)?;
        match self.find_workspace(place, repo, &task)? {
            Some(workspace) => Ok(workspace),
            None if task.has_files() => self.create_workspace(&lock, &home, repo, &task),
            None => Err(Error::wrong_state(format!("task {} is {}", task.slug, task.state), "see `av task list`")),
        }
    }

    pub(crate) fn find_workspace(&self, place: &Place, repo: &Repo, task: &Task) -> Result<Option<Checkout>> {
        let is_its = |checkout: &Checkout| checkout.task_id().as_ref() == Some(&task.id);
        let row = self.store.workspace(&self.machine, &task.id)?;
        if let Some(known) =
            row.and_then(|row| Checkout::at(Path::new(&row.path))).filter(|known| task.here || is_its(known))
        {
            return Ok(Some(known));
        }
        // It was moved with git, or the store was imported from the home that made it.
        let found =
            place.checkout.clone().into_iter().chain(Checkout::at(&self.workspace_path(repo, &task.slug))).find(is_its);
        found.iter().try_for_each(|found| self.remember_workspace(task, found, None))?;
        Ok(found)
    }

    pub(crate) fn remember_workspace(&self, task: &Task, workspace: &Checkout, stamp: Option<String>) -> Result<()> {
        let row = WorkspaceRow { path: path_text(&workspace.root)?.to_owned(), stamp };
        self.store.write_lightly(|| self.store.save_workspace(&self.machine, &task.id, &row))
    }

    /// Makes the folder, with the files of the last checkpoint if there is one.
    pub(crate) fn create_workspace(
        &self,
        lock: &TaskStore,
        home: &Checkout,
        repo: &Repo,
        task: &Task,
    ) -> Result<Checkout> {
        let known = self.store.workspace(&self.machine, &task.id)?;
        let path = known.as_ref().map_or_else(|| self.workspace_path(repo, &task.slug), |row| PathBuf::from(&row.path));
        path_text(&path)?;
        let last = self.store.last_checkpoint(&task.id)?;
        let head = match (&last, &task.base) {
            (Some(last), _) => self.head_to_restore(home, &path, task, last)?,
            (None, Some(base)) => base.clone(),
            (None, None) => trunk_tip(home, repo)?.ok_or_else(|| no_commit(repo))?,
        };
        let parent = path.parent().unwrap_or(&path);
        fs::create_dir_all(parent).doing("create", parent)?;
        let workspace = {
            let _worktrees = self.lock_worktrees(&repo.id)?;
            home.add_worktree(&path, &head, &task.id)?
        };
        let site = Site::new(repo.clone(), Some(task.clone()), workspace.clone(), Status::clean(&head));
        self.fill_workspace(lock, &site, last.as_ref()).inspect_err(|_| {
            // Best effort: the error that matters is the first.
            let _ = self.lock_worktrees(&repo.id).and_then(|_worktrees| home.remove_worktree(&workspace.root));
            if last.is_none() {
                let _ = lock.delete_ref(home);
                lock.discard();
            }
        })?;
        if let (Some(_), Some(last)) = (known, &last) {
            self.warn(format!(
                "the workspace of {} was missing, and was made again from checkpoint {}",
                task.slug, last.number
            ));
        }
        if let Err(error) = workspace.run_post_checkout(&head) {
            self.warn(format!("the repo's post-checkout hook: {error}"));
        }
        if workspace.has_submodules() {
            self.warn("submodules start empty in a workspace; to fill them: git submodule update --init");
        }
        Ok(workspace)
    }

    fn head_to_restore(&self, home: &Checkout, path: &Path, task: &Task, last: &Checkpoint) -> Result<String> {
        if home.commit_of(&last.commit)?.is_none() {
            let message =
                format!("the last checkpoint of {} ({}) is not in this clone", task.slug, short(&last.commit));
            let hint = "fetch it from the clone that has it: git fetch PATH 'refs/scholion/*:refs/scholion/*'";
            return Err(Error::new(Code::NotFound, message, hint));
        }
        // Git remembers commits made in a deleted workspace after its last checkpoint.
        match home.head_of_worktree(path)? {
            Some(head) if head != last.head && home.is_ancestor(&last.head, &head)? => Ok(head),
            _ => Ok(last.head.clone()),
        }
    }

    fn fill_workspace(&self, lock: &TaskStore, site: &Site, last: Option<&Checkpoint>) -> Result<()> {
        let workspace = &site.checkout;
        workspace.check_out_files()?;
        let mut tree = workspace.tree_of(site.head()?)?;
        if let Some(last) = last.filter(|last| Some(&last.head) == site.status.head.as_ref() && last.tree != tree) {
            workspace.snapshot(&site.status, &self.scratch())?.switch_files_to(&last.tree)?;
            tree.clone_from(&last.tree);
        }
        self.save_tree(lock, site, &tree, "start")?;
        workspace.finish_worktree()
    }

    /// Removes a finished task's workspace if its last checkpoint holds everything in it. Returns what keeps it.
    pub(crate) fn retire_workspace(&self, lock: &TaskStore, site: &Site, task: &Task) -> Result<Vec<String>> {
        let workspace = &site.checkout;
        if !task.here {
            // Looked at again, since an agent may still have been editing.
            let status = workspace.status()?;
            let mut unsaved = [status.unsaved.clone(), workspace.precious_files()?].concat();
            let last = self.store.last_checkpoint(&task.id)?;
            let tree = workspace.snapshot(&status, &self.scratch())?.tree;
            if last.is_none_or(|last| last.tree != tree || Some(last.head) != status.head) {
                unsaved.push("edits since the last checkpoint".to_owned());
            }
            if !unsaved.is_empty() {
                let (path, unsaved_text) = (workspace.root.display(), text::listed(&unsaved, 5));
                self.warn(format!("kept {path}, since no checkpoint holds: {unsaved_text}"));
                return Ok(unsaved);
            }
            let _worktrees = self.lock_worktrees(&task.repo_id)?;
            workspace.main().remove_worktree(&workspace.root)?;
        }
        lock.discard();
        self.store.write_lightly(|| self.store.remove_workspace(&self.machine, &task.id))?;
        Ok(Vec::new())
    }

    /// Clears git's note of a workspace whose folder is gone, and ours.
    pub(crate) fn forget_workspace(&self, lock: &TaskStore, home: &Checkout, task: &Task) -> Result<()> {
        let Some(row) = self.store.workspace(&self.machine, &task.id)? else { return Ok(()) };
        if !task.here && !Path::new(&row.path).exists() {
            let _worktrees = self.lock_worktrees(&task.repo_id)?;
            home.remove_worktree(Path::new(&row.path))?;
        }
        lock.discard();
        self.store.write_lightly(|| self.store.remove_workspace(&self.machine, &task.id))
    }

    pub(crate) fn scratch(&self) -> PathBuf {
        self.settings.home.join("tmp")
    }
}
