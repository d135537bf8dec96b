//! The three rules. Each remembers what it needs, and is shown every step with the state before and after it.

mod kept;
mod landed;
mod private;
mod trees;

use super::agent::Reply;
use super::holdings::Holdings;
use super::step::{Action, Av, Step};
use super::token::Tokens;
use super::world::World;

pub(super) use self::kept::Kept;
pub(super) use self::landed::Landed;
pub(super) use self::private::Private;

/// One step that was taken.
pub(super) struct Turn<'a> {
    pub(super) world: &'a World,
    pub(super) step: &'a Step,
    /// The program's reply, if the step called it.
    pub(super) reply: Option<&'a Reply>,
    /// Whether a rebase or a merge had stopped in the step's folder.
    pub(super) was_busy: bool,
    pub(super) before: &'a Holdings,
    pub(super) after: &'a Holdings,
}

impl Turn<'_> {
    /// Returns the program's operation, if the step was one and it succeeded.
    fn success(&self) -> Option<Av> {
        match self.step.action {
            Action::Av(operation) if self.reply.is_some_and(Reply::is_ok) => Some(operation),
            _ => None,
        }
    }

    /// Returns what the step took off the disk in its own folder, and what it put there.
    fn taken_and_brought(&self) -> (Tokens, Tokens) {
        let Some(folder) = self.world.folder(self.step.task) else { return Default::default() };
        let (before, after) = (self.before.under(&folder), self.after.under(&folder));
        (&before - &after, &after - &before)
    }

    /// Returns what is now in the files that had conflict markers before the step.
    fn in_resolved_files(&self) -> Tokens {
        let resolved = self.after.files.iter().filter(|(path, _)| self.before.conflicted.contains(*path));
        resolved.flat_map(|(_, tokens)| tokens).copied().collect()
    }

    /// What the task's folder has in files that are never ignored, hidden or untracked, and so must land.
    fn ordinary_work(&self) -> Tokens {
        let Some(folder) = self.world.folder(self.step.task) else { return Tokens::new() };
        &self.after.under(&folder.join("shop")) | &self.after.under(&folder.join("tools"))
    }
}
