//! Tasks, their lifecycle, and the checkpoints and events that make up their history.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Approval, Error, Result, Time, named_enum};

pub const DEFAULT_LEASE_SECS: i64 = 1800;

named_enum! {
    #[derive(Default)]
    pub enum TaskState {
        #[default]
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

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    /// When it entered its state.
    pub state_at: Time,
    /// The tags that an agent must have to be offered it.
    pub needs: Vec<String>,
    pub prefer: Option<String>,
    /// The ids of the tasks that must merge before it is offered.
    pub after: Vec<String>,
    /// It came back from review or from a merge, and has not been submitted or handed off since.
    pub is_returned: bool,
    /// Who `next` gave its review or its merge to.
    pub handed_out: Option<HandedOut>,
    pub approval: Option<Approval>,
    pub conflicts: Option<Conflicts>,
    /// The one commit on trunk that holds its change, where that is known.
    pub landed: Option<String>,
    pub exported: Option<Exported>,
    /// The branch that it lands on, fixed when it starts. `None` means the repo's trunk.
    #[serde(default)]
    pub trunk: Option<String>,
    #[serde(default)]
    pub landing: Option<Landing>,
    /// This is the id of the task whose work it started from, and which must land first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
}

/// The proof that a checkpoint's whole change reached trunk. It outlasts the checkpoint itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landing {
    /// The checkpoint's tree.
    pub tree: String,
    /// The first commit on trunk that holds the change.
    pub commit: String,
    /// What differs between this and `commit` is the task's change and nothing else. `None` if there is no such commit.
    pub before: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HandedOut {
    pub agent: String,
    pub at: Time,
}

/// This is where a task clashes with what trunk gained from `from` to `to`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conflicts {
    pub paths: Vec<String>,
    pub from: String,
    pub to: String,
    /// `sync` has put the markers in the workspace.
    pub is_synced: bool,
    /// These of `paths` could get no markers, being binary, or deleted or moved on one side.
    pub unmarked: Vec<String>,
}

impl Conflicts {
    pub fn new(paths: Vec<String>, from: &str, to: &str) -> Self {
        Self { paths, from: from.to_owned(), to: to.to_owned(), is_synced: false, unmarked: Vec::new() }
    }
}

/// The git branch that a task's work was put on, and the checkpoint that was put there last.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exported {
    pub branch: String,
    pub checkpoint: String,
    /// This is the branch's last commit that `sync` has brought into the task's files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub synced: Option<String>,
    /// That sync came after the checkpoint was put there.
    #[serde(default)]
    pub is_synced_since: bool,
}

impl Exported {
    /// Returns a commit with the files that the task and the branch last had in common.
    pub fn common(&self) -> &str {
        self.synced.as_ref().filter(|_| self.is_synced_since).unwrap_or(&self.checkpoint)
    }
}

/// What can happen to a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// A record, checkpoint or restore by the owner.
    Write,
    Handoff,
    Claim,
    Submit,
    Approve,
    RequestChanges,
    Merge,
    Sync,
    Undo,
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

    /// Returns the state after `step`, if the lifecycle allows it. Who may take the step is in [`crate::claim`].
    pub fn state_after(&self, step: Step) -> Result<TaskState> {
        use TaskState::*;
        match (step, self.state) {
            (Step::Undo, Merged) => Ok(InReview),
            (_, Merged | Abandoned) => Err(self.refusal(step)),
            (Step::Write, Open | Conflicted | HandedOff | InReview) => Ok(self.state),
            (Step::Handoff, Open | Conflicted) => Ok(HandedOff),
            (Step::Claim, Queued | HandedOff | Open) => Ok(Open),
            (Step::Claim, Conflicted) => Ok(Conflicted),
            (Step::Submit, Open | Conflicted | InReview) | (Step::Approve, InReview) => Ok(InReview),
            (Step::RequestChanges, InReview) | (Step::Sync, Conflicted) => Ok(Open),
            (Step::Sync, Open | InReview) => Ok(self.state),
            (Step::Merge, InReview) => Ok(Merged),
            (Step::Close, _) => Ok(Merged),
            (Step::Abandon, _) => Ok(Abandoned),
            _ => Err(self.refusal(step)),
        }
    }

    /// Moves it to `state`, dropping whatever held only in the state it leaves.
    pub fn enter(&mut self, state: TaskState, now: Time) {
        if state == self.state {
            return;
        }
        if self.state == TaskState::Queued {
            self.prefer = None;
        }
        if state == TaskState::InReview || state.is_finished() {
            self.conflicts = None;
        }
        // The owner did not choose this moment, so it gets a whole lease from it.
        if self.state == TaskState::InReview && state.is_held() {
            self.active_at = now;
        }
        self.is_returned = state.is_held()
            && (self.is_returned || self.state == TaskState::InReview || state == TaskState::Conflicted);
        (self.state, self.state_at, self.handed_out) = (state, now, None);
    }

    fn refusal(&self, step: Step) -> Error {
        let Self { slug, state, .. } = self;
        let verb = match step {
            Step::Write => "written to",
            Step::Handoff => "handed off",
            Step::Claim => "claimed",
            Step::Submit => "submitted",
            Step::Approve | Step::RequestChanges => "reviewed",
            Step::Merge => "merged",
            Step::Sync => "synced",
            Step::Undo => "undone",
            Step::Close => "closed",
            Step::Abandon => "abandoned",
        };
        let hint = match state {
            _ if step == Step::Undo => "only a merged task can be; see `av task list --all`".to_owned(),
            TaskState::Conflicted => {
                format!("its owner must run `av sync --task {slug}`, resolve the conflicts and submit")
            }
            TaskState::Open => format!("its owner must submit it first: av submit --task {slug}"),
            TaskState::Queued | TaskState::HandedOff
                if matches!(step, Step::Approve | Step::RequestChanges | Step::Merge) =>
            {
                "whoever takes it must finish and submit it first; `av next` says what is ready".to_owned()
            }
            TaskState::Queued | TaskState::HandedOff => format!("take it first: av claim {slug}"),
            TaskState::Merged | TaskState::Abandoned => "start a new task with `av task start`".to_owned(),
            _ => format!("see where it stands: av task show {slug}"),
        };
        Error::wrong_state(format!("task {slug} is {state}, so it cannot be {verb}"), hint)
    }
}

/// A snapshot of a task's files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
        Posted = "posted",
        Recorded = "recorded",
        Checked = "checked",
        Submitted = "submitted",
        Approved = "approved",
        ApprovalVoid = "approval_void",
        ChangesRequested = "changes_requested",
        Synced = "synced",
        Conflicted = "conflicted",
        Merged = "merged",
        Undone = "undone",
        Closed = "closed",
        Abandoned = "abandoned",
    }
}

impl Event {
    /// Returns whether a task's last finished turn ended in a submit. What remained at an earlier handoff was done by
    /// then.
    pub fn ends_in_submit(history: &[Self]) -> bool {
        let last = history.iter().rfind(|event| event.kind.changes_hands() && !event.kind.makes_owner());
        last.is_some_and(|event| event.kind == EventKind::Submitted)
    }
}

impl EventKind {
    /// Returns whether it starts or ends a turn of one owner.
    pub fn changes_hands(self) -> bool {
        matches!(self, Self::HandedOff | Self::Submitted) || self.makes_owner()
    }

    pub fn makes_owner(self) -> bool {
        matches!(self, Self::Started | Self::Claimed | Self::Forced)
    }
}

/// One line of a task's history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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
            state,
            owner: Some("claude".into()),
            generation: 2,
            lease_secs: 10,
            ..Task::default()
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
