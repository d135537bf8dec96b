//! Tasks, their lifecycle, and the checkpoints and events that make up their history.

use serde::{Deserialize, Serialize};

use crate::{Error, Result, Time, named_enum};

pub const DEFAULT_LEASE_SECS: i64 = 1800;

named_enum! {
    pub enum TaskState {
        Queued = "queued",
        Open = "open",
        HandedOff = "handed_off",
        InReview = "in_review",
        Conflicted = "conflicted",
        Merged = "merged",
        Abandoned = "abandoned",
    }
}

impl TaskState {
    pub fn is_finished(self) -> bool {
        matches!(self, Self::Merged | Self::Abandoned)
    }

    /// Whether the owner is at work on it, so that a lease runs.
    pub fn is_held(self) -> bool {
        matches!(self, Self::Open | Self::Conflicted)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub id: String,
    pub repo_id: String,
    pub slug: String,
    pub title: String,
    pub goal: String,
    pub state: TaskState,
    pub owner: Option<String>,
    pub generation: i64,
    /// Works in a checkout of the user's own instead of a workspace.
    pub here: bool,
    /// The commit its work started from.
    pub base: Option<String>,
    pub created_by: String,
    pub created_at: Time,
    /// The owner's last write, from which the lease runs.
    pub active_at: Time,
    pub lease_secs: i64,
}

/// What can happen to a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// A record, checkpoint or restore by the owner.
    Write,
    Handoff,
    Claim,
    Close,
    Abandon,
}

impl Task {
    /// Whether it has been started and has not ended, so that it has a workspace.
    pub fn has_files(&self) -> bool {
        self.state != TaskState::Queued && !self.state.is_finished()
    }

    pub fn is_lapsed(&self, now: Time) -> bool {
        self.state.is_held() && now >= self.active_at.plus_secs(self.lease_secs)
    }

    /// The state after `step`, if the lifecycle allows it. Who may take the step is in [`crate::claim`].
    pub fn state_after(&self, step: Step) -> Result<TaskState> {
        use TaskState::*;
        match (step, self.state) {
            (_, Merged | Abandoned) => Err(self.refusal(step)),
            (Step::Write, Open | Conflicted | HandedOff | InReview) => Ok(self.state),
            (Step::Handoff, Open | Conflicted) => Ok(HandedOff),
            (Step::Claim, Queued | HandedOff | Open) => Ok(Open),
            (Step::Claim, Conflicted) => Ok(Conflicted),
            (Step::Close, _) => Ok(Merged),
            (Step::Abandon, _) => Ok(Abandoned),
            _ => Err(self.refusal(step)),
        }
    }

    fn refusal(&self, step: Step) -> Error {
        let Self { slug, state, .. } = self;
        let verb = match step {
            Step::Write => "written to",
            Step::Handoff => "handed off",
            Step::Claim => "claimed",
            Step::Close => "closed",
            Step::Abandon => "abandoned",
        };
        let hint = match state {
            TaskState::Queued | TaskState::HandedOff => format!("take it first: av claim {slug}"),
            TaskState::Merged | TaskState::Abandoned => "start a new task with `av task start`".to_owned(),
            _ => format!("see where it stands: av task show {slug}"),
        };
        Error::wrong_state(format!("task {slug} is {state}, so it cannot be {verb}"), hint)
    }
}

/// A snapshot of a task's files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub task_id: String,
    /// Counts from 1 within the task.
    pub number: i64,
    pub commit: String,
    pub tree: String,
    /// Where git's `HEAD` was.
    pub head: String,
    /// The commit that the task's changes are measured from.
    pub base: String,
    pub author: String,
    pub reason: String,
    pub created_at: Time,
}

named_enum! {
    pub enum EventKind {
        Started = "started",
        HandedOff = "handed_off",
        Claimed = "claimed",
        Forced = "force_claimed",
        Restored = "restored",
        Closed = "closed",
        Abandoned = "abandoned",
    }
}

impl EventKind {
    /// Whether it starts or ends a turn of one owner.
    pub fn changes_hands(self) -> bool {
        matches!(self, Self::Started | Self::HandedOff | Self::Claimed | Self::Forced)
    }
}

/// One line of a task's history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub id: String,
    pub task_id: String,
    pub kind: EventKind,
    pub agent: String,
    pub detail: String,
    pub at: Time,
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) fn task(state: TaskState) -> Task {
        Task {
            id: "1".repeat(32),
            repo_id: "2".repeat(32),
            slug: "free-shipping".into(),
            title: "Free shipping".into(),
            goal: String::new(),
            state,
            owner: Some("claude".into()),
            generation: 2,
            here: false,
            base: None,
            created_by: "claude".into(),
            created_at: Time(0),
            active_at: Time(0),
            lease_secs: 10,
        }
    }

    #[test]
    fn finished_tasks_take_no_step() {
        for state in [TaskState::Merged, TaskState::Abandoned] {
            for step in [Step::Write, Step::Handoff, Step::Claim, Step::Close, Step::Abandon] {
                assert_eq!(task(state).state_after(step).unwrap_err().code, crate::Code::WrongState);
            }
        }
    }

    #[test]
    fn only_held_tasks_lapse() {
        assert!(!task(TaskState::Open).is_lapsed(Time(9_999)));
        assert!(task(TaskState::Open).is_lapsed(Time(10_000)));
        assert!(!task(TaskState::InReview).is_lapsed(Time(10_000)));
    }
}
