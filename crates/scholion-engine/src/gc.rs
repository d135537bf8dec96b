//! Clearing away what finished work has left. No record is ever deleted here.

use std::fs;
use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use scholion_code::reset_index;
use scholion_model::{Checkpoint, EventKind, Result, Task, TaskState, text};
use serde::{Deserialize, Serialize};

use crate::Engine;
use crate::config::Local;
use crate::place::Place;
use crate::site::Site;
use crate::tasks::{LockedTask, Removal, Trash};

/// No agent session lasts this long, and nobody opens an older receipt.
const KEEP_SENT_SECS: i64 = 7 * 24 * 3600;
/// Anything older in the scratch folder was left by a killed process.
const KEEP_SCRATCH: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GcRequest {
    pub dry_run: bool,
    /// Also clear finished tasks that hold something unsaved. Their checkpoints go, and other files move to the trash.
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
    /// The folders in the trash that were deleted, being over 30 days old.
    #[serde(default)]
    pub trash: Vec<String>,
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
        for folder in Trash::of(self).expired() {
            let size = size_of(&folder);
            if request.dry_run || fs::remove_dir_all(&folder).is_ok() {
                reply.freed_bytes += size;
                reply.trash.extend(folder.file_name().map(|name| name.to_string_lossy().into_owned()));
            }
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
        let has_row = self.store.workspace(&self.machine, &task.id)?.is_some();
        if !has_row && !local.home.has_task_ref(&task.id)? && !local.home.has_history_ref(&task.id)? {
            return Ok(());
        }
        let locked = LockedTask::acquire(self, place, task)?;
        let task = &locked.task;
        if !task.state.is_finished() {
            return Ok(());
        }
        let removal = Removal::plan(self, &locked, &local.home)?;
        // Only the machine with the task's files can tell whether all of them have landed.
        let (last, has_copy) = (self.store.last_checkpoint(&task.id)?, self.has_copy(task)?);
        let unlanded = if has_copy || request.force { None } else { self.reason_to_keep_checkpoints(place, task)? };
        let mut reasons = if request.force { Vec::new() } else { removal.unsaved.clone() };
        reasons.extend(removal.in_use.clone());
        // The workspace of a merged task is where the rest of its work is easiest to carry on from.
        let keeps_workspace = !reasons.is_empty() || (unlanded.is_some() && task.state == TaskState::Merged);
        reasons.extend(unlanded);
        if !reasons.is_empty() {
            reply.kept.push(format!("{}: {}", task.slug, text::listed(&reasons, 5)));
        }
        if keeps_workspace {
            return Ok(());
        }
        let size = removal.folder().map(size_of);
        if !request.dry_run {
            removal.carry_out(self)?;
        }
        reply.freed_bytes += size.unwrap_or(0);
        reply.workspaces.extend(size.map(|_| task.slug.clone()));
        if !reasons.is_empty() {
            return Ok(());
        }
        reply.refs.extend(last.map(|last| (task.slug.clone(), last.commit)));
        if request.dry_run {
            return Ok(());
        }
        if !has_copy {
            self.delete_pushed(local, task)?;
        }
        locked.delete_refs(&local.home)
    }

    /// A finished task's refs may be the only copy of its work.
    pub(crate) fn reason_to_keep_checkpoints(&self, place: &Place, task: &Task) -> Result<Option<String>> {
        // What a restore took out of the user's own checkout is nowhere else.
        if task.here && self.store.events_of(&task.id)?.iter().any(|event| event.kind == EventKind::Restored) {
            return Ok(Some("the files as they were before a restore".to_owned()));
        }
        if task.state == TaskState::Merged {
            let paths = self.unlanded_work(place, task)?;
            return Ok((!paths.is_empty()).then(|| format!("work that is not on trunk ({})", text::listed(&paths, 5))));
        }
        let home = self.home_checkout(place, &self.repo_of(task)?)?;
        let holds_work = |saved: &Checkpoint| home.tree_of(&saved.base).is_ok_and(|base| base != saved.tree);
        let has_work = self.store.checkpoints(&task.id)?.iter().rev().any(holds_work);
        Ok(has_work.then(|| "the checkpoints of an abandoned task".to_owned()))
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

fn size_of(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => {
            path.read_dir().into_iter().flatten().flatten().map(|entry| size_of(&entry.path())).sum()
        }
        meta => meta.map_or(0, |meta| meta.len()),
    }
}
