//! What has happened to tasks, in order.

use schemars::JsonSchema;
use scholion_model::{EventKind, Result, Time};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::repos::location;
use crate::workspaces::landed;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EventsRequest {
    /// Return only events with a higher number.
    pub since: i64,
    /// Return only events with a lower number.
    pub before: Option<i64>,
    /// Return only the newest so many.
    pub limit: usize,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct EventView {
    pub number: i64,
    pub at: Time,
    pub kind: EventKind,
    pub agent: String,
    pub repo: String,
    /// Its slug.
    pub task: String,
    pub task_id: String,
    pub detail: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct EventsReply {
    /// The oldest comes first.
    pub events: Vec<EventView>,
}

impl Default for EventsRequest {
    fn default() -> Self {
        Self { since: 0, before: None, limit: 50 }
    }
}

/// Lists the events of the caller's repo, or of every repo from outside one.
pub(crate) fn events(cx: &Context, request: &EventsRequest) -> Result<EventsReply> {
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let mut events = Vec::new();
    for (number, event) in cx.store.events_between(
        location.repo.as_ref().map(|repo| repo.id.as_str()),
        request.since.saturating_add(1)..request.before.unwrap_or(i64::MAX),
        request.limit,
    )? {
        let Some(task) = cx.store.task(&event.task_id)? else { continue };
        let (repo, at, kind, agent, detail) =
            (location::repo_of(cx, &task)?.name, event.at, event.kind, event.agent, event.detail);
        events.push(EventView { number, at, kind, agent, repo, task: task.slug, task_id: task.id, detail });
    }
    Ok(EventsReply { events })
}
