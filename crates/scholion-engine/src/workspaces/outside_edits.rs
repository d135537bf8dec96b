//! Noticing an agent that edits the checkout it was started in, and not its task's workspace.

use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use scholion_model::{Result, text};

use crate::context::Context;
use crate::repos::location;
use crate::repos::working_copy::WorkingCopy;

/// Only while the task has no changes: after that, edits in the checkout are more likely a person's.
pub(crate) fn warn_of_outside_edits(cx: &Context, working_copy: &WorkingCopy) -> Result<()> {
    let Some((task, own)) = working_copy.live_task().zip(location::folder_checkout(cx)) else { return Ok(()) };
    let is_outside = own.root != working_copy.checkout.root
        && own.task_id().is_none()
        && own.shares_repo_with(&working_copy.checkout);
    let is_untouched = working_copy.status.changed.is_empty() && working_copy.status.head == task.base;
    if !is_outside || !is_untouched || !cx.caller.writer.owns(task) {
        return Ok(());
    }
    let started = UNIX_EPOCH + Duration::from_millis(task.created_at.0.try_into().unwrap_or(0));
    let is_new = |path: &&PathBuf| {
        own.root.join(path).symlink_metadata().and_then(|meta| meta.modified()).is_ok_and(|at| at > started)
    };
    let edited: Vec<String> =
        own.status()?.changed.iter().filter(is_new).map(|path| path.display().to_string()).collect();
    if !edited.is_empty() {
        cx.warn(format!(
            "task {} has no changes; the edits in {} ({}) are no part of it, so make yours in {}",
            task.slug,
            own.root.display(),
            text::listed(&edited, 3),
            working_copy.checkout.root.display()
        ));
    }
    Ok(())
}
