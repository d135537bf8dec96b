//! Finding the corrections, dead ends and fixes in a stream of events.

mod corrections;
mod dead_ends;
mod fixes;
mod lesson;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;

use self::corrections::Turn;
use self::dead_ends::Changes;
use self::fixes::Failures;
pub use self::lesson::{Finding, Fix, Lesson, Reason};
use crate::event::{Event, Step};

/// The latest so many lessons are held back, since a later turn can still cancel them.
const MOST_HELD: usize = 32;

#[derive(Default)]
pub struct Learner {
    turn: Turn,
    changes: Changes,
    failures: Failures,
    held: VecDeque<Lesson>,
    line: u32,
}

impl Learner {
    /// Returns the lessons that nothing can change any more.
    pub fn see(&mut self, event: &Event) -> Vec<Lesson> {
        match &event.step {
            Step::User(_) | Step::Refusal { .. } => {
                self.end_turn();
                self.turn = self.turn.next(event);
                self.changes.start_turn(event.line);
            }
            Step::Agent(said) => {
                self.turn.hear(said);
                self.changes.hear(event.line, said);
            }
            Step::Edit(edit) => {
                self.turn.note_edit(edit);
                self.failures = Failures::default();
                self.held.retain(|lesson| !dead_ends::is_made_again(lesson, edit));
                self.changes.note_edit(event, edit);
            }
            Step::Run(run) => {
                self.turn.note_work();
                self.changes.note_run(event, run);
                self.held.extend(self.failures.note_run(event, run));
            }
            Step::Rewind(line) => {
                self.end_turn();
                self.held.retain(|lesson| lesson.lines[0] < *line);
                (self.turn, self.changes) = Default::default();
            }
            Step::Read(_) | Step::Todos(_) => self.turn.note_work(),
        }
        self.line = self.line.max(event.line);
        if self.changes.is_take_back_over() {
            self.held.extend(self.changes.dead_end(self.turn.objection().as_deref(), self.line));
        }
        self.held.drain(..self.held.len().saturating_sub(MOST_HELD)).collect()
    }

    /// Returns all the lessons that are left.
    pub fn finish(mut self) -> Vec<Lesson> {
        self.end_turn();
        self.held.into()
    }

    fn end_turn(&mut self) {
        self.held.extend(self.turn.correction(self.line));
        self.held.extend(self.changes.dead_end(self.turn.objection().as_deref(), self.line));
    }
}
