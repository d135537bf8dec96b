//! Which files an approval covers, and how long it holds.

use scholion_model::{Approval, Checkpoint, Error, EventKind, Result, Task};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::workspaces::fence;

/// Notes which files the caller was shown, so that an approval cannot cover edits made after that.
pub(crate) fn note_read(cx: &Context, task: &Task, checkpoint: &Checkpoint) -> Result<()> {
    cx.store.write_lightly(|| {
        cx.store.add_to_ledger(cx.agent(), "", &task.repo_id, &read_key(task), &checkpoint.number.to_string())
    })
}

pub(crate) fn check_was_read(cx: &Context, checkout: &Checkout, task: &Task, now: &Checkpoint) -> Result<()> {
    let Some(number) = cx.store.ledger(cx.agent(), "", &task.repo_id)?.remove(&read_key(task)) else {
        return Ok(());
    };
    let Some(read) = cx.store.checkpoints(&task.id)?.into_iter().find(|read| read.number.to_string() == number) else {
        return Ok(());
    };
    if carry_over(checkout, &approval(cx.agent(), &read), now).is_some() {
        return Ok(());
    }
    let hint = format!("read it again with `av bundle {}`, then review", task.slug);
    Err(Error::wrong_state(format!("task {} has been edited since you read its bundle", task.slug), hint))
}

/// Keeps the task's approval if `checkpoint` is the same change, and voids it otherwise. Returns the write to make.
pub(crate) fn recheck_approval(
    cx: &Context,
    checkout: &Checkout,
    task: &Task,
    checkpoint: &Checkpoint,
) -> Result<impl FnOnce() -> Result<()>> {
    let task = fence::reload(cx, task)?;
    let kept = task.approval.as_ref().map(|old| carry_over(checkout, old, checkpoint));
    Ok(move || {
        let Some(kept) = kept else { return Ok(()) };
        let update = |task: &mut Task| {
            if kept.is_none() {
                task.handed_out = None;
                fence::log_event(cx, task, EventKind::ApprovalVoid, "the files were edited")?;
            }
            task.approval = kept;
            Ok(())
        };
        fence::update_task(cx, &task, update).map(drop)
    })
}

/// Returns the approval as it stands for `checkpoint`, if that is the approved change or the same change cleanly
/// rebased.
fn carry_over(checkout: &Checkout, old: &Approval, checkpoint: &Checkpoint) -> Option<Approval> {
    let rebased = || checkout.merge(&old.base, &old.commit, &checkpoint.base).ok()?.clean();
    let expected = if old.base == checkpoint.base { Some(old.tree.clone()) } else { rebased() };
    (expected.as_ref() == Some(&checkpoint.tree)).then(|| approval(&old.reviewer, checkpoint))
}

pub(crate) fn approval(reviewer: &str, checkpoint: &Checkpoint) -> Approval {
    let Checkpoint { base, commit, tree, .. } = checkpoint.clone();
    Approval { reviewer: reviewer.to_owned(), base, commit, tree }
}

pub(crate) fn read_key(task: &Task) -> String {
    format!("bundle:{}", task.id)
}
