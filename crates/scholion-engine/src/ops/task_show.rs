//! Listing tasks, and showing one with its records and its history.

use schemars::JsonSchema;
use scholion_model::{Checkpoint, Event, EventKind, Result, Task, TaskState};
use scholion_pack::ShownRecord;
use scholion_vcs::Checkout;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::reader::Reader;
use crate::records::{index, lookup};
use crate::repos::files::Files;
use crate::repos::location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{checkpoints, current_task, fence, folders, landed, machines, saved, task_view, unlanded};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TaskListRequest {
    /// Finished tasks too.
    pub all: bool,
    pub state: Option<TaskState>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TaskListReply {
    pub tasks: Vec<TaskView>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TaskShowReply {
    pub task: TaskView,
    pub checkpoint: Option<Checkpoint>,
    pub records: Vec<ShownRecord>,
    pub history: Vec<Event>,
    /// This is what `AV_PORT` holds for its set-up and its checks.
    #[serde(default)]
    pub port: Option<u32>,
}

/// Returns the tasks of the caller's repo, or of every repo from outside one. Oldest first.
pub(crate) fn list_tasks(cx: &Context, request: &TaskListRequest) -> Result<TaskListReply> {
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let repos = location::repos_in_reach(cx, &location)?;
    let tasks = if request.all || request.state.is_some() { cx.store.tasks()? } else { cx.store.unfinished_tasks()? };
    let is_wanted = |task: &&Task| {
        repos.iter().any(|repo| repo.id == task.repo_id) && request.state.is_none_or(|state| state == task.state)
    };
    Ok(TaskListReply {
        tasks: tasks.iter().filter(is_wanted).map(|task| task_view::task_view(cx, task)).collect::<Result<_>>()?,
    })
}

/// It does not make a missing workspace again.
pub(crate) fn show_task(cx: &Context, name: Option<&str>) -> Result<TaskShowReply> {
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let mut task = current_task::require_task(cx, &location, name)?;
    if task.approval.is_some() && task.has_files() && saved::save(cx, &location, &task).is_ok() {
        task = fence::reload(cx, &task)?;
    }
    unlanded::warn_of_unlanded_work(cx, &location, &task);
    let (repo, checkpoint) = (location::repo_of(cx, &task)?, cx.store.last_checkpoint(&task.id)?);
    let has_copy = machines::has_copy(cx, &task)?;
    let workspace = folders::find_workspace(cx, &location, &repo, &task)?.filter(|_| !has_copy);
    let mut history = history(cx, &task, checkpoint.as_ref(), workspace.as_ref())?;
    history.retain(|event| event.kind != EventKind::Recorded);
    let saved = checkpoint.as_ref().filter(|_| workspace.is_none() && task.has_files());
    let mut records = Vec::new();
    match workspace.map_or_else(|| location::home_checkout(cx, &location, &repo), Ok) {
        Ok(checkout) => {
            let working_copy = WorkingCopy::new(repo, Some(task.clone()), checkout, Default::default());
            let index = index::outline_cache(cx, &working_copy.repo);
            let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
            let is_available = |saved: &&Checkpoint| !has_copy || working_copy.checkout.tree_of(&saved.tree).is_ok();
            let files = saved.filter(is_available).map(|saved| disk.at(&saved.tree));
            let reader = Reader::new(cx, &working_copy, files.as_ref().unwrap_or(&disk));
            records = lookup::own_records(cx, &working_copy)?
                .iter()
                .map(|own| reader.show(&own.record))
                .collect::<Result<_>>()?;
        }
        Err(error) => cx.warn(format!("its records are not shown: {error}")),
    }
    Ok(TaskShowReply {
        task: task_view::task_view(cx, &task)?,
        checkpoint,
        records,
        history,
        port: cx.store.port_of(&task.id)?.filter(|_| task.has_files()),
    })
}

/// Returns the task's events, with each check marked if it did not run on the files as they are now.
fn history(cx: &Context, task: &Task, last: Option<&Checkpoint>, workspace: Option<&Checkout>) -> Result<Vec<Event>> {
    let (mut events, checks) = (cx.store.events_of(&task.id)?, cx.store.checks(&task.id)?);
    let status = workspace.filter(|_| !checks.is_empty() && task.has_files()).map(Checkout::status).transpose()?;
    let is_saved = status.map_or(Ok(true), |status| checkpoints::is_saved(cx, task, &status))?;
    // Each check has one event, and they are in the same order.
    for (event, check) in events.iter_mut().filter(|event| event.kind == EventKind::Checked).zip(&checks) {
        if check.is_reported && !event.detail.ends_with("as reported") {
            event.detail += ", as reported";
        }
        if last.is_none_or(|last| last.tree != check.tree) {
            event.detail += " (on earlier files)";
        } else if !is_saved {
            event.detail += " (the files may have been edited since)";
        }
    }
    Ok(events)
}
