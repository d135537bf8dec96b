//! How a change to a task reaches the store. An owner's write is checked against the claim in its own transaction.

use std::collections::BTreeSet;

use scholion_model::task::DEFAULT_LEASE_SECS;
use scholion_model::{Checkpoint, Error, Event, EventKind, Result, Step, Task, claim};

use crate::context::Context;
use crate::context::names::new_id;
use crate::context::version::Version;
use crate::workspaces::machines;

/// The task as it is now, with the lease that applies to it here.
pub(crate) fn reload(cx: &Context, task: &Task) -> Result<Task> {
    let gone = || Error::not_found(format!("task {} no longer exists", task.slug), "see `av task list --all`");
    Ok(with_lease(cx, cx.store.task(&task.id)?.ok_or_else(gone)?))
}

pub(crate) fn task_with_id(cx: &Context, id: &str) -> Result<Task> {
    reload(cx, &Task { id: id.to_owned(), slug: scholion_model::short(id).to_owned(), ..Task::default() })
}

pub(crate) fn with_lease(cx: &Context, task: Task) -> Task {
    Task { lease_secs: cx.settings.lease_secs.unwrap_or(task.lease_secs), ..task }
}

pub(crate) fn version(task: &Task, files: Option<&Checkpoint>) -> Version {
    let Task { id, state, state_at, generation, is_returned, .. } = task;
    Version::of(&format!("{id} {state} {state_at} {generation} {is_returned}"), files.map(|files| &*files.tree))
}

/// Refuses a step that was chosen on a page which showed the task, or these files of it, otherwise.
pub(crate) fn require_as_seen(cx: &Context, task: &Task, files: Option<&Checkpoint>) -> Result<()> {
    cx.require_seen("the task", || Ok(version(task, files)))
}

/// Refuses early, before any work is done for a write that [`write_as_owner`] would refuse.
pub(crate) fn check_owner(cx: &Context, task: &Task, step: Step) -> Result<()> {
    if task.has_files() {
        claim::check_write(task, &cx.store.bindings(&task.id)?, &cx.caller.writer)?;
        if step != Step::Write {
            machines::require_this_machine(cx, task)?;
        }
    }
    task.state_after(step).map(drop)
}

/// Checks the claim, takes `step`, renews the lease and runs `write`, all in one transaction.
pub(crate) fn write_as_owner<T>(
    cx: &Context,
    task: &Task,
    step: Step,
    write: impl FnOnce(&mut Task) -> Result<T>,
) -> Result<(Task, T)> {
    cx.store.write(|| {
        let mut task = reload(cx, task)?;
        check_owner(cx, &task, step)?;
        if claim::recent_twin(&task, &cx.store.bindings(&task.id)?, &cx.caller.writer, cx.store.now()).is_some() {
            let slug = &task.slug;
            cx.warn(format!(
                "another session of {} wrote to {slug} minutes ago; to shut it out: av claim {slug} --force",
                cx.agent()
            ));
        }
        task.enter(task.state_after(step)?, cx.store.now());
        let value = write(&mut task)?;
        renew_lease(cx, &mut task)?;
        Ok((task, value))
    })
}

/// Changes the task as it is now, in one transaction, for a step that is not its owner's to take.
pub(crate) fn update_task(cx: &Context, task: &Task, change: impl FnOnce(&mut Task) -> Result<()>) -> Result<Task> {
    cx.store.write(|| {
        let mut task = reload(cx, task)?;
        let lease_secs = cx.store.task(&task.id)?.map_or(task.lease_secs, |stored| stored.lease_secs);
        change(&mut task)?;
        cx.store.save_task(&Task { lease_secs, ..task.clone() })?;
        Ok(task)
    })
}

/// Saves the task with a new lease, and binds the caller to its generation.
pub(crate) fn renew_lease(cx: &Context, task: &mut Task) -> Result<()> {
    task.active_at = cx.store.now();
    task.lease_secs = cx.settings.lease_secs.unwrap_or(DEFAULT_LEASE_SECS);
    cx.store.save_task(task)?;
    cx.store.bind(task, &cx.caller.writer)?;
    if task.state.is_held() { Ok(()) } else { cx.store.release(task) }
}

pub(crate) fn log_event(cx: &Context, task: &Task, kind: EventKind, detail: &str) -> Result<()> {
    let (agent, detail) = (cx.agent().to_owned(), detail.to_owned());
    cx.store
        .add_event(&Event { id: new_id(), task_id: task.id.clone(), kind, agent, detail, at: cx.store.now() })
        .map(drop)
}

/// Stores what has just been done to the task's files. Its lock keeps out this machine's processes, and no others.
pub(crate) fn update_task_here(
    cx: &Context,
    task: &Task,
    change: impl FnOnce(&mut Task) -> Result<()>,
) -> Result<Task> {
    update_task(cx, task, |task| {
        if task.state.is_finished() {
            task.state_after(Step::Write)?;
        }
        machines::require_this_machine(cx, task).and_then(|()| change(task))
    })
}

pub(crate) fn holds(cx: &Context, task: &Task) -> bool {
    task.state.is_held() && cx.caller.writer.owns(task)
}

/// Everyone who has ever owned the task.
pub(crate) fn owners(cx: &Context, task: &Task) -> Result<BTreeSet<String>> {
    let events = cx.store.events_of(&task.id)?.into_iter();
    Ok(events.filter(|event| event.kind.makes_owner()).map(|event| event.agent).chain(task.owner.clone()).collect())
}
