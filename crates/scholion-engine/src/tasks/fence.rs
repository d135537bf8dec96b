//! How a change to a task reaches the store. An owner's write is checked against the claim in its own transaction.

use scholion_model::task::DEFAULT_LEASE_SECS;
use scholion_model::{Error, Event, EventKind, Result, Step, Task, claim};

use crate::{Engine, new_id};

impl Engine {
    /// The task as it is now, with the lease that applies to it here.
    pub(crate) fn reload(&self, task: &Task) -> Result<Task> {
        let gone = || Error::not_found(format!("task {} no longer exists", task.slug), "see `av task list --all`");
        Ok(self.with_lease(self.store.task(&task.id)?.ok_or_else(gone)?))
    }

    pub(crate) fn task_with_id(&self, id: &str) -> Result<Task> {
        self.reload(&Task { id: id.to_owned(), slug: scholion_model::short(id).to_owned(), ..Task::default() })
    }

    pub(crate) fn with_lease(&self, task: Task) -> Task {
        Task { lease_secs: self.settings.lease_secs.unwrap_or(task.lease_secs), ..task }
    }

    /// Refuses early, before any work is done for a write that [`Self::write_as_owner`] would refuse.
    pub(crate) fn check_owner(&self, task: &Task, step: Step) -> Result<()> {
        if task.has_files() {
            claim::check_write(task, &self.store.bindings(&task.id)?, &self.caller.writer)?;
            if step != Step::Write {
                self.require_seat(task)?;
            }
        }
        task.state_after(step).map(drop)
    }

    /// Checks the claim, takes `step`, renews the lease and runs `write`, all in one transaction.
    pub(crate) fn write_as_owner<T>(
        &self,
        task: &Task,
        step: Step,
        write: impl FnOnce(&mut Task) -> Result<T>,
    ) -> Result<(Task, T)> {
        self.store.write(|| {
            let mut task = self.reload(task)?;
            self.check_owner(&task, step)?;
            if claim::recent_twin(&task, &self.store.bindings(&task.id)?, &self.caller.writer, self.store.now())
                .is_some()
            {
                let slug = &task.slug;
                self.warn(format!(
                    "another session of {} wrote to {slug} minutes ago; to shut it out: av claim {slug} --force",
                    self.agent()
                ));
            }
            task.enter(task.state_after(step)?, self.store.now());
            let value = write(&mut task)?;
            self.hold(&mut task)?;
            Ok((task, value))
        })
    }

    /// Changes the task as it is now, in one transaction, for a step that is not its owner's to take.
    pub(crate) fn update_task(&self, task: &Task, change: impl FnOnce(&mut Task) -> Result<()>) -> Result<Task> {
        self.store.write(|| {
            let mut task = self.reload(task)?;
            let lease_secs = self.store.task(&task.id)?.map_or(task.lease_secs, |stored| stored.lease_secs);
            change(&mut task)?;
            self.store.save_task(&Task { lease_secs, ..task.clone() })?;
            Ok(task)
        })
    }

    /// Saves the task with a new lease, and binds the caller to its generation.
    pub(crate) fn hold(&self, task: &mut Task) -> Result<()> {
        task.active_at = self.store.now();
        task.lease_secs = self.settings.lease_secs.unwrap_or(DEFAULT_LEASE_SECS);
        self.store.save_task(task)?;
        self.store.bind(task, &self.caller.writer)?;
        if task.state.is_held() { Ok(()) } else { self.store.release(task) }
    }

    pub(crate) fn log_event(&self, task: &Task, kind: EventKind, detail: &str) -> Result<()> {
        let (agent, detail) = (self.agent().to_owned(), detail.to_owned());
        self.store
            .add_event(&Event { id: new_id(), task_id: task.id.clone(), kind, agent, detail, at: self.store.now() })
            .map(drop)
    }
}
