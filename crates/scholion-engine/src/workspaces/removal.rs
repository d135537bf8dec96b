//! Removing a workspace, when it is proved that nothing in it would be lost.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use scholion_model::{Checkpoint, Repo, Result, Task, TaskState, short, text};
use scholion_store::Written;
use scholion_vcs::{Checkout, Disk, JjWork, Proof, UnsavedKind, WorktreeEntry, user_of};

use crate::context::Context;
use crate::repos::location;
use crate::repos::location::Location;
use crate::repos::trunk::trunk_tip;
use crate::workspaces::gate::LockedTask;
use crate::workspaces::proof::unlanded_paths;
use crate::workspaces::snapshot::is_key_file;
use crate::workspaces::trash::Trash;
use crate::workspaces::{branches, checkpoints, fence, machines};

/// No task writes so many records of one kind.
const MOST_RECORDS: usize = 100_000;

/// What removing a task's workspace would take. Finding that out changes nothing.
pub(crate) struct Removal<'a> {
    locked: &'a LockedTask,
    /// A checkout of the repo that the workspace belongs to.
    home: Checkout,
    entry: Option<WorktreeEntry>,
    last: Option<Checkpoint>,
    jj: JjWork,
    /// Why the workspace has to stay, whatever is in it.
    pub(crate) in_use: Option<String>,
    /// What is in it and nowhere else. It stays too, unless someone insists.
    pub(crate) unsaved: Vec<String>,
    /// What goes to the trash if it is removed, each with its name there.
    to_trash: Vec<(PathBuf, PathBuf)>,
}

impl<'a> Removal<'a> {
    pub(crate) fn plan(cx: &Context, locked: &'a LockedTask, home: &Checkout) -> Result<Self> {
        let task = &locked.task;
        let workspace = locked.workspace.as_ref().filter(|_| !task.here);
        let home = workspace.filter(|workspace| !workspace.shares_repo_with(home)).map_or(home.clone(), Checkout::main);
        let mut last = machines::checkpoint_here(cx, task)?;
        if let Some(saved) = &last
            && home.commit_of(&saved.commit)?.is_none()
        {
            last = None;
        }
        let entry = workspace.unwrap_or(&home).worktree_of(&task.id);
        let (in_use, unsaved, to_trash) = Default::default();
        let mut removal = Self { locked, home, entry, last, jj: locked.store.jj_work(), in_use, unsaved, to_trash };
        removal.in_use = removal.reason_to_stay(workspace);
        if let Some(workspace) = workspace {
            removal.add_files(cx, workspace)?;
        }
        removal.add_submodule_repos()?;
        Ok(removal)
    }

    fn reason_to_stay(&self, workspace: Option<&Checkout>) -> Option<String> {
        if let Some(reason) = self.entry.as_ref().and_then(WorktreeEntry::lock_reason) {
            let reason = if reason.is_empty() { reason } else { format!(" ({reason})") };
            return Some(format!("it is locked with `git worktree lock`{reason}"));
        }
        if self.jj.has_other_workspaces {
            return Some("other jj workspaces were made from it; see `jj workspace list`".to_owned());
        }
        user_of(&workspace?.root).map(|user| format!("it is in use by {user}"))
    }

    fn add_files(&mut self, cx: &Context, workspace: &Checkout) -> Result<()> {
        let tree = match &self.last {
            Some(last) => last.tree.clone(),
            None => workspace.empty_tree()?,
        };
        let sessions = cx.store.recent_sessions(&cx.machine, &self.locked.task.repo_id)?;
        let written: Vec<PathBuf> = sessions.iter().flat_map(|session| &session.edited).map(PathBuf::from).collect();
        let proof = Proof { tree: &tree, original: &self.home.root, written: &written, scratch: &cx.scratch() };
        for found in workspace.unsaved_files(proof)? {
            if found.kind != UnsavedKind::LikelyBuilt {
                self.unsaved.push(found.to_string());
            }
            self.to_trash.push((workspace.root.join(&found.path), found.path));
        }
        Ok(())
    }

