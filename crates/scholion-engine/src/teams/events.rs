//! What has happened to tasks, in order.

use schemars::JsonSchema;
use scholion_model::{EventKind, Result, Time};
use serde::{Deserialize, Serialize};

use crate::Engine;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct EventsRequest {
    /// Only events with a higher number.
    pub since: i64,
    /// Only events with a lower number.
    pub before: Option<i64>,
    /// Only the newest so many.
    pub limit: usize,
}

impl Default for EventsRequest {
    fn default() -> Self {
        Self { since: 0, before: None, limit: 50 }
    }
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
    /// Oldest first.
    pub events: Vec<EventView>,
}

impl Engine {
    /// Of the caller's repo, or of every repo from outside one.
    pub fn events(&self, request: &EventsRequest) -> Result<EventsReply> {
        let place = self.place()?;
        self.notice_landings(&place)?;
        let mut events = Vec::new();
        for (number, event) in self.store.events_between(
            place.repo.as_ref().map(|repo| repo.id.as_str()),
            request.since.saturating_add(1)..request.before.unwrap_or(i64::MAX),
            request.limit,
        )? {
            let Some(task) = self.store.task(&event.task_id)? else { continue };
            let (repo, at, kind, agent, detail) =
                (self.repo_of(&task)?.name, event.at, event.kind, event.agent, event.detail);
            events.push(EventView { number, at, kind, agent, repo, task: task.slug, task_id: task.id, detail });
        }
        Ok(EventsReply { events })
    }
}
