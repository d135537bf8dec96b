//! Reading the board that routing goes by.

use std::collections::{BTreeMap, BTreeSet};

use scholion_model::routing::{Board, DEFAULT_RESERVE_SECS};
use scholion_model::{Repo, Result, Task, TaskState};

use crate::Engine;
use crate::place::Place;

impl Engine {
    /// The caller's repo, or every repo from outside one.
    pub(crate) fn repos_in_reach(&self, place: &Place) -> Result<Vec<Repo>> {
        place.repo.clone().map_or_else(|| self.registered_repos(), |repo| Ok(vec![repo]))
    }

    /// `repos` says which repos offer jobs, and whether each merges here.
    pub(crate) fn board(&self, repos: BTreeMap<String, bool>) -> Result<Board> {
        self.store.read(|| {
            let mut tasks: Vec<Task> =
                self.store.unfinished_tasks()?.into_iter().map(|task| self.with_lease(task)).collect();
            // Only where its files are can a task be given back to its owner.
            for task in tasks.iter_mut().filter(|task| task.is_returned && task.state.is_held()) {
                task.is_returned = !self.is_seated_elsewhere(task)?;
            }
            let mut awaited: BTreeSet<String> = tasks.iter().flat_map(|task| task.after.clone()).collect();
            tasks.iter().for_each(|task| _ = awaited.remove(&task.id));
            for id in awaited {
                tasks.extend(self.store.task(&id)?);
            }
            let in_review = tasks.iter().filter(|task| task.state == TaskState::InReview);
            Ok(Board {
                now: self.store.now(),
                reserve_secs: self.settings.reserve_secs.unwrap_or(DEFAULT_RESERVE_SECS),
                profiles: self.store.profiles()?,
                owners: in_review.map(|task| Ok((task.id.clone(), self.owners(task)?))).collect::<Result<_>>()?,
                known: self.store.known_agents()?,
                tasks,
                repos,
            })
        })
    }

    /// Everyone who has ever owned the task.
    pub(crate) fn owners(&self, task: &Task) -> Result<BTreeSet<String>> {
        let events = self.store.events_of(&task.id)?.into_iter();
        Ok(events.filter(|event| event.kind.makes_owner()).map(|event| event.agent).chain(task.owner.clone()).collect())
    }
}
