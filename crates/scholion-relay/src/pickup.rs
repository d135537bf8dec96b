//! What is uncertain about a piece of context, dimension by dimension, and what follows from that.

use std::ops::RangeInclusive;

use jiff::SignedDuration;
use schemars::JsonSchema;
use scholion_model::named_enum;
use serde::{Deserialize, Serialize};

use crate::{Code, Moment, Record, Status};

pub const DEFAULT_MAX_AGE: i64 = 86_400;
pub const MAX_AGES: RangeInclusive<i64> = 1..=2_592_000;

named_enum! {
    pub enum Match {
        Task = "task",
        ProjectUnique = "project_unique",
        None = "none",
        Ambiguous = "ambiguous",
    }
}

named_enum! {
    pub enum Integrity {
        Valid = "valid",
        Invalid = "invalid",
        Unknown = "unknown",
        Missing = "missing",
    }
}

named_enum! {
    pub enum Recency {
        WithinWindow = "within_window",
        Stale = "stale",
        Future = "future",
        Unknown = "unknown",
    }
}

named_enum! {
    pub enum Acceptance {
        Recorded = "recorded",
        Missing = "missing",
        Incomplete = "incomplete",
        Conflicting = "conflicting",
    }
}

named_enum! {
    /// None of them grants any authority.
    pub enum Disposition {
        ContextAvailable = "context_available",
        InspectOnly = "inspect_only",
        Provisional = "provisional",
    }
}

