//! Picking up exactly one task, with what is uncertain about it first. It changes no task and no file.

mod acceptance;
mod drift;
mod relay_record;

use schemars::JsonSchema;
use scholion_model::{Code, Error, Event, Result, Task, TaskState, short};
use scholion_relay::{DEFAULT_MAX_AGE, Envelope, Integrity, MAX_AGES, Match, Pickup, Reason, Status};
use serde::{Deserialize, Serialize};

pub use self::acceptance::{CheckStanding, ReviewStanding};
pub use self::drift::Drift;
use crate::place::Place;
use crate::site::Site;
use crate::{Engine, TaskView};

/// Work goes on despite these, so they are shown and no more.
const TOLERATED: &[Reason] = &[
    Reason::AcceptanceMissing,
    Reason::AcceptanceIncomplete,
    Reason::CheckFailed,
    Reason::ChangesRequested,
    Reason::TrunkMoved,
];

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PickupRequest {
    /// A day by default.
    pub max_age_seconds: Option<i64>,
}

pub type PickupReply = Envelope<TaskPickup>;

/// The standalone store's keys, and what only a task can say.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TaskPickup {
    #[serde(flatten)]
    pub pickup: Pickup,
    pub task: Option<TaskView>,
    pub drift: Option<Drift>,
    pub reviews: Vec<ReviewStanding>,
    pub checks: Vec<CheckStanding>,
    /// The names of the tasks that an ambiguous request could mean.
    pub candidates: Vec<String>,
}

impl Engine {
    pub fn pickup(&self, request: &PickupRequest) -> Result<PickupReply> {
        let max_age = request.max_age_seconds.unwrap_or(DEFAULT_MAX_AGE);
        if !MAX_AGES.contains(&max_age) {
            return Err(Error::bad_input("the age limit is out of range", "give --max-age-seconds from 1 to 2592000"));
        }
        let place = self.place()?;
        let (mut tasks, matched, missing) = match (
            &self.caller.task,
            place.checkout.as_ref().map(|checkout| self.task_at(checkout)).transpose()?.flatten(),
        ) {
            (Some(name), _) => (
                self.tasks_named(&place, name)
                    .or_else(|error| if error.code == Code::NotFound { Ok(Vec::new()) } else { Err(error) })?,
                Match::Task,
                Reason::TaskMissing,
            ),
            (None, Some(task)) => (vec![task], Match::Task, Reason::TaskMissing),
            (None, None) => {
                let tasks = self
                    .store
                    .unfinished_tasks()?
                    .into_iter()
                    .filter(|task| place.repo.as_ref().is_some_and(|repo| repo.id == task.repo_id));
                (
                    tasks.collect(),
                    Match::ProjectUnique,
                    if place.repo.is_some() { Reason::ProjectMissing } else { Reason::NoTaskContext },
                )
            }
        };
        let (matched, reason) = match tasks.len() {
            0 => (Match::None, missing),
            1 => (matched, missing),
            _ => (Match::Ambiguous, Reason::MultipleTasks),
        };
        let pickup = Pickup::provisional(self.store.now().into(), max_age, matched, Integrity::Valid, reason.as_str());
        let mut data = TaskPickup {
            pickup,
            task: None,
            drift: None,
            reviews: Vec::new(),
            checks: Vec::new(),
            candidates: Vec::new(),
        };
        match tasks.pop_if(|_| matched != Match::Ambiguous) {
            Some(task) => self.judge(&place, &task, &mut data)?,
            None => {
                data.candidates = tasks
                    .iter()
                    .map(|task| Ok(format!("{}/{}", self.repo_of(task)?.name, task.slug)))
                    .collect::<Result<_>>()?
            }
        }
        Ok(Envelope::new(Some("pickup"), data.pickup.code(), data))
    }

    fn judge(&self, place: &Place, task: &Task, data: &mut TaskPickup) -> Result<()> {
        let repo = self.repo_of(task)?;
        let is_here = task.has_files() && !self.has_copy(task)?;
        let workspace = self.find_workspace(place, &repo, task)?.filter(|_| is_here);
        let lacks_workspace = workspace.is_none() && is_here;
        let status = workspace.as_ref().map(|workspace| workspace.status()).transpose()?.unwrap_or_default();
        let checkout = workspace.map_or_else(|| self.home_checkout(place, &repo), Ok)?;
        let site = Site::new(repo, Some(task.clone()), checkout, status);
        let mut checkpoint = self.newest_at_hand(&site.checkout, &site.repo, task)?;
        if checkpoint.as_ref().map(|last| site.checkout.commit_of(&last.commit)).transpose()?.flatten().is_none() {
            checkpoint = None;
        }
        let handoff = self.last_handoff(&site)?;
        let drift = checkpoint
            .as_ref()
            .filter(|_| task.has_files())
            .map(|last| self.drift(&site, last, handoff.as_ref()))
            .transpose()?;
        let standing = self
            .standing(task, checkpoint.as_ref().filter(|_| drift.as_ref().is_none_or(|drift| !drift.unsaved_edits)))?;

        let is_submitted = Event::ends_in_submit(&self.store.events_of(&task.id)?);
        let record = handoff.as_ref().map(|handoff| self.relay_record(&site, handoff, &standing)).transpose()?;
        let status = if task.state.is_finished() {
            Status::Done
        } else if is_submitted {
            Status::Stale
        } else {
            Status::Active
        };
        let record = record.map(|record| scholion_relay::Record { status, ..record });
        let is_disputed = handoff
            .as_ref()
            .map(|handoff| self.shown_disputes(handoff))
            .transpose()?
            .and_then(|mut all| all.pop())
            .is_some_and(|last| last.answered_by.is_none());
        let drifted = |test: fn(&Drift) -> bool| drift.as_ref().is_some_and(test);
        let reasons = [
            (Reason::StatusDone, status == Status::Done),
            (Reason::HandoffMissing, handoff.is_none()),
            (Reason::HandoffDisputed, is_disputed),
            (Reason::CheckpointMissing, checkpoint.is_none()),
            (Reason::WorkspaceMissing, lacks_workspace),
            (Reason::CheckFailed, standing.has_failed()),
            (Reason::ChangesRequested, standing.is_sent_back()),
            (Reason::Conflicted, task.conflicts.is_some() && task.state != TaskState::Merged),
            (Reason::WorkspaceEdited, drifted(|drift| drift.workspace_edited)),
            (
                Reason::AnchorsChanged,
                drifted(|drift| !drift.changed_anchors.is_empty() || !drift.changed_on_trunk.is_empty()),
            ),
            (Reason::TrunkMoved, drifted(|drift| drift.trunk_commits > 0)),
        ];
        let pickup = &mut data.pickup;
        pickup.select(record, standing.acceptance(), &reasons, TOLERATED);
        pickup.integrity = if checkpoint.is_none() || lacks_workspace { Integrity::Missing } else { Integrity::Valid };
        pickup.task_key = Some(task.slug.clone());
        pickup.selected_record_id = handoff.map(|handoff| self.store.record_label(&handoff.id)).transpose()?;
        if let Some(continuation) = &mut pickup.continuation {
            continuation.recorded_baseline =
                checkpoint.map(|last| format!("checkpoint {} ({})", last.number, short(&last.commit)));
        }
        (data.task, data.drift, data.reviews, data.checks) =
            (Some(self.task_view(task)?), drift, standing.reviews, standing.checks);
        Ok(())
    }
}
