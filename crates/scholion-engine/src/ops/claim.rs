//! Taking a task.

use schemars::JsonSchema;
use scholion_model::{Binding, EventKind, Result, Step, Task, TaskState, claim, limits};
use scholion_pack::Pack;
use scholion_store::{TaskMachine, WorkspaceRow};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::start;
use crate::packs::{bundles, conflicts, sessions};
use crate::repos::files::Files;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::repos::{config, location, trunk_tip};
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{checkpoints, current_task, fence, landed, locks, machines, prepare, task_view};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ClaimRequest {
    pub task: Option<String>,
    /// Take it although its owner's lease still runs.
    pub force: bool,
    pub budget: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ClaimReply {
    pub task: TaskView,
    pub bundle: Pack,
}

/// Takes a task that was handed off or has lapsed. From now on its earlier holders' writes are refused.
pub(crate) fn claim(cx: &Context, request: &ClaimRequest) -> Result<ClaimReply> {
    let budget = limits::check_budget(request.budget.unwrap_or(limits::BUNDLE_BUDGET))?;
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let task = current_task::require_task(cx, &location, request.task.as_deref())?;
    let taken = cx.store.write(|| take(cx, &task, request.force))?;
    let working_copy = get_files(cx, &location, &taken)?;
    Ok(ClaimReply {
        bundle: bundles::handoff_bundle(cx, &working_copy, budget)?,
        task: task_view::task_view(cx, working_copy.task.as_ref().unwrap_or(&taken.task))?,
    })
}

/// Makes the caller the owner. Call it inside a transaction, and [`get_files`] after it.
pub(crate) fn take(cx: &Context, task: &Task, force: bool) -> Result<Taken> {
    let (before, now) = (fence::reload(cx, task)?, cx.store.now());
    let (kind, how) = match claim::check_claim(&before, &cx.caller.writer, now) {
        Err(_) if force => (EventKind::Forced, ", whose lease had not run out"),
        Err(refusal) => return Err(refusal),
        Ok(()) if before.state.is_held() => (EventKind::Claimed, ", whose lease had run out"),
        Ok(()) => (EventKind::Claimed, ""),
    };
    let mut task = Task { owner: Some(cx.agent().to_owned()), generation: before.generation + 1, ..before.clone() };
    task.enter(task.state_after(Step::Claim)?, now);
    task.is_returned = false;
    let task_machine = cx.store.task_machine(&task.id)?;
    let binding = cx.caller.writer.binding(&cx.store.bindings(&task.id)?).cloned();
    let mut other_machines_checkout = None;
    if task.here && machines::is_on_another_machine(cx, &task)? {
        other_machines_checkout =
            task_machine.machine.as_ref().map(|machine| cx.store.workspace(machine, &task.id)).transpose()?.flatten();
        // That checkout is on another machine, so from now on the task has workspaces.
        task.here = false;
        cx.store.forget_workspaces(&task.id)?;
    }
    fence::renew_lease(cx, &mut task)?;
    machines::move_to_this_machine(cx, &task)?;
    fence::log_event(
        cx,
        &task,
        kind,
        &before.owner.as_ref().map_or(String::new(), |owner| format!("from {owner}{how}")),
    )?;
    Ok(Taken { before, task_machine, binding, other_machines_checkout, task })
}

/// Gets the files of a task that was just taken. If they cannot be had, the task goes back as it was.
pub(crate) fn get_files(cx: &Context, location: &Location, taken: &Taken) -> Result<WorkingCopy> {
    files_of(cx, location, &taken.task).inspect_err(|_| {
        // If this fails too, the task stays taken and gets its workspace on first use.
        let _ = fence::update_task(cx, &taken.task, |task| {
            if task.generation == taken.task.generation {
                task.clone_from(&taken.before);
                cx.store.save_task_machine(&task.id, &taken.task_machine)?;
                cx.store.rebind(task, &cx.caller.writer, taken.binding.as_ref())?;
                if let Some((machine, row)) =
                    taken.task_machine.machine.as_ref().zip(taken.other_machines_checkout.as_ref())
                {
                    cx.store.save_workspace(machine, &task.id, row)?;
                }
                cx.store.remove_last_event(&task.id)?;
            }
            Ok(())
        });
    })
}

fn files_of(cx: &Context, location: &Location, task: &Task) -> Result<WorkingCopy> {
    if task.base.is_none() {
        let local = config::local_repo_of(cx, location, task)?;
        let base = trunk_tip::trunk_to_start_from(cx, location, &local)?;
        let task = fence::update_task(cx, task, |task| {
            (task.base, task.trunk) = (Some(base.clone()), Some(local.repo.trunk.clone()));
            Ok(())
        })?;
        return start::first_working_copy(cx, location, &local, &task, &base);
    }
    let mut working_copy = prepare::workspace(cx, location, Some(task.clone()))?;
    checkpoints::save_now(cx, &locks::lock_checkpoints(cx, task)?, &mut working_copy, "claim")?;
    sessions::note_found_changes(cx, &working_copy)?;
    if task.conflicts.is_some() {
        let is_resolved = conflicts::open_conflicts(task, &Files::on_disk(&working_copy.checkout, None))?.is_empty();
        working_copy.task = Some(fence::update_task(cx, task, |task| {
            task.conflicts.take_if(|_| is_resolved);
            if task.state.is_held() {
                task.state = if is_resolved { TaskState::Open } else { TaskState::Conflicted };
            }
            Ok(())
        })?);
    }
    Ok(working_copy)
}

/// A task just after a claim, and as it was before.
pub(crate) struct Taken {
    before: Task,
    task_machine: TaskMachine,
    /// The caller's.
    binding: Option<Binding>,
    /// It is set for a task that was started with `--here` on another machine.
    other_machines_checkout: Option<WorkspaceRow>,
    pub(crate) task: Task,
}
