//! The slow work that a hook leaves to another process.

use scholion_model::Result;

use crate::context::Context;
use crate::hooks::learning;
use crate::records::{index, vectors};
use crate::repos::location;
use crate::workspaces::{checkpoints, fence, landed, locks, prepare};

/// Checkpoints the caller's task, and catches up with trunk and the index. An owner who edits keeps its lease.
pub(crate) fn save_in_background(cx: &Context) -> Result<()> {
    let location = location::locate(cx)?;
    let working_copy = prepare::current(cx, &location)?;
    let before = working_copy.task.as_ref().map(|task| cx.store.last_checkpoint(&task.id)).transpose()?;
    checkpoints::autosave(cx, &working_copy, "edit")?;
    if let Some(task) = working_copy.task.as_ref().filter(|task| task.state.is_held() && cx.caller.writer.owns(task))
        && before != Some(cx.store.last_checkpoint(&task.id)?)
    {
        fence::update_task(cx, task, |now| {
            if now.generation == task.generation {
                now.active_at = cx.store.now();
            }
            Ok(())
        })?;
    }
    // Many hooks may start this while a large repo is indexed, and one process is enough.
    let Some(_alone) = locks::try_lock_background(cx, &working_copy.repo)? else { return Ok(()) };
    landed::notice_landings(cx, &location)?;
    index::build_index(cx, &working_copy).map(|_| vectors::embed_ahead(cx, &working_copy.repo))
}

/// Reads what is new in the transcripts of the repo's recent sessions.
pub(crate) fn capture_in_background(cx: &Context) -> Result<()> {
    learning::catch_up(cx, &location::locate(cx)?, true).map(drop)
}
