//! Picking up exactly one task, with what is uncertain about it first. It changes no task and no file.

use schemars::JsonSchema;
use scholion_model::{Code, Error, Event, Result, Task, TaskState, limits, short};
use scholion_relay::{DEFAULT_MAX_AGE, Envelope, Integrity, MAX_AGES, Match, Pickup, Reason, Status};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::relay_record;
use crate::packs::acceptance::{CheckStanding, ReviewStanding};
use crate::packs::drift::Drift;
use crate::packs::{acceptance, drift};
use crate::records::corrections;
use crate::records::handoffs;
use crate::repos::location;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::transcripts::resume;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{current_task, folders, machines, sharing, task_view};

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
    /// This is what `av resume` says of the last session, if that left no handoff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_session: Option<String>,
}

pub(crate) fn pickup(cx: &Context, request: &PickupRequest) -> Result<PickupReply> {
    let max_age = request.max_age_seconds.unwrap_or(DEFAULT_MAX_AGE);
    if !MAX_AGES.contains(&max_age) {
        return Err(Error::bad_input("the age limit is out of range", "give --max-age-seconds from 1 to 2592000"));
    }
    let location = location::locate(cx)?;
    let (mut tasks, matched, missing) = match (
        &cx.caller.task,
        location.checkout.as_ref().map(|checkout| current_task::task_at(cx, checkout)).transpose()?.flatten(),
    ) {
        (Some(name), _) => (
            current_task::tasks_named(cx, &location, name)
                .or_else(|error| if error.code == Code::NotFound { Ok(Vec::new()) } else { Err(error) })?,
            Match::Task,
            Reason::TaskMissing,
        ),
        (None, Some(task)) => (vec![task], Match::Task, Reason::TaskMissing),
        (None, None) => {
            let tasks = cx
                .store
                .unfinished_tasks()?
                .into_iter()
                .filter(|task| location.repo.as_ref().is_some_and(|repo| repo.id == task.repo_id));
            (
                tasks.collect(),
                Match::ProjectUnique,
                if location.repo.is_some() { Reason::ProjectMissing } else { Reason::NoTaskContext },
            )
        }
    };
    let (matched, reason) = match tasks.len() {
        0 => (Match::None, missing),
        1 => (matched, missing),
        _ => (Match::Ambiguous, Reason::MultipleTasks),
    };
    let pickup = Pickup::provisional(cx.store.now().into(), max_age, matched, Integrity::Valid, reason.as_str());
    let mut data = TaskPickup {
        pickup,
        task: None,
        drift: None,
        reviews: Vec::new(),
        checks: Vec::new(),
        candidates: Vec::new(),
        last_session: None,
    };
    match tasks.pop_if(|_| matched != Match::Ambiguous) {
        Some(task) => judge(cx, &location, &task, &mut data)?,
        None => {
            data.candidates = tasks
                .iter()
                .map(|task| Ok(format!("{}/{}", location::repo_of(cx, task)?.name, task.slug)))
                .collect::<Result<_>>()?
        }
    }
    Ok(Envelope::new(Some("pickup"), data.pickup.code(), data))
}

fn judge(cx: &Context, location: &Location, task: &Task, data: &mut TaskPickup) -> Result<()> {
    let repo = location::repo_of(cx, task)?;
    let is_here = task.has_files() && !machines::has_copy(cx, task)?;
    let workspace = folders::find_workspace(cx, location, &repo, task)?.filter(|_| is_here);
    let lacks_workspace = workspace.is_none() && is_here;
    let status = workspace.as_ref().map(|workspace| workspace.status()).transpose()?.unwrap_or_default();
    let checkout = workspace.map_or_else(|| location::home_checkout(cx, location, &repo), Ok)?;
    let working_copy = WorkingCopy::new(repo, Some(task.clone()), checkout, status);
    let mut checkpoint = sharing::newest_available(cx, &working_copy.checkout, &working_copy.repo, task)?;
    if checkpoint.as_ref().map(|last| working_copy.checkout.commit_of(&last.commit)).transpose()?.flatten().is_none() {
        checkpoint = None;
    }
    let handoff = handoffs::last_handoff(cx, &working_copy)?;
    let drift = checkpoint
        .as_ref()
        .filter(|_| task.has_files())
        .map(|last| drift::drift(cx, &working_copy, last, handoff.as_ref()))
        .transpose()?;
    let standing = acceptance::standing(
        cx,
        task,
        checkpoint.as_ref().filter(|_| drift.as_ref().is_none_or(|drift| !drift.unsaved_edits)),
    )?;

    let is_submitted = Event::ends_in_submit(&cx.store.events_of(&task.id)?);
    let record = handoff
        .as_ref()
        .map(|handoff| relay_record::relay_record(cx, &working_copy, handoff, &standing))
        .transpose()?;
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
        .map(|handoff| corrections::shown_disputes(cx, handoff))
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
    pickup.selected_record_id = handoff.map(|handoff| cx.store.record_label(&handoff.id)).transpose()?;
    if let Some(continuation) = &mut pickup.continuation {
        continuation.recorded_baseline =
            checkpoint.map(|last| format!("checkpoint {} ({})", last.number, short(&last.commit)));
    }
    if task.state.is_held() {
        data.last_session = resume::instead_of_handoff(cx, &working_copy, limits::RESUME_BUDGET)?;
    }
    (data.task, data.drift, data.reviews, data.checks) =
        (Some(task_view::task_view(cx, task)?), drift, standing.reviews, standing.checks);
    Ok(())
}
