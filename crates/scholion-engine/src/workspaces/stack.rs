//! A task that starts from another task's work, follows it, and lands after it.

use scholion_model::{Checkpoint, Code, Error, Result, Task, TaskState};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::repos::location::Location;
use crate::workspaces::gate::LockedTask;
use crate::workspaces::saved;

/// An imported file could make tasks each other's parents.
const DEEPEST: usize = 100;

/// Returns the tasks under this one, its parent first.
pub(crate) fn below(cx: &Context, task: &Task) -> Result<Vec<Task>> {
    let mut found: Vec<Task> = Vec::new();
    while let Some(id) = found.last().unwrap_or(task).parent.as_ref().filter(|_| found.len() < DEEPEST) {
        let Some(parent) = cx.store.task(id)? else { break };
        found.push(parent);
    }
    Ok(found)
}

/// Returns the nearest task under this one that has not ended, which this one follows in place of trunk.
pub(crate) fn followed(cx: &Context, task: &Task) -> Result<Option<Task>> {
    Ok(below(cx, task)?.into_iter().find(|parent| !parent.state.is_finished()))
}

/// Returns a commit with all of the task's work as it is now. Call it without holding any task's lock.
pub(crate) fn work_of(cx: &Context, location: &Location, task: &Task) -> Result<String> {
    let locked = LockedTask::acquire(cx, location, task)?;
    let (working_copy, last) = saved::save_locked(cx, &locked.store, location, task)?;
    locked.require_settled(&working_copy)?;
    Ok(if working_copy.checkout.tree_of(&last.head)? == last.tree { last.head } else { last.commit })
}

/// Refuses a task whose parent has not landed, or whose files may hold a version of its parent's that never did.
pub(crate) fn require_landed_parent(
    cx: &Context,
    home: &Checkout,
    task: &Task,
    last: &Checkpoint,
    tip: &str,
) -> Result<()> {
    if let Some(parent) = followed(cx, task)? {
        let message = format!("task {} builds on task {}, which has not landed", task.slug, parent.slug);
        return Err(Error::wrong_state(message, format!("land that first; see `av task show {}`", parent.slug)));
    }
    let Some(parent) = ended_parent(cx, home, task, tip)? else { return Ok(()) };
    let is_rebased =
        || Ok::<_, Error>(home.is_ancestor(&last.base, tip)? && real_base(cx, home, task, last)? == last.base);
    if parent.state == TaskState::Merged && (task.base.as_ref() == Some(&last.base) || is_rebased()?) {
        return Ok(());
    }
    Err(needs_sync(task, &parent))
}

/// Returns the task that has ended and whose work is still in this one's base. An abandoned one comes first.
pub(crate) fn ended_parent(cx: &Context, home: &Checkout, task: &Task, tip: &str) -> Result<Option<Task>> {
    let Some(base) = task.base.as_ref().filter(|_| task.parent.is_some()) else { return Ok(None) };
    let ended = below(cx, task)?.into_iter().take_while(|parent| parent.state.is_finished());
    let parent = ended.min_by_key(|parent| parent.state != TaskState::Abandoned);
    Ok(if parent.is_some() && !home.is_ancestor(base, tip)? { parent } else { None })
}

pub(crate) fn needs_sync(task: &Task, parent: &Task) -> Error {
    let message = format!("task {} still holds the work of task {}, which is {}", task.slug, parent.slug, parent.state);
    Error::wrong_state(
        message,
        format!("its owner must run `av sync --task {}`, which puts it on trunk, and submit", task.slug),
    )
}

/// Returns the commit whose files the task has changed. That is its base, unless the agent has brought trunk in with
/// git, which makes the parent's work look like the task's own.
pub(crate) fn real_base(cx: &Context, checkout: &Checkout, task: &Task, last: &Checkpoint) -> Result<String> {
    let is_moved = |base: &&String| task.parent.is_some() && **base != last.base;
    match task.base.as_ref().filter(is_moved) {
        Some(base) if !checkout.is_ancestor(base, &last.base)? => {
            let is_dropped = below(cx, task)?.first().is_some_and(|parent| parent.state == TaskState::Abandoned);
            let is_held = is_dropped || checkout.is_ancestor(base, &last.head)?;
            Ok(if is_held { joined(cx, checkout, base, &last.base)?.0 } else { last.base.clone() })
        }
        _ => Ok(last.base.clone()),
    }
}

/// Returns the parent's work together with what the task has of trunk already, which it must not lose.
pub(crate) fn new_base(
    cx: &Context,
    checkout: &Checkout,
    parent: &Task,
    work: &str,
    [head, tip]: [&str; 2],
) -> Result<String> {
    let Some(from_trunk) = checkout.merge_base(head, tip)? else { return Ok(work.to_owned()) };
    match joined(cx, checkout, work, &from_trunk)? {
        (commit, true) => Ok(commit),
        (_, false) => {
            let message = format!("task {} conflicts with commits of trunk that this task has", parent.slug);
            Err(Error::new(
                Code::Conflict,
                message,
                format!("its owner must run `av sync --task {}` first", parent.slug),
            ))
        }
    }
}

/// Returns a commit that holds both, and whether they were joined with no conflict.
fn joined(cx: &Context, checkout: &Checkout, work: &str, trunk: &str) -> Result<(String, bool)> {
    let Some(base) = checkout.merge_base(work, trunk)?.filter(|base| base != trunk) else {
        return Ok((work.to_owned(), true));
    };
    let merged = checkout.merge(&base, work, trunk)?;
    Ok((checkout.commit_as(&merged.tree, &[work, trunk], "Merge trunk", cx.agent())?, merged.conflicts.is_empty()))
}
