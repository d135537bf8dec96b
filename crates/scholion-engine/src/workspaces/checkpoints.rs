//! Saving a task's files.

use scholion_code::fingerprint_bytes;
use scholion_model::{Checkpoint, Error, Result, Task, text};
use scholion_vcs::{Change, Checkout, Reason, Snapshot, Status, TaskStore};

use crate::context::Context;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::snapshot::snapshot;
use crate::workspaces::{approvals, fence, folders, locks, machines};

/// Checkpoints the working copy's task if its files may have changed. A failure is only a warning.
///
/// Saving files harms no claim, so it is done for whoever looks at them.
pub(crate) fn autosave(cx: &Context, working_copy: &WorkingCopy, reason: &str) -> Result<()> {
    let Some(task) = working_copy.task.as_ref().filter(|task| task.has_files() && !cx.is_read_only) else {
        return Ok(());
    };
    let is_saved = || {
        let has_jj = task.here || working_copy.checkout.root.join(".jj").exists();
        Ok::<_, Error>(
            has_jj && self::is_saved(cx, task, &working_copy.status)? && has_refs(cx, &working_copy.checkout, task)?,
        )
    };
    if is_saved()? || machines::has_copy(cx, task)? {
        return Ok(());
    }
    let save = || -> Result<()> {
        let lock = locks::lock_checkpoints(cx, task)?;
        // While this process waited, another may have saved, restored or ended the task.
        if is_saved()? || !fence::reload(cx, task)?.has_files() {
            return Ok(());
        }
        if working_copy.checkout.commit_of("HEAD")? == working_copy.status.head {
            save_tree(cx, &lock, working_copy, &snapshot(cx, working_copy)?.tree, reason)?;
        }
        Ok(())
    };
    if let Err(error) = save() {
        cx.warn(format!("no checkpoint was taken: {error}"));
    }
    Ok(())
}

/// Returns whether the files look just as they did at the last checkpoint.
pub(crate) fn is_saved(cx: &Context, task: &Task, status: &Status) -> Result<bool> {
    Ok(cx.store.workspace(&cx.machine, &task.id)?.and_then(|row| row.stamp) == Some(stamp(status)))
}

/// Returns whether the refs that keep the task's checkpoints from git's garbage collection are in place.
fn has_refs(cx: &Context, checkout: &Checkout, task: &Task) -> Result<bool> {
    let has_earlier = || Ok::<_, Error>(cx.store.last_checkpoint(&task.id)?.is_some_and(|last| last.number > 1));
    Ok(checkout.has_task_ref(&task.id)? && (!has_earlier()? || checkout.has_history_ref(&task.id)?))
}

/// Makes sure that git keeps `last` and the checkpoints before it, whatever has happened to the task's refs.
pub(crate) fn keep_checkpoints(cx: &Context, lock: &TaskStore, checkout: &Checkout, last: &Checkpoint) -> Result<()> {
    if last.number > 1 && !checkout.has_history_ref(&last.task_id)? {
        add_to_history(cx, lock, checkout, last)?;
    }
    lock.point_at(checkout, &last.commit, cx.agent())
}

/// Call it before the task's ref moves on from `last`. A history that is missing is made again.
pub(crate) fn add_to_history(cx: &Context, lock: &TaskStore, checkout: &Checkout, last: &Checkpoint) -> Result<()> {
    let commits = match checkout.has_history_ref(&last.task_id)? {
        true => vec![last.commit.clone()],
        false => cx.store.checkpoints(&last.task_id)?.into_iter().map(|saved| saved.commit).collect(),
    };
    lock.add_to_history(checkout, &commits, cx.agent())
}

/// Looks at the files afresh, and checkpoints them unless they look as they did at the last checkpoint.
pub(crate) fn save_if_changed(
    cx: &Context,
    lock: &TaskStore,
    working_copy: &mut WorkingCopy,
    reason: &str,
) -> Result<Checkpoint> {
    working_copy.refresh()?;
    if let Some(task) = &working_copy.task
        && is_saved(cx, task, &working_copy.status)?
        && has_refs(cx, &working_copy.checkout, task)?
        && let Some(last) = machines::checkpoint_here(cx, task)?
    {
        return Ok(last);
    }
    save_tree(cx, lock, working_copy, &snapshot(cx, working_copy)?.tree, reason)
}

/// Looks at the files afresh and checkpoints them.
pub(crate) fn save_now(
    cx: &Context,
    lock: &TaskStore,
    working_copy: &mut WorkingCopy,
    reason: &str,
) -> Result<(Checkpoint, Snapshot)> {
    working_copy.refresh()?;
    let snapshot = snapshot(cx, working_copy)?;
    warn_of_left_out(cx, &snapshot);
    Ok((save_tree(cx, lock, working_copy, &snapshot.tree, reason)?, snapshot))
}