    fn add_submodule_repos(&mut self) -> Result<()> {
        let Some(entry) = &self.entry else { return Ok(()) };
        for repo in entry.unpushed_submodules()? {
            let name = repo.strip_prefix(entry.git_dir.join("modules")).unwrap_or(&repo).display().to_string();
            self.unsaved.push(format!("{name} (commits in a submodule)"));
            self.to_trash.push((repo, format!("{name}.git").into()));
        }
        Ok(())
    }

    /// Returns the folder that would go.
    pub(crate) fn folder(&self) -> Option<&Path> {
        self.locked.workspace.as_ref().filter(|_| !self.locked.task.here).map(|workspace| &*workspace.root)
    }

    /// Removes the workspace. Even what is `unsaved` is not destroyed: it goes to the trash, or under a ref.
    pub(crate) fn carry_out(mut self, cx: &Context) -> Result<()> {
        let (locked, task) = (self.locked, &self.locked.task);
        if let Some(last) = &self.last {
            checkpoints::keep_checkpoints(cx, &locked.store, &self.home, last)?;
        }
        if let Some(workspace) = locked.workspace.as_ref().filter(|_| !task.here) {
            locked.store.keep_staged(workspace, &workspace.status()?, &cx.scratch(), cx.agent())?;
            // Records may hold text from a file that only this workspace's rules make private.
            self.home.keep_private_as_in(workspace, &paths_in_records(cx, &task.id)?)?;
        }
        self.keep_git_commits(cx)?;
        self.keep_jj_commits(cx)?;
        if !self.to_trash.is_empty() {
            let folder = Trash::of(cx).take(&location::repo_of(cx, task)?.name, &task.slug, &self.to_trash)?;
            let names: Vec<String> = self.to_trash.iter().map(|(_, name)| name.display().to_string()).collect();
            cx.warn(format!(
                "no checkpoint holds {}; moved to {}, which `av gc` empties after 30 days",
                text::listed(&names, 5),
                folder.display()
            ));
        }
        // Whatever else is at the workspace's path by now is not ours to delete.
        let gone = self.entry.as_ref().map(|entry| &*entry.path).filter(|path| !path.exists());
        if let Some(path) = self.folder().or(gone) {
            locked.remove_worktree(cx, &self.home, path)?;
        }
        self.delete_branches(cx)?;
        locked.store.discard();
        cx.store.write_lightly(|| cx.store.remove_workspace(&cx.machine, &task.id))
    }

    /// Deletes the workspace's branch if its work has landed, or another branch of the user's holds it.
    fn delete_branches(&self, cx: &Context) -> Result<()> {
        let (home, task) = (&self.home, fence::reload(cx, &self.locked.task)?);
        let repo = location::repo_of(cx, &task)?;
        for (name, tip) in home.branches_of(&task.id)? {
            if !branches::has_made_name(&task, &name) || name == repo.trunk || home.is_checked_out(&name) {
                continue;
            }
            let is_empty = self.last.as_ref().map_or(Ok(false), |last| home.is_ancestor(&tip, &last.base))?;
            let is_held = is_empty || home.branches_with(&tip)?.iter().any(|other| other.starts_with("refs/heads/"));
            if is_held || self.has_landed(&repo, &task, &tip)? {
                self.locked.store.add_to_history(home, std::slice::from_ref(&tip), cx.agent())?;
                self.locked.delete_branch(cx, home, &name, &tip)?;
            } else if self.folder().is_some() {
                cx.warn(format!("branch {name} stays, since it has commits that {} lacks", repo.trunk));
            }
        }
        Ok(())
    }

    fn has_landed(&self, repo: &Repo, task: &Task, commit: &str) -> Result<bool> {
        let Some(last) = self.last.as_ref().filter(|_| task.state == TaskState::Merged) else { return Ok(false) };
        let Some(trunk) = trunk_tip(&self.home, repo)? else { return Ok(false) };
        Ok(self.is_in_last_checkpoint(commit)? && unlanded_paths(&self.home, repo, task, last, &trunk)?.is_empty())
    }

