//! A task's folder: making it, and finding it again.

use std::fs;
use std::path::{Path, PathBuf};

use scholion_model::{Checkpoint, Code, Error, IoContext, Repo, Result, Task, text};
use scholion_store::WorkspaceRow;
use scholion_vcs::{Checkout, FileLock, Head, Status, TaskStore};

use super::LockedTask;
use super::reconnect::{Folder, reconnect};
use crate::config::Local;
use crate::machines::require_commit;
use crate::place::Place;
use crate::site::Site;
use crate::{Engine, path_text};

impl Engine {
    /// The task's lock alone, which is enough to take a checkpoint. Take it before any transaction.
    pub(crate) fn lock_checkpoints(&self, task: &Task) -> Result<TaskStore> {
        TaskStore::lock(&self.settings.home, &task.id)
    }

    /// Git's list of worktrees is not safe to change from two processes at once.
    pub(super) fn lock_worktrees(&self, repo_id: &str) -> Result<FileLock> {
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
        self.ensure_workspace_in(place, &self.local_of(place, task)?, task)
    }

    pub(super) fn ensure_workspace_in(&self, place: &Place, local: &Local, task: &Task) -> Result<Checkout> {
        let repo = &local.repo;
        if task.here {
            self.require_seat(task)?;
            self.remember_workspace(task, &local.home, None, None)?;
            return Ok(local.home.clone());
        }
        let lock = self.lock_checkpoints(task)?;
        let task = self.reload(task)?;
        if let Some(workspace) = self.find_workspace(place, repo, &task)? {
            return Ok(workspace);
        }
        if !task.has_files() {
            return Err(Error::wrong_state(format!("task {} is {}", task.slug, task.state), "see `av task list`"));
        }
        let mut path = self.workspace_path(repo, &task.slug);
        let mut reconnected = None;
        if let Some(known) = self.store.workspace(&self.machine, &task.id)? {
            path = PathBuf::from(known.path);
            let folder = Folder::at(&path, &task);
            if folder == Folder::Taken {
                let message =
                    format!("{} was the workspace of {}, and is another checkout now", path.display(), task.slug);
                return Err(Error::new(Code::Conflict, message, "move it aside, then run the command again"));
            }
            reconnected = reconnect(self, &lock, &local.home, &task, &path)?;
            if let Some(workspace) = reconnected.take_if(|_| folder == Folder::Pruned) {
                return Ok(workspace);
            }
        }
        let workspace = reconnected.map_or_else(|| self.create_workspace(&lock, local, &task, &path), Ok)?;
        // The repo's hook and its set-up command may well call `av`.
        drop(lock);
        self.set_up(local, &workspace);
        Ok(workspace)
    }

    pub(crate) fn find_workspace(&self, place: &Place, repo: &Repo, task: &Task) -> Result<Option<Checkout>> {
        let is_its = |checkout: &Checkout| checkout.task_id().as_ref() == Some(&task.id);
        let row = self.store.workspace(&self.machine, &task.id)?;
        let known = row.as_ref().and_then(|row| Checkout::at(Path::new(&row.path)));
        let own = place.checkout.clone().filter(is_its);
        if let Some(known) = known.filter(|known| task.here || is_its(known)) {
            return match own.filter(|own| own.root != known.root) {
                Some(copy) => Err(Error::new(
                    Code::Conflict,
                    format!("{} is only a copy of the workspace of {}", copy.root.display(), task.slug),
                    format!("bring your edits to {}, and work there", text::shell_word(&known.root.to_string_lossy())),
                )),
                None => Ok(Some(known)),
            };
        }
        // It was moved, or the store was imported from the home that made it.
        let moved_with_git = || {
            let home = self.home_checkout(place, repo).ok().filter(|_| row.is_some())?;
            Checkout::at(&home.worktree_of(&task.id)?.path).filter(is_its)
        };
        let at_usual_path = || Checkout::at(&self.workspace_path(repo, &task.slug)).filter(is_its);
        let Some(found) = moved_with_git().or(own).or_else(at_usual_path) else { return Ok(None) };
        if !found.is_linked_both_ways() && !self.is_read_only {
            found.repair_worktree(&found.root)?;
        }
        self.remember_workspace(task, &found, None, None)?;
        Ok(Some(found))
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
    fn create_workspace(&self, lock: &TaskStore, local: &Local, task: &Task, path: &Path) -> Result<Checkout> {
        let Local { repo, home, .. } = local;
        let was_known = self.store.workspace(&self.machine, &task.id)?.is_some();
        path_text(path)?;
        let last = self.newest_at_hand(home, repo, task)?;
        let head = match &last {
            Some(last) => require_commit(home, task, last).map(|()| last.head.clone())?,
            None => self.first_head(local, task)?,
        };
        let parent = path.parent().unwrap_or(path);
        fs::create_dir_all(parent).doing("create", parent)?;
        let workspace = {
            let _worktrees = self.lock_worktrees(&repo.id)?;
            home.add_worktree(path, &head, &task.id, &lock.lock)?
        };
        let locked = LockedTask::holding(lock, task.clone(), Some(workspace.clone()))?;
        let mut site = Site::new(repo.clone(), Some(task.clone()), workspace.clone(), Status::clean(&head));
        self.fill_workspace(&locked, &mut site, last.as_ref()).inspect_err(|_| {
            // Nobody has written here yet, and the error that matters is the first.
            let _ = locked.remove_worktree(self, home, &workspace.root);
            if last.is_none() {
                let _ = locked.delete_refs(home);
                lock.discard();
            }
        })?;
        if let Some(last) = last.filter(|_| was_known) {
            self.warn(format!(
                "the workspace of {} was missing, and was made again from checkpoint {}",
                task.slug, last.number
            ));
        }
        Ok(workspace)
    }

    fn set_up(&self, local: &Local, workspace: &Checkout) {
        let hook = workspace.commit_of("HEAD").and_then(|head| workspace.run_post_checkout(&head.unwrap_or_default()));
        if let Err(error) = hook {
            self.warn(format!("the repo's post-checkout hook: {error}"));
        }
        self.provision(local, workspace);
        if workspace.has_submodules() {
            self.warn("submodules start empty in a workspace; to fill them: git submodule update --init");
        }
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

    fn fill_workspace(&self, locked: &LockedTask, site: &mut Site, last: Option<&Checkpoint>) -> Result<()> {
        let (task, workspace) = (&locked.task, site.checkout.clone());
        workspace.check_out_files(&locked.store.lock).map_err(|error| match error.message.contains("filter") {
            true => Error {
                hint: "make the filter work in a new worktree, or work in this checkout with `av task start --here`"
                    .into(),
                ..error
            },
            false => error,
        })?;
        let mut tree = workspace.tree_of(site.head()?)?;
        if let Some(last) = last.filter(|last| last.tree != tree) {
            let before = super::snapshot(self, site)?;
            locked.switch_files(self, site, &before, &last.tree, Head::Stays)?;
            tree.clone_from(&last.tree);
        }
        self.note_arrival(task, &workspace, last)?;
        if !self.has_copy(task)? {
            self.save_tree(&locked.store, site, &tree, "start")?;
        }
        workspace.finish_worktree()
    }

    /// Where the caller should go, if its own folder has just been removed.
    pub(crate) fn way_out(&self, home: &Checkout) -> Option<String> {
        self.caller.folder.as_ref().filter(|folder| !folder.exists()).map(|_| home.root.display().to_string())
    }

    pub(crate) fn scratch(&self) -> PathBuf {
        self.settings.home.join("tmp")
    }
}
