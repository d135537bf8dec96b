//! Taking a task.

use schemars::JsonSchema;
use scholion_model::{Binding, EventKind, Result, Step, Task, TaskState, claim, limits};
use scholion_pack::Pack;
use scholion_store::{Seat, WorkspaceRow};
use serde::{Deserialize, Serialize};

use crate::files::Files;
use crate::place::Place;
use crate::site::Site;
use crate::{Engine, TaskView};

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

impl Engine {
    /// Takes a task that was handed off or has lapsed. From now on its earlier holders' writes are refused.
    pub fn claim(&self, request: &ClaimRequest) -> Result<ClaimReply> {
        let budget = limits::check_budget(request.budget.unwrap_or(limits::BUNDLE_BUDGET))?;
        let place = self.place()?;
        self.notice_landings(&place)?;
        let task = self.require_task(&place, request.task.as_deref())?;
        let taken = self.store.write(|| self.take(&task, request.force))?;
        let site = self.settle_in(&place, &taken)?;
        Ok(ClaimReply {
            bundle: self.handoff_bundle(&site, budget)?,
            task: self.task_view(site.task.as_ref().unwrap_or(&taken.task))?,
        })
    }

    /// Makes the caller the owner. Call it inside a transaction, and [`Self::settle_in`] after it.
    pub(crate) fn take(&self, task: &Task, force: bool) -> Result<Taken> {
        let (before, now) = (self.reload(task)?, self.store.now());
        let (kind, how) = match claim::check_claim(&before, &self.caller.writer, now) {
            Err(_) if force => (EventKind::Forced, ", whose lease had not run out"),
            Err(refusal) => return Err(refusal),
            Ok(()) if before.state.is_held() => (EventKind::Claimed, ", whose lease had run out"),
            Ok(()) => (EventKind::Claimed, ""),
        };
        let mut task =
            Task { owner: Some(self.agent().to_owned()), generation: before.generation + 1, ..before.clone() };
        task.enter(task.state_after(Step::Claim)?, now);
        task.is_returned = false;
        let seat = self.store.seat(&task.id)?;
        let binding = self.caller.writer.binding(&self.store.bindings(&task.id)?).cloned();
        let mut far_checkout = None;
        if task.here && self.is_seated_elsewhere(&task)? {
            far_checkout =
                seat.machine.as_ref().map(|machine| self.store.workspace(machine, &task.id)).transpose()?.flatten();
            // That checkout is on another machine, so from now on the task has workspaces.
            task.here = false;
            self.store.forget_workspaces(&task.id)?;
        }
        self.hold(&mut task)?;
        self.take_seat(&task)?;
        self.log_event(
            &task,
            kind,
            &before.owner.as_ref().map_or(String::new(), |owner| format!("from {owner}{how}")),
        )?;
        Ok(Taken { before, seat, binding, far_checkout, task })
    }

    /// Gets the files of a task that was just taken. If they cannot be had, the task goes back as it was.
    pub(crate) fn settle_in(&self, place: &Place, taken: &Taken) -> Result<Site> {
        self.files_of(place, &taken.task).inspect_err(|_| {
            // Best effort: a task that stays taken gets its workspace on first use.
            let _ = self.update_task(&taken.task, |task| {
                if task.generation == taken.task.generation {
                    task.clone_from(&taken.before);
                    self.store.save_seat(&task.id, &taken.seat)?;
                    self.store.rebind(task, &self.caller.writer, taken.binding.as_ref())?;
                    if let Some((machine, row)) = taken.seat.machine.as_ref().zip(taken.far_checkout.as_ref()) {
                        self.store.save_workspace(machine, &task.id, row)?;
                    }
                    self.store.remove_last_event(&task.id)?;
                }
                Ok(())
            });
        })
    }

    fn files_of(&self, place: &Place, task: &Task) -> Result<Site> {
        if task.base.is_none() {
            let local = self.local_of(place, task)?;
            let base = self.trunk_to_start_from(place, &local)?;
            let task = self.update_task(task, |task| {
                (task.base, task.trunk) = (Some(base.clone()), Some(local.repo.trunk.clone()));
                Ok(())
            })?;
            return self.first_site(place, &local, &task, &base);
        }
        let mut site = self.unread_site(place, Some(task.clone()))?;
        self.save_now(&self.lock_checkpoints(task)?, &mut site, "claim")?;
        self.note_found_changes(&site)?;
        if task.conflicts.is_some() {
            let is_resolved = self.open_conflicts(task, &Files::on_disk(&site.checkout, None))?.is_empty();
            site.task = Some(self.update_task(task, |task| {
                task.conflicts.take_if(|_| is_resolved);
                if task.state.is_held() {
                    task.state = if is_resolved { TaskState::Open } else { TaskState::Conflicted };
                }
                Ok(())
            })?);
        }
        Ok(site)
    }
}

/// A task just after a claim, and as it was before.
pub(crate) struct Taken {
    before: Task,
    seat: Seat,
    /// The caller's.
    binding: Option<Binding>,
    /// Of a task that was started with `--here` on another machine.
    far_checkout: Option<WorkspaceRow>,
    pub(crate) task: Task,
}
