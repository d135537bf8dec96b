//! Commits, each with the task that it landed.

use schemars::JsonSchema;
use scholion_model::{Checkpoint, Result, Time};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::revision;
use crate::ops::revision::tidy_path;
use crate::repos::location;
use crate::repos::message::tasks_in;

const DEFAULT_LIMIT: usize = 20;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LogRequest {
    /// Trunk by default.
    pub revision: Option<String>,
    pub limit: Option<usize>,
    /// Return only commits that change these paths, which are from the top of the repo.
    pub paths: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CommitView {
    pub id: String,
    pub author: String,
    pub time: Time,
    pub subject: String,
    /// The slug of the task that it landed, or that it is a checkpoint of.
    pub task: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct LogReply {
    /// The newest comes first. A task's checkpoints come before the commits it started from.
    pub commits: Vec<CommitView>,
}

pub(crate) fn log(cx: &Context, request: &LogRequest) -> Result<LogReply> {
    let revision = revision::revision(cx, &location::locate(cx)?, request.revision.as_deref().unwrap_or("trunk"))?;
    let limit = request.limit.unwrap_or(DEFAULT_LIMIT);
    let paths: Vec<String> = request.paths.iter().map(|path| tidy_path(path)).filter(|path| !path.is_empty()).collect();
    let mut commits = Vec::new();
    if let Some((task, _)) = revision.task.as_ref().filter(|_| paths.is_empty()) {
        let view = |saved: Checkpoint| {
            let subject = format!("{} (checkpoint {}: {})", task.title, saved.number, saved.reason);
            CommitView {
                id: saved.commit,
                author: saved.author,
                time: saved.created_at,
                subject,
                task: Some(task.slug.clone()),
            }
        };
        commits.extend(cx.store.checkpoints(&task.id)?.into_iter().rev().take(limit).map(view));
    }
    let tip = revision.task.as_ref().filter(|_| paths.is_empty()).map_or(&revision.commit, |(_, last)| &last.head);
    for entry in revision.checkout.log(tip, None, limit - commits.len(), &paths)? {
        let task =
            tasks_in(&entry.message).next().map(|id| cx.store.task(id)).transpose()?.flatten().map(|task| task.slug);
        let subject = entry.message.lines().next().unwrap_or("").to_owned();
        commits.push(CommitView { id: entry.id, author: entry.author, time: entry.time, subject, task });
    }
    Ok(LogReply { commits })
}
