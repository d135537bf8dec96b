//! Bringing an earlier checkpoint back.

use schemars::JsonSchema;
use scholion_model::{Checkpoint, Error, EventKind, Result, Step, Task, is_hex, text};
use scholion_vcs::Head;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::repos::location;
use crate::workspaces::gate::LockedTask;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{checkpoints, fence, prepare, task_view};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RestoreReply {
    pub task: TaskView,
    pub restored: Checkpoint,
    /// The files as they were just before.
    pub saved: Checkpoint,
}

/// Makes the files match a checkpoint, named by number or by commit. What they held is checkpointed first.
pub(crate) fn restore(cx: &Context, name: &str) -> Result<RestoreReply> {
    let (task, mut working_copy) = prepare::as_owner(cx, Step::Write)?;
    let restored = checkpoint_named(cx, &task, name)?;
    if working_copy.checkout.commit_of(&restored.commit)?.is_none() {
        let message = format!("git no longer has checkpoint {}", restored.number);
        return Err(Error::not_found(message, "its ref was deleted, or it is on another machine; choose a newer one"));
    }
    let locked = LockedTask::acquire(cx, &location::locate(cx)?, &task)?;
    let (saved, snapshot) = checkpoints::save_now(cx, &locked.store, &mut working_copy, "before restore")?;
    // A claim waits for the task's lock before it reads the files.
    fence::check_owner(cx, &fence::reload(cx, &task)?, Step::Write)?;
    // Older files on a newer base would read as undoing trunk's commits.
    let goes_back = restored.base != saved.base && !task.here;
    let head = if goes_back { Head::Detaches(&restored.head) } else { Head::Stays };
    locked.switch_files(cx, &mut working_copy, &snapshot, &restored.tree, head)?;
    if task.here && restored.head != saved.head {
        let (older, newer) = (restored.number, saved.number);
        cx.warn(format!(
            "the files now lack what was committed after checkpoint {older}; `av restore {newer}` undoes this"
        ));
    }
    if goes_back {
        working_copy.task = Some(fence::update_task_here(cx, &task, |task| {
            task.base = Some(restored.base.clone());
            task.conflicts.iter_mut().for_each(|conflicts| conflicts.is_synced = conflicts.to == restored.base);
            Ok(())
        })?);
    }
    checkpoints::save_now(cx, &locked.store, &mut working_copy, &format!("restored {}", restored.number))?;
    let detail = format!("checkpoint {}", restored.number);
    let (task, ()) =
        fence::write_as_owner(cx, &task, Step::Write, |task| fence::log_event(cx, task, EventKind::Restored, &detail))?;
    Ok(RestoreReply { task: task_view::task_view(cx, &task)?, restored, saved })
}

fn checkpoint_named(cx: &Context, task: &Task, name: &str) -> Result<Checkpoint> {
    let name = name.trim().trim_start_matches('#');
    let all = cx.store.checkpoints(&task.id)?;
    let by_number = all.iter().find(|checkpoint| checkpoint.number.to_string() == name);
    let by_commit =
        all.iter().rfind(|checkpoint| name.len() >= 4 && is_hex(name) && checkpoint.commit.starts_with(name));
    by_number.or(by_commit).cloned().ok_or_else(|| {
        Error::not_found(
            format!("task {} has no checkpoint `{}`", task.slug, text::one_line(name)),
            "list them with `av restore`",
        )
    })
}