    /// The log of the worktree's `HEAD` goes with it, and may be all that leads to some commits.
    fn keep_git_commits(&self, cx: &Context) -> Result<()> {
        let Some(entry) = &self.entry else { return Ok(()) };
        let visited = self.home.visited_by(entry, self.last.as_ref().map(|last| &*last.head))?;
        self.locked.store.add_to_history(&self.home, &visited.all, cx.agent())?;
        for commit in &visited.stranded {
            if !self.is_in_last_checkpoint(commit)? {
                self.set_aside(cx, commit)?;
            }
        }
        Ok(())
    }

    /// After `git reset --soft`, the change of the commit that was left lives on in the files.
    fn is_in_last_checkpoint(&self, commit: &str) -> Result<bool> {
        let Some(last) = &self.last else { return Ok(false) };
        let Some(base) = self.home.merge_base(commit, &last.head)? else { return Ok(false) };
        Ok(self.home.merge(&base, commit, &last.commit)?.clean().as_ref() == Some(&last.tree))
    }

    fn keep_jj_commits(&mut self, cx: &Context) -> Result<()> {
        let (store, workspace) = (&self.locked.store, self.locked.workspace.as_ref());
        // Once the folder is gone, jj may have seen edits that no checkpoint did.
        let mut heads = self.jj.heads.clone();
        heads.extend(self.jj.files.clone().filter(|_| workspace.is_none()));
        if heads.is_empty() {
            return Ok(());
        }
        // jj skips git's filters, and takes in any file that is not ignored at the time.
        let disk = Disk::of(workspace.unwrap_or(&self.home));
        let is_private = |path: &PathBuf| is_key_file(path) || disk.is_private(path).unwrap_or(true);
        if store.paths_in_jj(&heads).map_or(true, |paths| paths.iter().any(is_private)) {
            self.to_trash.push((store.folder.clone(), "jj-store".into()));
            return Ok(());
        }
        store.import_from_jj(&self.home, &heads)?;
        store.add_to_history(&self.home, &heads, cx.agent())?;
        for commit in &heads {
            if !self.is_in_last_checkpoint(commit)? {
                self.set_aside(cx, commit)?;
            }
        }
        Ok(())
    }

    fn set_aside(&self, cx: &Context, commit: &str) -> Result<()> {
        let name = self.home.set_aside(commit, cx.agent())?;
        let slug = &self.locked.task.slug;
        cx.warn(format!("commit {} of {slug} is on no branch, and is kept: git log {name}", short(commit)));
        Ok(())
    }
}

/// Removes a finished task's workspace if nothing in it would be lost. The task has ended whatever happens here.
pub(crate) fn remove_if_safe(cx: &Context, location: &Location, locked: &LockedTask) {
    let remove_if_safe = || -> Result<()> {
        let task = fence::reload(cx, &locked.task)?;
        let home = location::home_checkout(cx, location, &location::repo_of(cx, &task)?).ok();
        let Some(home) = home.filter(|_| matches!(task.state, TaskState::Merged | TaskState::Abandoned)) else {
            return Ok(());
        };
        let removal = Removal::plan(cx, locked, &home)?;
        let unsaved = (!removal.unsaved.is_empty())
            .then(|| format!("no checkpoint holds: {}", text::listed(&removal.unsaved, 5)));
        let Some(reason) = removal.in_use.clone().or(unsaved) else { return removal.carry_out(cx) };
        let folder = removal.folder().or(removal.entry.as_ref().map(|entry| &*entry.git_dir));
        cx.warn(format!("kept {}, since {reason}", folder.unwrap_or(&locked.store.folder).display()));
        Ok(())
    };
    remove_if_safe().unwrap_or_else(|error| cx.warn(format!("the workspace was not removed: {error}")));
}

/// Returns the files from which the task's records keep text.
fn paths_in_records(cx: &Context, task_id: &str) -> Result<BTreeSet<String>> {
    let mut paths = BTreeSet::new();
    for &kind in scholion_model::Kind::ALL {
        for own in cx.store.current_records(Written::InTask(task_id), kind, MOST_RECORDS)? {
            paths.extend(own.record.anchors.into_iter().map(|anchor| anchor.path));
            paths.extend(own.record.diff.into_iter().map(|part| part.path));
        }
    }
    Ok(paths)
}
