//! A task's reviews and checks, and whether each was for the files as they are.

use schemars::JsonSchema;
use scholion_model::{Check, Checkpoint, Kind, Result, Task, Time, Verdict};
use scholion_relay::Acceptance;
use scholion_store::Written;
use serde::{Deserialize, Serialize};

use crate::context::Context;

const MOST_SHOWN: usize = 16;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReviewStanding {
    pub id: String,
    pub verdict: Verdict,
    pub author: String,
    pub created_at: Time,
    /// It was for the files as they are now.
    pub current: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckStanding {
    pub command: String,
    pub passed: bool,
    /// An agent said so, and Scholion did not see it run.
    pub is_reported: bool,
    /// It ran on the files merged with trunk.
    #[serde(default)]
    pub on_merge: bool,
    pub checkpoint: i64,
    pub author: String,
    pub created_at: Time,
    /// It ran on the files as they are now.
    pub current: bool,
}

/// The latest review by each reviewer and the latest run of each command, newest first.
#[derive(Default)]
pub(crate) struct Standing {
    pub(crate) reviews: Vec<ReviewStanding>,
    pub(crate) checks: Vec<CheckStanding>,
}

/// `now` is the checkpoint that holds the files as they are, if one does.
pub(crate) fn standing(cx: &Context, task: &Task, now: Option<&Checkpoint>) -> Result<Standing> {
    let mut standing = Standing::default();
    for review in cx
        .store
        .current_records(Written::InTask(&task.id), Kind::Review, MOST_SHOWN)?
        .into_iter()
        .map(|found| found.record)
    {
        let Some(verdict) =
            review.verdict.filter(|_| standing.reviews.iter().all(|later| later.author != review.author))
        else {
            continue;
        };
        let current = now.is_some_and(|now| match verdict {
            Verdict::Approved => task
                .approval
                .as_ref()
                .is_some_and(|approval| approval.tree == now.tree && approval.reviewer == review.author),
            Verdict::ChangesRequested => now.created_at <= review.created_at,
        });
        standing.reviews.push(ReviewStanding {
            id: cx.store.record_label(&review.id)?,
            verdict,
            author: review.author,
            created_at: review.created_at,
            current,
        });
    }
    let mut latest: Vec<Check> = Vec::new();
    for check in cx.store.checks(&task.id)?.into_iter().rev() {
        if latest.len() < MOST_SHOWN && !latest.iter().any(|later| later.hides(&check)) {
            latest.push(check);
        }
    }
    for check in latest {
        let (passed, current) = (check.passed(), now.is_some_and(|now| now.tree == check.tree));
        let Check { command, is_reported, on_merge, checkpoint, author, created_at, .. } = check;
        standing.checks.push(CheckStanding {
            command,
            passed,
            is_reported,
            on_merge,
            checkpoint,
            author,
            created_at,
            current,
        });
    }
    Ok(standing)
}

impl Standing {
    pub(crate) fn has_failed(&self) -> bool {
        self.checks.iter().any(|check| check.current && !check.passed)
    }

    pub(crate) fn is_sent_back(&self) -> bool {
        self.reviews.iter().any(|review| review.current && review.verdict == Verdict::ChangesRequested)
    }

    pub(crate) fn approval(&self) -> Option<&ReviewStanding> {
        self.reviews.iter().find(|review| review.current && review.verdict == Verdict::Approved)
    }

    pub(crate) fn acceptance(&self) -> Acceptance {
        let is_against = self.has_failed() || self.is_sent_back();
        if self.approval().is_some() && is_against {
            Acceptance::Conflicting
        } else if !is_against && (self.approval().is_some() || self.checks.iter().any(|check| check.current)) {
            Acceptance::Recorded
        } else if self.reviews.is_empty() && self.checks.is_empty() {
            Acceptance::Missing
        } else {
            Acceptance::Incomplete
        }
    }
}

impl std::fmt::Display for CheckStanding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (outcome, how) =
            (if self.passed { "passed" } else { "failed" }, if self.is_reported { ", as reported," } else { "" });
        let merged = if self.on_merge { " merged with trunk" } else { "" };
        write!(f, "{outcome}{how} on {} files{merged}", if self.current { "these" } else { "earlier" })
    }
}
