//! Queueing work, and saying where each item stands.

use schemars::JsonSchema;
use scholion_model::routing::{Board, Standing, waits_on_itself};
use scholion_model::team::parse_tags;
use scholion_model::{Error, EventKind, Repo, Result, Task, TaskState, Time, text};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::{routing, start};
use crate::repos::location;
use crate::repos::location::Location;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{current_task, fence, folders, landed, task_view};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PostRequest {
    pub title: Option<String>,
    pub goal: Option<String>,
    pub needs: Option<Vec<String>>,
    /// The tasks that must merge first.
    pub after: Option<Vec<String>>,
    pub prefer: Option<String>,
    /// A queued task to change instead; what the request leaves out stays as it was.
    pub amend: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BacklogItem {
    pub task: TaskView,
    pub reserved_for: Option<String>,
    pub reserved_until: Option<Time>,
    /// The slugs of the tasks that must merge first.
    pub waits_on: Vec<String>,
    /// This says the same in words.
    pub status: String,
}

pub type PostReply = BacklogItem;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BacklogReply {
    /// Handoffs, then queued work, each in the order it is offered.
    pub items: Vec<BacklogItem>,
}

pub(crate) fn post(cx: &Context, request: &PostRequest) -> Result<PostReply> {
    let location = location::locate(cx)?;
    let needs = request.needs.as_deref().map(parse_tags).transpose()?;
    let prefer = request.prefer.as_ref().map(|name| Some(name.trim().to_owned()).filter(|name| !name.is_empty()));
    prefer.iter().flatten().try_for_each(|name| text::check_name("an agent's name", name))?;
    let task = cx.store.write(|| {
        let mut task = task_to_post(cx, &location, request)?;
        task.needs = needs.unwrap_or(task.needs);
        task.prefer = prefer.unwrap_or(task.prefer);
        if let Some(names) = &request.after {
            task.after = tasks_before(cx, &location, &task, names)?;
        }
        if waits_on_itself(&task, &cx.store.unfinished_tasks()?) {
            return Err(cycle(&task));
        }
        cx.store.save_task(&task)?;
        fence::log_event(cx, &task, EventKind::Posted, if request.amend.is_some() { "amended" } else { "" })?;
        Ok(task)
    })?;
    let board = routing::board(cx, Default::default())?;
    if let Some(name) = task.prefer.as_ref().filter(|name| !board.profile(name).covers(&task.needs)) {
        cx.warn(format!("{name} is preferred, but its profile does not cover {}", task.needs.join(", ")));
    }
    backlog_item(cx, &board, &task)
}

fn task_to_post(cx: &Context, location: &Location, request: &PostRequest) -> Result<Task> {
    let Some(name) = &request.amend else {
        let repo = location::require_repo(cx, location)?;
        let task = start::draft_task(cx, &repo, request.title.as_deref(), request.goal.as_deref())?;
        return Ok(Task {
            slug: start::free_slug(cx, &repo.id, &task.slug, |slug| {
                !folders::workspace_path(cx, &repo, slug).exists()
            })?,
            ..task
        });
    };
    let task = current_task::task_named(cx, location, name)?;
    if task.state != TaskState::Queued {
        return Err(Error::wrong_state(
            format!("task {} is {}", task.slug, task.state),
            "only a queued task can be amended",
        ));
    }
    let (title, goal) = (request.title.as_ref().unwrap_or(&task.title), request.goal.as_ref().unwrap_or(&task.goal));
    let Task { title, goal, .. } = start::draft_task(cx, &location::repo_of(cx, &task)?, Some(title), Some(goal))?;
    Ok(Task { title, goal, ..task })
}

fn tasks_before(cx: &Context, location: &Location, task: &Task, names: &[String]) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for name in names.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|name| !name.is_empty()) {
        let before = current_task::task_named(cx, location, name)
            .map_err(|error| if name == task.slug { cycle(task) } else { error })?;
        if before.state == TaskState::Abandoned {
            return Err(Error::wrong_state(
                format!("task {} is abandoned, and will never merge", before.slug),
                "leave it out of --after",
            ));
        }
        ids.extend((!ids.contains(&before.id)).then_some(before.id));
    }
    Ok(ids)
}

pub(crate) fn backlog(cx: &Context) -> Result<BacklogReply> {
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let (repos, board) = (location::repos_in_reach(cx, &location)?, routing::board(cx, Default::default())?);
    Ok(BacklogReply {
        items: in_backlog(&board, &repos)
            .into_iter()
            .map(|task| backlog_item(cx, &board, task))
            .collect::<Result<_>>()?,
    })
}

pub(crate) fn backlog_item(cx: &Context, board: &Board, task: &Task) -> Result<BacklogItem> {
    let mut item = BacklogItem {
        task: task_view::task_view(cx, task)?,
        reserved_for: None,
        reserved_until: None,
        waits_on: Vec::new(),
        status: String::new(),
    };
    let able: Vec<&str> = board
        .profiles
        .iter()
        .filter(|profile| profile.covers(&task.needs))
        .map(|profile| profile.name.as_str())
        .collect();
    item.status = match board.standing(task) {
        Standing::Waiting(before) => {
            item.waits_on = before.iter().map(|other| other.slug.clone()).collect();
            let is_stuck = before.iter().any(|other| other.state == TaskState::Abandoned);
            let way_out = if is_stuck {
                format!("; to free it: av post --amend {} --after ''", task.slug)
            } else {
                String::new()
            };
            let before: Vec<String> = before.iter().map(|other| format!("{} ({})", other.slug, other.state)).collect();
            format!("waits on {}{way_out}", text::listed(&before, 5))
        }
        Standing::Reserved { agent, until } => {
            (item.reserved_for, item.reserved_until) = (Some(agent.clone()), Some(until));
            format!("reserved for {agent} until {}", until.minute())
        }
        Standing::Free if task.needs.is_empty() => "free for any agent".to_owned(),
        Standing::Free if able.is_empty() => format!("no agent's profile covers {}", task.needs.join(", ")),
        Standing::Free if able.iter().all(|name| board.is_at_cap(name)) => {
            format!("waits for room with {}", text::listed(&able, 5))
        }
        Standing::Free => format!("free for {}", text::listed(&able, 5)),
    };
    Ok(item)
}

/// Handoffs, then queued work, each in the order it is offered.
pub(crate) fn in_backlog<'a>(board: &'a Board, repos: &[Repo]) -> Vec<&'a Task> {
    let is_listed = |task: &&Task| {
        matches!(task.state, TaskState::Queued | TaskState::HandedOff)
            && repos.iter().any(|repo| repo.id == task.repo_id)
    };
    let mut tasks: Vec<&Task> = board.tasks.iter().filter(is_listed).collect();
    tasks.sort_by_key(|task| (task.state == TaskState::Queued, task.state_at));
    tasks
}

fn cycle(task: &Task) -> Error {
    Error::bad_input(format!("task {} would wait on itself, in a cycle", task.slug), "leave that task out of --after")
}
