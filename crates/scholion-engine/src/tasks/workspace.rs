//! A task's folder: making it, finding it again, and removing it when nothing in it would be lost.

use std::fs;
use std::path::{Path, PathBuf};

use scholion_model::{Checkpoint, Error, IoContext, Repo, Result, Task, text};
use scholion_store::WorkspaceRow;
use scholion_vcs::{Checkout, FileLock, Head, Status, TaskStore};

use crate::config::Local;
use crate::machines::require_commit;
use crate::place::Place;
use crate::site::Site;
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
        let local = self.local(place, repo.clone())?;
        if task.here {
            self.require_seat(task)?;
            self.remember_workspace(task, &local.home, None, None)?;
            return Ok(local.home);
        }
        let lock = self.lock_task(task)?;
        let task = self.reload(task)?;
        match self.find_workspace(place, repo, &task)? {
            Some(workspace) => Ok(workspace),
            None if task.has_files() => self.create_workspace(&lock, &local, &task),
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
        found.iter().try_for_each(|found| self.remember_workspace(task, found, None, None))?;
        Ok(found)
    }

    pub(crate) fn remember_workspace(
        &self,
        task: &Task,
        workspace: &Checkout,
        stamp: Option<String>,
        checkpoint: Option<i64>,
    ) -> Result<()> {
        if self.is_read_only {
            return Ok(());
        }
        let row = WorkspaceRow { path: path_text(&workspace.root)?.to_owned(), stamp, checkpoint };
        self.store.write_lightly(|| self.store.save_workspace(&self.machine, &task.id, &row))
    }

    /// Makes the folder, with the files of the last checkpoint if there is one.
    pub(crate) fn create_workspace(&self, lock: &TaskStore, local: &Local, task: &Task) -> Result<Checkout> {
        let Local { repo, home, .. } = local;
        let known = self.store.workspace(&self.machine, &task.id)?;
        let path = known.as_ref().map_or_else(|| self.workspace_path(repo, &task.slug), |row| PathBuf::from(&row.path));
        path_text(&path)?;
        let last = self.newest_at_hand(home, repo, task)?;
        let head = match &last {
            Some(last) => self.head_to_restore(home, &path, task, last)?,
            None => self.first_head(local, task)?,
        };
        let parent = path.parent().unwrap_or(&path);
        fs::create_dir_all(parent).doing("create", parent)?;
        let workspace = {
            let _worktrees = self.lock_worktrees(&repo.id)?;
            home.add_worktree(&path, &head, &task.id, &lock.lock)?
        };
        let site = Site::new(repo.clone(), Some(task.clone()), workspace.clone(), Status::clean(&head));
        self.fill_workspace(lock, &site, task, last.as_ref()).inspect_err(|_| {
            // Best effort: the error that matters is the first.
            let _ =
                self.lock_worktrees(&repo.id).and_then(|_worktrees| home.remove_worktree(&workspace.root, &lock.lock));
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
        self.provision(local, &workspace);
        if workspace.has_submodules() {
            self.warn("submodules start empty in a workspace; to fill them: git submodule update --init");
        }
        Ok(workspace)
    }

    /// The task's base, or trunk if only another machine has that commit.
    fn first_head(&self, local: &Local, task: &Task) -> Result<String> {
        let base = || {
            task.base.as_ref().map_or(Ok(None), |base| {
                if self.is_shared() { local.home.commit_of(base) } else { Ok(Some(base.clone())) }
            })
        };
        if let Some(base) = base()? {
            return Ok(base);
        }
        self.fetch_trunk(local)?;
        base()?.map_or_else(|| local.trunk().map(|(_, tip)| tip), Ok)
    }

    fn head_to_restore(&self, home: &Checkout, path: &Path, task: &Task, last: &Checkpoint) -> Result<String> {
        require_commit(home, task, last)?;
        // Git remembers commits made in a deleted workspace after its last checkpoint.
        match home.head_of_worktree(path)? {
            Some(head) if head != last.head && home.is_ancestor(&last.head, &head)? => Ok(head),
            _ => Ok(last.head.clone()),
        }
    }

    fn fill_workspace(&self, lock: &TaskStore, site: &Site, task: &Task, last: Option<&Checkpoint>) -> Result<()> {
        let workspace = &site.checkout;
        workspace.check_out_files(&lock.lock)?;
        let mut tree = workspace.tree_of(site.head()?)?;
        if let Some(last) = last.filter(|last| Some(&last.head) == site.status.head.as_ref() && last.tree != tree) {
            workspace.snapshot(&site.status, &self.scratch())?.switch_to(
                &last.tree,
                Head::Stays,
                self.agent(),
                lock,
            )?;
            workspace.track_ignored(&last.tree)?;
            tree.clone_from(&last.tree);
        }
        self.note_arrival(task, workspace, last)?;
        if !self.has_copy(task)? {
            self.save_tree(lock, site, &tree, "start")?;
        }
        workspace.finish_worktree()
    }

    /// Removes a finished task's workspace if nothing in it would be lost. The task has ended whatever happens here.
    pub(crate) fn tidy(&self, lock: &TaskStore, place: &Place, task: &Task) {
        let tidy = || -> Result<()> {
            let (repo, task) = (self.repo_of(task)?, self.reload(task)?);
            let workspace = self.find_workspace(place, &repo, &task)?.filter(|_| !task.here);
            let unsaved =
                workspace.as_ref().map(|workspace| self.unsaved_in(workspace, &task)).transpose()?.unwrap_or_default();
            match workspace {
                _ if !task.state.is_finished() => Ok(()),
                Some(kept) if !unsaved.is_empty() => {
                    self.warn(format!(
                        "kept {}, since no checkpoint holds: {}",
                        kept.root.display(),
                        text::listed(&unsaved, 5)
                    ));
                    Ok(())
                }
                _ => self.home_checkout(place, &repo).map_or(Ok(()), |home| self.remove_workspace(lock, &home, &task)),
            }
        };
        tidy().unwrap_or_else(|error| self.warn(format!("the workspace was not removed: {error}")));
    }

    /// What is in the workspace and not in the task's last checkpoint.
    pub(crate) fn unsaved_in(&self, workspace: &Checkout, task: &Task) -> Result<Vec<String>> {
        let status = workspace.status()?;
        let mut unsaved = [status.unsaved.clone(), workspace.precious_files()?].concat();
        if !self.is_saved(task, &status)? {
            let tree = workspace.snapshot(&status, &self.scratch())?.tree;
            if self.checkpoint_here(task)?.is_none_or(|last| last.tree != tree || Some(last.head) != status.head) {
                unsaved.push("edits since the last checkpoint".to_owned());
            }
        }
        Ok(unsaved)
    }

    /// Deletes the task's workspace with whatever is in it, and git's note of it and ours.
    pub(crate) fn remove_workspace(&self, lock: &TaskStore, home: &Checkout, task: &Task) -> Result<()> {
        if let Some(row) = self.store.workspace(&self.machine, &task.id)?.filter(|_| !task.here) {
            let path = Path::new(&row.path);
            let workspace = Checkout::at(path).filter(|found| found.task_id().as_ref() == Some(&task.id));
            // Whatever else is at that path now is not ours to delete.
            if workspace.is_some() || !path.exists() {
                let _worktrees = self.lock_worktrees(&task.repo_id)?;
                workspace
                    .map_or_else(|| home.clone(), |workspace| workspace.main())
                    .remove_worktree(path, &lock.lock)?;
            }
        }
        lock.discard();
        self.store.write_lightly(|| self.store.remove_workspace(&self.machine, &task.id))
    }

    /// Where the caller should go, if its own folder has just been removed.
    pub(crate) fn way_out(&self, home: &Checkout) -> Option<String> {
        self.caller.folder.as_ref().filter(|folder| !folder.exists()).map(|_| home.root.display().to_string())
    }

    /// Runs `work` in a worktree at `commit` that is removed afterwards.
    pub(crate) fn in_scratch_worktree<T>(
        &self,
        local: &Local,
        commit: &str,
        branches: &FileLock,
        work: impl FnOnce(&Checkout) -> Result<T>,
    ) -> Result<T> {
        let path = self.settings.home.join("checks").join(&local.repo.id);
        // It is never marked as finished, so one that a killed process left is cleared here.
        let worktree = self
            .lock_worktrees(&local.repo.id)
            .and_then(|_worktrees| local.home.add_worktree(&path, commit, "check", branches))?;
        let result = worktree.check_out_files(branches).and_then(|()| work(&worktree));
        let _worktrees = self.lock_worktrees(&local.repo.id)?;
        local.home.remove_worktree(&path, branches)?;
        result
    }

    pub(crate) fn scratch(&self) -> PathBuf {
        self.settings.home.join("tmp")
    }
}