named_enum! {
    /// They are in the order in which they are listed. Those after `EvidenceTimeFuture` are only for Scholion's own
    /// tasks.
    pub enum Reason {
        NoTaskContext = "no_task_context",
        TaskMissing = "task_missing",
        ProjectMissing = "project_missing",
        MultipleTasks = "multiple_tasks",
        StatusStale = "status_stale",
        StatusDone = "status_done",
        RecordTimeFuture = "record_time_future",
        ContextTimeUnknown = "context_time_unknown",
        ContextTimeFuture = "context_time_future",
        ContextTooOld = "context_too_old",
        AcceptanceMissing = "acceptance_missing",
        AcceptanceIncomplete = "acceptance_incomplete",
        AcceptanceConflicting = "acceptance_conflicting",
        AcceptanceTimeFuture = "acceptance_time_future",
        EvidenceMissing = "evidence_missing",
        EvidenceTimeUnknown = "evidence_time_unknown",
        EvidenceTimeFuture = "evidence_time_future",
        HandoffMissing = "handoff_missing",
        HandoffDisputed = "handoff_disputed",
        CheckpointMissing = "checkpoint_missing",
        WorkspaceMissing = "workspace_missing",
        CheckFailed = "check_failed",
        ChangesRequested = "changes_requested",
        Conflicted = "conflicted",
        WorkspaceEdited = "workspace_edited",
        AnchorsChanged = "anchors_changed",
        TrunkMoved = "trunk_moved",
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pickup {
    pub evaluated_at: Moment,
    #[serde(rename = "match")]
    pub matched: Match,
    pub integrity: Integrity,
    pub recency: Option<Recency>,
    pub acceptance: Option<Acceptance>,
    pub disposition: Disposition,
    pub task_key: Option<String>,
    pub selected_record_id: Option<String>,
    pub record: Option<Record>,
    /// It is given only where the context is available.
    pub continuation: Option<Continuation>,
    pub age_seconds: Option<f64>,
    pub max_age_seconds: i64,
    reference_check: String,
    /// Each a reason, or the code of a failure.
    pub reasons: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Continuation {
    pub recorded_baseline: Option<String>,
    pub recorded_next_step: Option<String>,
}

impl Recency {
    /// Judges by when the context was observed, never by when it was saved. An age equal to the limit is within it.
    pub fn of(observed: Option<Moment>, now: Moment, max_age_seconds: i64) -> Self {
        match observed {
            None => Self::Unknown,
            Some(observed) if observed > now => Self::Future,
            Some(observed) if now.since(observed) > SignedDuration::from_secs(max_age_seconds) => Self::Stale,
            Some(_) => Self::WithinWindow,
        }
    }
}

impl Pickup {
    /// Nothing is selected, so no task's text is in it.
    pub fn provisional(now: Moment, max_age_seconds: i64, matched: Match, integrity: Integrity, reason: &str) -> Self {
        Self {
            evaluated_at: now,
            matched,
            integrity,
            recency: None,
            acceptance: None,
            disposition: Disposition::Provisional,
            task_key: None,
            selected_record_id: None,
            record: None,
            continuation: None,
            age_seconds: None,
            max_age_seconds,
            reference_check: "not_performed".to_owned(),
            reasons: vec![reason.to_owned()],
        }
    }

    /// Judges a record of the standalone store.
    pub(crate) fn of_record(now: Moment, max_age_seconds: i64, matched: Match, record: &Record) -> Self {
        let claims = &record.acceptance_claims;
        let complete: Vec<_> = claims
            .iter()
            .filter(|claim| claim.accepted_at.is_some() && claim.baseline.is_some() && claim.reference.is_some())
            .collect();
        let acceptance = match complete.first() {
            Some(first) if complete.iter().any(|other| other != first) => Acceptance::Conflicting,
            _ if complete.len() < claims.len() => Acceptance::Incomplete,
            Some(_) => Acceptance::Recorded,
            None => Acceptance::Missing,
        };
        let reasons = [
            (Reason::RecordTimeFuture, record.created_at > Some(now)),
            (Reason::AcceptanceTimeFuture, claims.iter().any(|claim| claim.accepted_at > Some(now))),
            (Reason::EvidenceMissing, record.evidence.is_empty()),
            (Reason::EvidenceTimeUnknown, record.evidence.iter().any(|item| item.observed_at.is_none())),
            (Reason::EvidenceTimeFuture, record.evidence.iter().any(|item| item.observed_at > Some(now))),
        ];
        let mut pickup = Self::provisional(now, max_age_seconds, matched, Integrity::Valid, "");
        pickup.select(Some(record.clone()), acceptance, &reasons, &[Reason::EvidenceMissing]);
        pickup
    }

    /// Fills in the verdict on a task's current record. Any reason that holds and is not `tolerated` makes it
    /// inspect-only.
    pub fn select(
        &mut self,
        record: Option<Record>,
        acceptance: Acceptance,
        more: &[(Reason, bool)],
        tolerated: &[Reason],
    ) {
        let (observed, status) =
            record.as_ref().map_or((None, Status::Active), |record| (record.context_as_of, record.status));
        let recency = Recency::of(observed, self.evaluated_at, self.max_age_seconds);
        let common = [
            (Reason::StatusStale, status == Status::Stale),
            (Reason::StatusDone, status == Status::Done),
            (Reason::ContextTimeUnknown, recency == Recency::Unknown),
            (Reason::ContextTimeFuture, recency == Recency::Future),
            (Reason::ContextTooOld, recency == Recency::Stale),
            (Reason::AcceptanceMissing, acceptance == Acceptance::Missing),
            (Reason::AcceptanceIncomplete, acceptance == Acceptance::Incomplete),
            (Reason::AcceptanceConflicting, acceptance == Acceptance::Conflicting),
        ];
        let mut reasons: Vec<Reason> =
            common.iter().chain(more).filter(|(_, holds)| *holds).map(|(reason, _)| *reason).collect();
        reasons.sort();
        reasons.dedup();
        let is_available = reasons.iter().all(|reason| tolerated.contains(reason));

        self.recency =
            Some(if status == Status::Stale && recency == Recency::WithinWindow { Recency::Stale } else { recency });
        self.age_seconds = observed.map(|observed| self.evaluated_at.since(observed).as_micros() as f64 / 1e6);
        self.acceptance = Some(acceptance);
        self.reasons = reasons.iter().map(Reason::to_string).collect();
        self.disposition = if is_available { Disposition::ContextAvailable } else { Disposition::InspectOnly };
        self.continuation = record.as_ref().filter(|_| is_available).map(|record| Continuation {
            recorded_baseline: record.acceptance_claims.first().and_then(|claim| claim.baseline.clone()),
            recorded_next_step: record.recorded_next_step.clone(),
        });
        self.task_key = record.as_ref().map(|record| record.task_key.clone());
        self.selected_record_id = record.as_ref().and_then(|record| record.record_id.clone());
        self.record = record;
    }

    pub fn code(&self) -> Code {
        match (self.disposition, self.matched) {
            (Disposition::ContextAvailable, _) => Code::ContextAvailable,
            (Disposition::InspectOnly, _) => Code::InspectOnly,
            (_, Match::Ambiguous) => Code::Ambiguous,
            _ if self.reasons == [Reason::NoTaskContext.as_str()] => Code::NoTaskContext,
            _ => Code::NoMatch,
        }
    }
}

#[cfg(test)]
mod tests {
    use scholion_model::Time;

    use super::*;

    #[test]
    fn the_limit_itself_is_within_the_window_and_any_time_ahead_is_future() {
        let recency = |millis: i64| Recency::of(Some(Time(millis).into()), Time(60_000).into(), 60);
        assert_eq!(
            [-1, 0, 60_000, 60_001].map(recency),
            [Recency::Stale, Recency::WithinWindow, Recency::WithinWindow, Recency::Future]
        );
    }
}
