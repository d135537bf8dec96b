//! A task's files are on one machine at a time, its *seat*. Other machines' workspaces are copies, never checkpointed.

use scholion_model::{Checkpoint, Code, Error, Result, Step, Task};
use scholion_store::Seat;

use crate::Engine;

impl Engine {
    pub(crate) fn is_seated_elsewhere(&self, task: &Task) -> Result<bool> {
        Ok(self.is_shared() && self.store.seat(&task.id)?.machine.is_some_and(|machine| machine != self.machine))
    }

    /// One agent's name may be in use on several machines, so owning a task is not enough to hand in its files.
    pub(crate) fn require_seat(&self, task: &Task) -> Result<()> {
        if !self.is_seated_elsewhere(task)? {
            return Ok(());
        }
        let hint = format!("carry on there, or take it from there with `av claim {} --force`", task.slug);
        Err(Error::new(Code::ClaimLost, format!("task {} was claimed on another machine", task.slug), hint))
    }

    /// Stores what has just been done to the task's files. Its lock keeps out this machine's processes, and no others.
    pub(crate) fn update_seated(&self, task: &Task, change: impl FnOnce(&mut Task) -> Result<()>) -> Result<Task> {
        self.update_task(task, |task| {
            if task.state.is_finished() {
                task.state_after(Step::Write)?;
            }
            self.require_seat(task).and_then(|()| change(task))
        })
    }

    /// Call it inside the transaction that starts, imports, claims or checkpoints the task.
    pub(crate) fn take_seat(&self, task: &Task) -> Result<()> {
        if !self.is_shared() {
            return Ok(());
        }
        self.store.save_seat(&task.id, &Seat { machine: Some(self.machine.clone()), ..self.store.seat(&task.id)? })
    }

    /// Whether another machine has taken a checkpoint since this one's workspace was last up to date.
    pub(crate) fn is_behind(&self, task: &Task) -> Result<bool> {
        if !self.is_shared() {
            return Ok(false);
        }
        let here = self.store.workspace(&self.machine, &task.id)?.and_then(|row| row.checkpoint);
        Ok(here.zip(self.store.last_checkpoint(&task.id)?).is_some_and(|(here, last)| here < last.number))
    }

    /// Whether the workspace here is only a copy, so that a checkpoint of it would undo someone's work.
    pub(crate) fn has_copy(&self, task: &Task) -> Result<bool> {
        Ok(self.is_seated_elsewhere(task)? || self.is_behind(task)?)
    }

    /// The checkpoint that the workspace here was last made from or saved as.
    pub(crate) fn checkpoint_here(&self, task: &Task) -> Result<Option<Checkpoint>> {
        match self.store.workspace(&self.machine, &task.id)?.and_then(|row| row.checkpoint).filter(|_| self.is_shared())
        {
            Some(number) => Ok(self.store.checkpoints(&task.id)?.into_iter().find(|saved| saved.number == number)),
            None => self.store.last_checkpoint(&task.id),
        }
    }

    /// Refuses to approve or land files that the task has moved on from.
    pub(crate) fn require_last(&self, task: &Task, checkpoint: &Checkpoint) -> Result<()> {
        if !self.is_shared()
            || self.store.last_checkpoint(&task.id)?.is_none_or(|last| last.number == checkpoint.number)
        {
            return Ok(());
        }
        let message = format!("task {} has been edited on another machine since it was last pushed", task.slug);
        Err(Error::wrong_state(message, "its owner must run `av submit` there again"))
    }
}
