//! Clearing away what finished work has left. No record is ever deleted here.

use std::fs;
use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use scholion_code::reset_index;
use scholion_model::{Checkpoint, Result, Task, TaskState, text};
use serde::{Deserialize, Serialize};

use crate::Engine;
use crate::config::Local;
use crate::place::Place;
use crate::site::Site;

/// No agent session lasts this long, and nobody opens an older receipt.
const KEEP_SENT_SECS: i64 = 7 * 24 * 3600;
/// Anything older in the scratch folder was left by a killed process.
const KEEP_SCRATCH: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GcRequest {
    pub dry_run: bool,
    /// Also remove finished workspaces that hold something unsaved.
    pub force: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct GcReply {
    /// The slugs of the tasks whose workspace was removed.
    pub workspaces: Vec<String>,
    /// Likewise for refs, each with the commit that it pointed at.
    pub refs: Vec<(String, String)>,
    pub ledger_entries: usize,
    pub receipts: usize,
    /// Versions of files that the index held and trunk's checkout no longer has.
    pub index_files: usize,
    pub freed_bytes: u64,
    /// What was left, each with the reason.
    pub kept: Vec<String>,
}

impl Engine {
    /// For the caller's repo, or for every repo from outside one.
    pub fn gc(&self, request: &GcRequest) -> Result<GcReply> {
        let place = self.place()?;
        self.notice_landings(&place)?;
        let mut reply = GcReply::default();
        for repo in self.repos_in_reach(&place)? {
            let local = match self.local(&place, repo) {
                Ok(local) => local,
                Err(error) => {
                    reply.kept.push(error.message);
                    continue;
                }
            };
            for task in
                self.store.tasks()?.iter().filter(|task| task.repo_id == local.repo.id && task.state.is_finished())
            {
                if let Err(error) = self.clear_task(&place, &local, task, request, &mut reply) {
                    reply.kept.push(format!("{}: {error}", task.slug));
                }
            }
            self.clear_index(&local, request, &mut reply)?;
        }
        let before = self.store.now().plus_secs(-KEEP_SENT_SECS);
        [reply.ledger_entries, reply.receipts] = self.store.count_sent_before(before)?;
        if !request.dry_run {
            self.store
                .write(|| self.store.forget_sent_before(before).and_then(|()| self.store.forget_old_sessions()))?;
            let is_old = |entry: &fs::DirEntry| {
                entry
                    .metadata()
                    .and_then(|meta| meta.modified())
                    .is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEEP_SCRATCH))
            };
            for entry in self.scratch().read_dir().into_iter().flatten().flatten().filter(is_old) {
                let size = size_of(&entry.path());
                reply.freed_bytes += fs::remove_dir_all(entry.path()).map_or(0, |()| size);
            }
        }
        Ok(reply)
    }

    fn clear_task(
        &self,
        place: &Place,
        local: &Local,
        task: &Task,
        request: &GcRequest,
        reply: &mut GcReply,
    ) -> Result<()> {
        let lock = self.lock_task(task)?;
        let task = self.reload(task)?;
        let workspace = self.find_workspace(place, &local.repo, &task)?.filter(|_| !task.here);
        if !task.state.is_finished() || (workspace.is_none() && !lock.has_ref(&local.home)?) {
            return Ok(());
        }
        let (last, has_copy) = (self.store.last_checkpoint(&task.id)?, self.has_copy(&task)?);
        let mut unsaved =
            workspace.as_ref().map(|workspace| self.unsaved_in(workspace, &task)).transpose()?.unwrap_or_default();
        if last.as_ref().filter(|_| !has_copy).map(|last| has_unlanded_work(local, &task, last)).transpose()?
            == Some(true)
        {
            unsaved.push("work that is not on trunk".to_owned());
        }
        if !unsaved.is_empty() && !request.force {
            reply.kept.push(format!("{}: {}", task.slug, text::listed(&unsaved, 5)));
            return Ok(());
        }
        reply.freed_bytes += workspace.as_ref().map_or(0, |workspace| size_of(&workspace.root));
        reply.workspaces.extend(workspace.as_ref().map(|_| task.slug.clone()));
        reply.refs.extend(last.map(|last| (task.slug.clone(), last.commit)));
        if request.dry_run {
            return Ok(());
        }
        self.remove_workspace(&lock, &local.home, &task)?;
        // Only the machine with the task's files can tell that all of them have landed.
        if !has_copy {
            self.delete_pushed(local, &task)?;
        }
        lock.delete_ref(&local.home)
    }

    /// The index only grows, so once enough of it is unused it is built again.
    fn clear_index(&self, local: &Local, request: &GcRequest, reply: &mut GcReply) -> Result<()> {
        let site = Site::new(local.repo.clone(), None, local.home.clone(), local.home.status()?);
        let live = self.build_index(&site)?.files;
        let unused = self.with_indexes(&site.repo, |indexes| indexes.code.stored_files())?.saturating_sub(live);
        if unused * 10 <= live {
            return Ok(());
        }
        reply.index_files += unused;
        if !request.dry_run {
            let folder = self.index_folder(&site.repo);
            let before = size_of(&folder);
            reset_index(&folder)?;
            self.build_index(&site)?;
            reply.freed_bytes += before.saturating_sub(size_of(&folder));
        }
        Ok(())
    }
}

/// A task may be edited after it was put on a branch, or be closed by mistake. Its ref is then the only copy.
pub(crate) fn has_unlanded_work(local: &Local, task: &Task, last: &Checkpoint) -> Result<bool> {
    let was_merged_here =
        task.landed.is_some() && task.approval.as_ref().is_some_and(|approval| approval.tree == last.tree);
    let was_exported =
        task.landed.is_some() && task.exported.as_ref().is_some_and(|exported| exported.checkpoint == last.commit);
    if task.state != TaskState::Merged || task.here || was_merged_here || was_exported {
        return Ok(false);
    }
    Ok(crate::landing::commit_holding(&local.home, last, &local.trunk()?.1)?.is_none()
        && local.home.tree_of(&last.base)? != last.tree)
}

fn size_of(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => {
            path.read_dir().into_iter().flatten().flatten().map(|entry| size_of(&entry.path())).sum()
        }
        meta => meta.map_or(0, |meta| meta.len()),
    }
}
