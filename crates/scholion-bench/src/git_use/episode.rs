//! Playing steps in a new scratch home, with the rules checked after each.

use std::path::Path;

use super::agent::{self, Reply};
use super::choose::Chooser;
use super::fault::Fault;
use super::holdings::{Finder, Holdings};
use super::layout::Layout;
use super::rules::{Kept, Landed, Private, Turn};
use super::setup;
use super::step::{Action, Av, Step};
use super::world::World;
use super::{colleague, user};
use crate::lab::Result;

#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub(super) program: &'a Path,
    pub(super) jj: Option<&'a Path>,
    pub(super) layout: Layout,
}

#[derive(Clone)]
pub(super) struct Played {
    pub(super) number: usize,
    pub(super) steps: Vec<(Step, Outcome)>,
    /// How many workspaces the program removed.
    pub(super) removals: usize,
    /// The rule that the last step broke, if it did.
    pub(super) fault: Option<Fault>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Outcome {
    Done,
    /// Git would not do it, or there was nothing to do it to.
    NotDone,
    /// This and the next hold the program's message.
    Refused(String),
    Failed(String),
}

impl Played {
    /// Faults are of one kind if the same sort of step broke the same rule.
    pub(super) fn kind(&self) -> Option<String> {
        let step = self.steps.last().map_or("the start".to_owned(), |(step, _)| step.action.name());
        Some(format!("{}, at {step}", self.fault.as_ref()?.kind))
    }
}

/// Chooses each step by how the ones before it went, and ends by taking the program out of the repo.
pub(super) fn explore(setting: Setting<'_>, seed: u64, number: usize, length: usize) -> Result<Played> {
    let (mut episode, mut chooser) = (Episode::start(setting, number)?, Chooser::new(seed, number));
    let ending = [Av::MemoryPush, Av::Export, Av::Uninstall];
    for at in 0..length {
        let (task, action) = match (at + ending.len()).checked_sub(length) {
            Some(last) => (None, Action::Av(ending[last])),
            None => chooser.next(&episode.world),
        };
        if !episode.take(Step { number: at + 1, task, action })? {
            break;
        }
    }
    Ok(episode.played)
}

pub(super) fn replay(setting: Setting<'_>, number: usize, steps: &[Step]) -> Result<Played> {
    let mut episode = Episode::start(setting, number)?;
    for step in steps {
        if !episode.take(*step)? {
            break;
        }
    }
    Ok(episode.played)
}

struct Episode {
    world: World,
    finder: Finder,
    holdings: Holdings,
    kept: Kept,
    landed: Landed,
    private: Private,
    played: Played,
}

impl Episode {
    fn start(setting: Setting<'_>, number: usize) -> Result<Self> {
        let (world, mut finder) = (setup::build(setting.program, setting.jj, setting.layout)?, Finder::default());
        Ok(Self {
            holdings: finder.look(&world)?,
            world,
            finder,
            kept: Kept::default(),
            landed: Landed::default(),
            private: Private::new(),
            played: Played { number, steps: Vec::new(), removals: 0, fault: None },
        })
    }

    /// Returns whether the rules still hold.
    fn take(&mut self, step: Step) -> Result<bool> {
        // A step that crashes or hangs never gets to say how it went.
        let mut outcome = Outcome::Done;
        let checked = self.act_and_check(&step, &mut outcome);
        self.played.steps.push((step, outcome));
        if let Err(error) = checked {
            self.played.fault = Some(*error.downcast::<Fault>().map_err(|error| format!("{step}: {error}"))?);
        }
        Ok(self.played.fault.is_none())
    }

    fn act_and_check(&mut self, step: &Step, outcome: &mut Outcome) -> Result<()> {
        let (was_busy, workspaces) = (self.world.is_busy(step.task), self.workspaces());
        self.kept.prepare(&self.world, step, &mut self.finder)?;
        let (is_done, reply) = match step.action {
            Action::Av(operation) => (false, agent::act(&mut self.world, step, operation)?),
            Action::User(action) => (user::act(&mut self.world, step, action)?, None),
            Action::Colleague(action) => (colleague::act(&mut self.world, step, action)?, None),
        };
        if let Some(reply) = &reply {
            *outcome = outcome_of(reply);
            self.played.removals += workspaces.saturating_sub(self.workspaces());
        } else if !is_done {
            *outcome = Outcome::NotDone;
        }
        let after = self.finder.look(&self.world)?;
        let before = std::mem::replace(&mut self.holdings, after);
        let turn =
            Turn { world: &self.world, step, reply: reply.as_ref(), was_busy, before: &before, after: &self.holdings };
        self.kept.check(&turn)?;
        self.landed.check(&turn)?;
        self.private.check(&turn)
    }

    fn workspaces(&self) -> usize {
        self.world.tasks.keys().filter_map(|task| self.world.folder(Some(*task))).count()
    }
}

fn outcome_of(reply: &Reply) -> Outcome {
    let message = reply.json["error"]["message"].as_str().unwrap_or(&reply.text);
    let message = message.split_whitespace().collect::<Vec<_>>().join(" ");
    match reply.code {
        0 => Outcome::Done,
        // With this code `uninstall` also says that it kept something, which is no error.
        1 if reply.json["kept"].is_null() => Outcome::Failed(message),
        _ => Outcome::Refused(message),
    }
}
