//! Bringing trunk into a task's workspace.

use schemars::JsonSchema;
use scholion_model::{Checkpoint, Code, Conflicts, Error, EventKind, Result, Step, Task, TaskState, short, text};
use scholion_pack::Pack;
use scholion_vcs::Head;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::packs::build;
use crate::packs::build::ContextRequest;
use crate::repos::files::Files;
use crate::repos::markers::marker_count;
use crate::repos::working_copy::WorkingCopy;
use crate::repos::{config, location, trunk_tip};
use crate::workspaces::gate::LockedTask;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{checkpoints, fence, landed, prepare, sharing, task_view};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SyncReply {
    pub task: TaskView,
    /// The commit of trunk that the task now starts from.
    pub base: String,
    /// It is false if it was there already.
    pub changed: bool,
    pub conflicts: Vec<String>,
    /// Given when there are conflicts: it lists them with the other side's decisions.
    pub pack: Option<Pack>,
}

/// The files are checkpointed first, so `restore` undoes it.
pub(crate) fn sync(cx: &Context) -> Result<SyncReply> {
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let (task, mut working_copy) = prepare::as_owner(cx, Step::Sync)?;
    let local = config::local_repo_of(cx, &location, &task)?;
    let (trunk, tip) = trunk_tip::fetch_trunk(cx, &local)?;
    let locked = LockedTask::acquire(cx, &location, &task)?;
    let task = locked.task.clone();
    fence::check_owner(cx, &task, Step::Sync)?;
    check_syncable(&working_copy, &task)?;
    let (before, snapshot) = checkpoints::save_now(cx, &locked.store, &mut working_copy, "before sync")?;

    let changed = before.base != tip;
    let mut conflicts = None;
    if changed {
        let merged = working_copy.checkout.merge(&before.base, &before.commit, &tip)?;
        let head = synced_head(cx, &working_copy, &before, &trunk, &tip)?;
        locked.switch_files(cx, &mut working_copy, &snapshot, &merged.tree, Head::Advances(&head))?;
        let disk = Files::on_disk(&working_copy.checkout, None);
        let unmarked = merged
            .conflicts
            .iter()
            .filter(|path| disk.get(path).is_ok_and(|file| marker_count(&file) == 0))
            .cloned()
            .collect();
        conflicts =
            Some(Conflicts { is_synced: true, unmarked, ..Conflicts::new(merged.conflicts, &before.base, &tip) });
    }
    let conflicts = conflicts.filter(|conflicts| !conflicts.paths.is_empty());
    let paths = conflicts.as_ref().map_or(Vec::new(), |conflicts| conflicts.paths.clone());
    // The files have changed whoever owns them now, so this is stored without asking the claim again.
    working_copy.task = Some(fence::update_task_here(cx, &task, |task| {
        let state = if conflicts.is_some() {
            TaskState::Conflicted
        } else {
            task.state_after(Step::Sync).unwrap_or(task.state)
        };
        task.enter(state, cx.store.now());
        (task.base, task.conflicts) = (Some(tip.clone()), conflicts);
        match (changed, paths.is_empty()) {
            (false, _) => Ok(()),
            (true, true) => fence::log_event(cx, task, EventKind::Synced, &format!("with {trunk} at {}", short(&tip))),
            (true, false) => fence::log_event(cx, task, EventKind::Conflicted, &text::listed(&paths, 20)),
        }
    })?);
    let (after, _) = checkpoints::save_now(cx, &locked.store, &mut working_copy, "sync")?;
    let (task, ()) = fence::write_as_owner(cx, &task, Step::Write, |_| Ok(()))?;
    if task.state == TaskState::InReview {
        sharing::push_or_warn(cx, &working_copy.repo, &task, &after);
    }
    drop(locked);
    working_copy.task = Some(task.clone());
    let pack =
        (!paths.is_empty()).then(|| build::pack_or_warning(cx, &working_copy, &ContextRequest::default())).flatten();
    Ok(SyncReply { task: task_view::task_view(cx, &task)?, base: tip, changed, conflicts: paths, pack })
}

fn check_syncable(working_copy: &WorkingCopy, task: &Task) -> Result<()> {
    if task.here {
        return Err(Error::wrong_state(
            format!("task {} works in a checkout of yours", task.slug),
            "use `git pull` or `git merge` there",
        ));
    }
    let disk = Files::on_disk(&working_copy.checkout, None);
    let mut marked: Vec<&String> =
        task.conflicts.iter().filter(|old| old.is_synced).flat_map(|old| &old.paths).collect();
    marked.retain(|path| disk.get(path).is_ok_and(|file| marker_count(&file) > 0));
    if marked.is_empty() {
        return Ok(());
    }
    let message = format!("the last sync's conflict markers are still in {}", text::listed(&marked, 20));
    Err(Error::new(Code::Conflict, message, "resolve them first, or go back with `av restore`"))
}

/// Trunk itself, or a merge with it where the agent has made commits of its own.
fn synced_head(
    cx: &Context,
    working_copy: &WorkingCopy,
    before: &Checkpoint,
    trunk: &str,
    tip: &str,
) -> Result<String> {
    if before.head == before.base {
        return Ok(tip.to_owned());
    }
    let tree = working_copy.checkout.merge(&before.base, &before.head, tip)?.tree;
    working_copy.checkout.commit(&tree, &[&before.head, tip], &format!("Merge {trunk}\n"), cx.agent())
}
