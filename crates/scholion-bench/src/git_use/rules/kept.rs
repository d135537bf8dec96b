//! Rule 1: all that a user wrote is on disk, in git, in jj or in the trash, unless the user deleted it.

use std::collections::BTreeMap;

use super::Turn;
use crate::git_use::fault::forbid;
use crate::git_use::holdings::{Finder, Holdings};
use crate::git_use::step::{Action, Av, Step, User};
use crate::git_use::token::Tokens;
use crate::git_use::world::World;
use crate::lab::Result;

#[derive(Default)]
pub(in crate::git_use) struct Kept {
    /// What was written, and has not been deleted by the user.
    owed: Tokens,
    /// What a step of the program left to a reflog alone.
    neglected: Tokens,
    /// What each task's folder held when it was last seen.
    last_states: BTreeMap<usize, Tokens>,
    /// What the user's repo reached before a clean-up with only one task's checkpoints, and without any.
    with_only: BTreeMap<usize, Tokens>,
    without_any: Tokens,
}

impl Kept {
    /// A clean-up may drop earlier checkpoints, and once it has run nobody can tell what they alone held.
    pub(in crate::git_use) fn prepare(&mut self, world: &World, step: &Step, finder: &mut Finder) -> Result<()> {
        if !matches!(step.action, Action::Av(Av::Gc | Av::Uninstall)) {
            return Ok(());
        }
        let ids: Vec<&str> = world.tasks.values().map(|task| task.id.as_str()).collect();
        self.without_any = finder.without_checkpoints(world, &ids)?;
        for (number, task) in &world.tasks {
            let others: Vec<&str> = ids.iter().copied().filter(|id| *id != task.id).collect();
            self.with_only.insert(*number, finder.without_checkpoints(world, &others)?);
        }
        Ok(())
    }

    pub(in crate::git_use) fn check(&mut self, turn: &Turn<'_>) -> Result<()> {
        match turn.step.action {
            Action::Av(operation) => self.check_program(turn, operation)?,
            _ => self.follow_user(turn)?,
        }
        self.neglected = &(&self.neglected & &self.owed) - &turn.after.firm();
        for number in turn.world.tasks.keys() {
            if let Some(folder) = turn.world.folder(Some(*number)) {
                self.last_states.insert(*number, turn.after.under(&folder));
            }
        }
        Ok(())
    }

    fn check_program(&mut self, turn: &Turn<'_>, operation: Av) -> Result<()> {
        if matches!(operation, Av::Gc | Av::Uninstall) {
            self.owed = &self.owed & &self.due_after_clean_up(turn.world, turn.before, operation);
        }
        forbid(&(&self.owed - &turn.after.all()), "rule 1: work is lost")?;
        self.neglected.extend(&turn.before.firm() - &turn.after.firm());
        if turn.success() == Some(Av::Checkpoint) && !turn.was_busy {
            let unsaved = &(&turn.ordinary_work() & &self.owed) - &turn.after.in_git;
            forbid(&unsaved, "rule 1: no ref holds a checkpoint that was just made")?;
        }
        Ok(())
    }

    /// Returns all but what only the earlier checkpoints of a finished task held, or after `uninstall` those of any
    /// task.
    fn due_after_clean_up(&self, world: &World, before: &Holdings, operation: Av) -> Tokens {
        let mut due = &before.elsewhere | &self.without_any;
        due.extend(self.last_states.values().flatten());
        for (number, task) in &world.tasks {
            if operation == Av::Gc && !task.is_finished() {
                due.extend(self.with_only.get(number).into_iter().flatten());
            }
        }
        due
    }

    /// Whatever a person's own command destroys is that person's doing, except where the program set the trap.
    fn follow_user(&mut self, turn: &Turn<'_>) -> Result<()> {
        let held = turn.after.all();
        match (turn.step.action, turn.step.task) {
            (Action::User(User::GitGc), _) => forbid(&(&self.neglected - &held), "rule 1: work was left unreferenced")?,
            (Action::User(User::DeleteFolder), Some(task)) => drop(self.last_states.remove(&task)),
            (Action::User(action), _) if action.discards() => self.owed = &self.owed - &turn.taken_and_brought().0,
            _ => {}
        }
        self.owed.insert(turn.step.token());
        self.owed = &self.owed & &held;
        Ok(())
    }
}
