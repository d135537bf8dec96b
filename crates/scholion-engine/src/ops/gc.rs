//! Clearing away what finished work has left. No record is ever deleted here.

use std::fs;
use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use scholion_code::reset_index;
use scholion_model::{Checkpoint, EventKind, Result, Task, TaskState, text};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::index;
use crate::repos::config::LocalRepo;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::repos::{config, location};
use crate::workspaces::gate::LockedTask;
use crate::workspaces::removal::Removal;
use crate::workspaces::trash::Trash;
use crate::workspaces::{landed, machines, sharing, unlanded};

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

/// Clears the caller's repo, or every repo from outside one.
pub(crate) fn gc(cx: &Context, request: &GcRequest) -> Result<GcReply> {
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let mut reply = GcReply::default();
    for repo in location::repos_in_reach(cx, &location)? {
        let local = match config::local_repo(cx, &location, repo) {
            Ok(local) => local,
            Err(error) => {
                reply.kept.push(error.message);
                continue;
            }
        };
        for task in cx.store.tasks()?.iter().filter(|task| task.repo_id == local.repo.id && task.state.is_finished()) {
            if let Err(error) = clear_task(cx, &location, &local, task, request, &mut reply) {
                reply.kept.push(format!("{}: {error}", task.slug));
            }
        }
        clear_index(cx, &local, request, &mut reply)?;
    }
    for folder in Trash::of(cx).expired() {
        let size = size_of(&folder);
        if request.dry_run || fs::remove_dir_all(&folder).is_ok() {
            reply.freed_bytes += size;
            reply.trash.extend(folder.file_name().map(|name| name.to_string_lossy().into_owned()));
        }
    }
    let before = cx.store.now().plus_secs(-KEEP_SENT_SECS);
    [reply.ledger_entries, reply.receipts] = cx.store.count_sent_before(before)?;
    if !request.dry_run {
        cx.store.write(|| cx.store.forget_sent_before(before).and_then(|()| cx.store.forget_old_sessions()))?;
        let is_old = |entry: &fs::DirEntry| {
            entry
                .metadata()
                .and_then(|meta| meta.modified())
                .is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEEP_SCRATCH))
        };
        for entry in cx.scratch().read_dir().into_iter().flatten().flatten().filter(is_old) {
            let size = size_of(&entry.path());
            reply.freed_bytes += fs::remove_dir_all(entry.path()).map_or(0, |()| size);
        }
    }
    Ok(reply)
}

fn clear_task(
    cx: &Context,
    location: &Location,
    local: &LocalRepo,
    task: &Task,
    request: &GcRequest,
    reply: &mut GcReply,
) -> Result<()> {
    let has_row = cx.store.workspace(&cx.machine, &task.id)?.is_some();
    if !has_row && !local.home.has_task_ref(&task.id)? && !local.home.has_history_ref(&task.id)? {
        return Ok(());
    }
    let locked = LockedTask::acquire(cx, location, task)?;
    let task = &locked.task;
    if !task.state.is_finished() {
        return Ok(());
    }
    let removal = Removal::plan(cx, &locked, &local.home)?;
    // Only the machine with the task's files can tell whether all of them have landed.
    let (last, has_copy) = (cx.store.last_checkpoint(&task.id)?, machines::has_copy(cx, task)?);
    let unlanded = if has_copy || request.force { None } else { reason_to_keep_checkpoints(cx, location, task)? };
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
        removal.carry_out(cx)?;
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
        sharing::delete_pushed(cx, local, task)?;
    }
    locked.delete_refs(&local.home)
}

/// A finished task's refs may be the only copy of its work.
fn reason_to_keep_checkpoints(cx: &Context, location: &Location, task: &Task) -> Result<Option<String>> {
    // What a restore took out of the user's own checkout is nowhere else.
    if task.here && cx.store.events_of(&task.id)?.iter().any(|event| event.kind == EventKind::Restored) {
        return Ok(Some("the files as they were before a restore".to_owned()));
    }
    if task.state == TaskState::Merged {
        let paths = unlanded::unlanded_work(cx, location, task)?;
        return Ok((!paths.is_empty()).then(|| format!("work that is not on trunk ({})", text::listed(&paths, 5))));
    }
    let home = location::home_checkout(cx, location, &location::repo_of(cx, task)?)?;
    // Where git cannot say, nothing proves the checkpoint empty.
    let holds_work = |saved: &Checkpoint| !home.tree_of(&saved.base).is_ok_and(|base| base == saved.tree);
    let has_work = cx.store.checkpoints(&task.id)?.iter().rev().any(holds_work);
    Ok(has_work.then(|| "the checkpoints of an abandoned task".to_owned()))
}

/// The index only grows, so once enough of it is unused it is built again.
fn clear_index(cx: &Context, local: &LocalRepo, request: &GcRequest, reply: &mut GcReply) -> Result<()> {
    let working_copy = WorkingCopy::new(local.repo.clone(), None, local.home.clone(), local.home.status()?);
    let live = index::build_index(cx, &working_copy)?.files;
    let unused =
        index::with_indexes(cx, &working_copy.repo, |indexes| indexes.code.stored_files())?.saturating_sub(live);
    if unused * 10 <= live {
        return Ok(());
    }
    reply.index_files += unused;
    if !request.dry_run {
        let folder = index::index_folder(cx, &working_copy.repo);
        let before = size_of(&folder);
        reset_index(&folder)?;
        index::build_index(cx, &working_copy)?;
        reply.freed_bytes += before.saturating_sub(size_of(&folder));
    }
    Ok(())
}

fn size_of(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => {
            path.read_dir().into_iter().flatten().flatten().map(|entry| size_of(&entry.path())).sum()
        }
        meta => meta.map_or(0, |meta| meta.len()),
    }
}
