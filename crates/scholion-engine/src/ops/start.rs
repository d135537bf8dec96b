//! Starting a task.

use schemars::JsonSchema;
use scholion_model::{Error, EventKind, Repo, Result, Task, TaskState, limits, record, short, text};
use scholion_pack::Pack;
use scholion_store::WorkspaceRow;
use scholion_vcs::{Checkout, Status};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::context::names::{new_id, path_text};
use crate::packs::build;
use crate::packs::build::ContextRequest;
use crate::repos::config::LocalRepo;
use crate::repos::location::Location;
use crate::repos::trunk::no_commit;
use crate::repos::working_copy::WorkingCopy;
use crate::repos::{config, location, trunk_tip};
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{checkpoints, create, current_task, fence, folders, landed, machines, stack, task_view};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StartRequest {
    /// Either of these stands in for the other.
    pub title: Option<String>,
    pub goal: Option<String>,
    /// Use the current checkout instead of a new workspace.
    pub here: bool,
    pub budget: Option<usize>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StartOptions {
    #[serde(flatten)]
    pub asked: StartRequest,
    /// Start from this task's work, and land after it.
    pub on: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct StartReply {
    pub task: TaskView,
    /// This is the branch that its workspace is on.
    #[serde(default)]
    pub branch: Option<String>,
    /// It is absent, with a warning, if the task started but its pack could not be made.
    pub pack: Option<Pack>,
}

pub(crate) fn start_task(cx: &Context, request: &StartRequest, on: Option<&str>) -> Result<StartReply> {
    request.budget.map(limits::check_budget).transpose()?;
    let location = location::locate(cx)?;
    let parent = on.map(|name| parent_named(cx, &location, name, request)).transpose()?.flatten();
    let local = match &parent {
        Some(parent) => config::local_repo_of(cx, &location, parent)?,
        None => config::local_repo(cx, &location, location::require_repo(cx, &location)?)?,
    };
    let LocalRepo { repo, home, .. } = &local;
    let mut task = draft_task(cx, repo, request.title.as_deref(), request.goal.as_deref())?;
    let base = match &parent {
        Some(parent) => stack::work_of(cx, &location, parent)?,
        None if request.here => home.commit_of("HEAD")?.ok_or_else(|| no_commit(repo))?,
        None => trunk_tip::trunk_to_start_from(cx, &location, &local)?,
    };
    task.parent = parent.map(|parent| parent.id);
    (task.state, task.owner, task.generation) = (TaskState::Open, Some(cx.agent().to_owned()), 1);
    (task.here, task.base, task.trunk) = (request.here, Some(base.clone()), Some(repo.trunk.clone()));

    cx.store.write(|| {
        task.slug =
            free_slug(cx, &repo.id, &task.slug, |slug| task.here || !folders::workspace_path(cx, repo, slug).exists())?;
        if task.here {
            check_checkout_is_free(cx, location.checkout.as_ref().unwrap_or(home))?;
        }
        fence::renew_lease(cx, &mut task)?;
        machines::move_to_this_machine(cx, &task)?;
        if task.here {
            let row = WorkspaceRow { path: path_text(&home.root)?.to_owned(), stamp: None, checkpoint: None };
            cx.store.save_workspace(&cx.machine, &task.id, &row)?;
        }
        fence::log_event(cx, &task, EventKind::Started, "")
    })?;
    let working_copy = first_working_copy(cx, &location, &local, &task, &base).inspect_err(|_| {
        // If this fails too, the task stays and makes its workspace on first use.
        let _ = cx.store.write(|| cx.store.discard_task(&task.id));
    })?;
    let pack = build::pack_or_warning(
        cx,
        &working_copy,
        &ContextRequest { budget: request.budget, ..ContextRequest::default() },
    );
    Ok(StartReply { task: task_view::task_view(cx, &task)?, branch: working_copy.checkout.branch()?, pack })
}

/// Returns `None` for a task that has landed, since trunk has its work.
fn parent_named(cx: &Context, location: &Location, name: &str, request: &StartRequest) -> Result<Option<Task>> {
    if request.here {
        return Err(Error::bad_input("a task in your own checkout cannot start on another task", "leave out --here"));
    }
    landed::notice_landings(cx, location)?;
    let parent = current_task::task_named(cx, location, name)?;
    let fault = match parent.state {
        _ if !location.covers(&parent.repo_id) => "is in another repo",
        TaskState::Queued => "has not been started",
        TaskState::Abandoned => "was abandoned",
        TaskState::Merged => {
            cx.warn(format!("task {} has landed, so this one starts from trunk", parent.slug));
            return Ok(None);
        }
        _ => return Ok(Some(parent)),
    };
    Err(Error::wrong_state(format!("task {} {fault}", parent.slug), "leave out --on to start from trunk"))
}

pub(crate) fn first_working_copy(
    cx: &Context,
    location: &Location,
    local: &LocalRepo,
    task: &Task,
    base: &str,
) -> Result<WorkingCopy> {
    let (repo, home) = (local.repo.clone(), local.home.clone());
    if task.here {
        let status = home.status()?;
        let working_copy = WorkingCopy::new(repo, Some(task.clone()), home, status);
        checkpoints::autosave(cx, &working_copy, "start")?;
        return Ok(working_copy);
    }
    let workspace = create::ensure_workspace_in(cx, location, local, task)?;
    // Only a set-up command could have changed it already.
    let status = if local.config.setup.is_some() { workspace.refresh_status()? } else { Status::clean(base) };
    Ok(WorkingCopy::new(repo, Some(task.clone()), workspace, status))
}

fn check_checkout_is_free(cx: &Context, checkout: &Checkout) -> Result<()> {
    let Some(Task { slug, .. }) = current_task::task_at(cx, checkout)? else { return Ok(()) };
    let hint = format!("leave out --here to get a workspace, or end that task first: av task close {slug}");
    Err(Error::wrong_state(format!("task {slug} is already using this checkout"), hint))
}

/// Returns a queued task with no owner, not yet stored.
pub(crate) fn draft_task(cx: &Context, repo: &Repo, title: Option<&str>, goal: Option<&str>) -> Result<Task> {
    let goal = goal.unwrap_or("").trim();
    limits::check_text("the goal", goal).and(limits::check_text("the title", title.unwrap_or("")))?;
    let (title, goal) = (title.map(|title| cx.redacted(title)), &cx.redacted(goal));
    let first_line = text::one_line(goal.lines().next().unwrap_or(""));
    let stand_in = text::cut_at_word(&first_line, 72);
    let fitted = record::fit("title", title.as_deref().unwrap_or(&stand_in), goal, limits::TITLE_CHARS)?;
    limits::check_text("the goal", &fitted.body)?;
    if fitted.was_cut {
        cx.warn("the title was cut to 200 characters; all of it is in the goal");
    }
    let (id, now) = (new_id(), cx.store.now());
    let slug = Some(text::slug(&fitted.summary)).filter(|slug| !slug.is_empty());
    Ok(Task {
        slug: slug.unwrap_or_else(|| format!("task-{}", short(&id))),
        id,
        repo_id: repo.id.clone(),
        title: fitted.summary,
        goal: fitted.body,
        created_by: cx.agent().to_owned(),
        created_at: now,
        active_at: now,
        state_at: now,
        ..Task::default()
    })
}

/// `slug`, or `slug-2` and so on if it is taken. Call it in the transaction that stores the task.
pub(crate) fn free_slug(cx: &Context, repo_id: &str, slug: &str, is_usable: impl Fn(&str) -> bool) -> Result<String> {
    for slug in text::numbered(slug) {
        if cx.store.tasks_with_slug(&slug)?.iter().all(|other| other.repo_id != repo_id) && is_usable(&slug) {
            return Ok(slug);
        }
    }
    Ok(slug.to_owned())
}