/// Caches and packages are expected, and are named only when the work is handed in.
pub(crate) fn warn_of_left_out(cx: &Context, snapshot: &Snapshot) {
    let notable = snapshot.left_out.iter().filter(|left| left.reason != Reason::Generated);
    let notable: Vec<String> = notable.map(ToString::to_string).collect();
    if !notable.is_empty() {
        cx.warn(format!("left on disk and not checkpointed: {}", text::listed(&notable, 8)));
    }
}

/// Records `tree` as the files of the working copy's task, unless the last checkpoint is just that.
///
/// For a copy of another machine's files it records nothing, and returns the checkpoint that the copy is of.
pub(crate) fn save_tree(
    cx: &Context,
    lock: &TaskStore,
    working_copy: &WorkingCopy,
    tree: &str,
    reason: &str,
) -> Result<Checkpoint> {
    let task =
        working_copy.task.as_ref().ok_or_else(|| Error::bad_input("only a task has checkpoints", "start one"))?;
    if machines::has_copy(cx, task)? {
        let original = machines::checkpoint_here(cx, task)?.ok_or_else(|| not_pushed(task))?;
        if original.tree != tree {
            cx.warn(format!("task {} is on another machine, so the edits here are no part of it", task.slug));
        }
        return Ok(original);
    }
    let head = working_copy.head()?;
    let last = cx.store.last_checkpoint(&task.id)?;
    let base = working_copy.base()?.unwrap_or(head);
    let mut same =
        last.clone().filter(|last| (last.tree.as_str(), last.head.as_str(), last.base.as_str()) == (tree, head, base));
    match (&same, &last) {
        (Some(_), _) if has_refs(cx, &working_copy.checkout, task)? => {}
        // Someone has deleted the refs, and git may have collected the checkpoint since.
        (Some(saved), _) if working_copy.checkout.commit_of(&saved.commit)?.is_some() => {
            keep_checkpoints(cx, lock, &working_copy.checkout, saved)?
        }
        (_, Some(last)) => {
            add_to_history(cx, lock, &working_copy.checkout, last)?;
            same = None;
        }
        (_, None) => {}
    }
    let base_name = if task.parent.is_some() { "base" } else { working_copy.repo.trunk.trim_start_matches("origin/") };
    let change = Change {
        parent: head,
        base,
        base_name,
        tree,
        description: &task.title,
        agent: cx.agent(),
        is_workspace: !task.here,
    };
    let checkpoint = match same {
        Some(same) if task.here || (working_copy.checkout.root.join(".jj").exists() && !lock.is_outdated()) => same,
        Some(same) => {
            // Recording is what brings `.jj` back, and what upgrades the store.
            lock.record(&working_copy.checkout, &change)?;
            lock.point_at(&working_copy.checkout, &same.commit, cx.agent()).map(|()| same)?
        }
        None => Checkpoint {
            task_id: task.id.clone(),
            number: last.as_ref().map_or(1, |last| last.number + 1),
            commit: lock.record(&working_copy.checkout, &change)?,
            tree: tree.to_owned(),
            head: head.to_owned(),
            base: base.to_owned(),
            author: cx.agent().to_owned(),
            reason: reason.to_owned(),
            created_at: cx.store.now(),
        },
    };
    let remember = || {
        folders::remember_workspace(
            cx,
            task,
            &working_copy.checkout,
            Some(stamp(&working_copy.status)),
            Some(checkpoint.number),
        )
    };
    if last.as_ref() == Some(&checkpoint) {
        remember()?;
    } else {
        let recheck = approvals::recheck_approval(cx, &working_copy.checkout, task, &checkpoint)?;
        cx.store.write(|| {
            // Another machine may have claimed it since this began.
            machines::require_this_machine(cx, task).and_then(|()| machines::move_to_this_machine(cx, task))?;
            cx.store.add_checkpoint(&checkpoint).and_then(|_| recheck()).and_then(|()| remember())
        })?;
    }
    Ok(checkpoint)
}

pub(crate) fn not_pushed(task: &Task) -> Error {
    Error::not_found(
        format!("the files of task {} are only on another machine", task.slug),
        "they travel with a handoff or a submit",
    )
}

fn stamp(status: &Status) -> String {
    // Raise it when the rules for what a checkpoint holds change, so that unchanged files are looked at again.
    const RULES: u32 = 2;
    fingerprint_bytes(format!("{RULES} {}", status.stamp).as_bytes())
}
