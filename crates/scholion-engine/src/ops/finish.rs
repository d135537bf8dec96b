//! Ending a task without a merge of ours: closing it, or abandoning it.

use schemars::JsonSchema;
use scholion_model::{Error, EventKind, Kind, Record, Result, Step, Task, claim, limits, record, text};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::{draft, renewals, storing};
use crate::repos::location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::gate::LockedTask;
use crate::workspaces::removal::remove_if_safe;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{checkpoints, current_task, fence, folders, machines, task_view, unlanded};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AbandonRequest {
    pub task: Option<String>,
    /// It is kept as a dead end.
    pub reason: Option<String>,
    /// End it although another agent is at work on it.
    pub force: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CloseRequest {
    pub task: Option<String>,
    /// End it although another agent has claimed it from the caller.
    pub force: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FinishReply {
    pub task: TaskView,
    /// The commit of its last checkpoint.
    pub checkpoint: Option<String>,
    /// This is where to go, if the caller's own folder was the workspace that is now removed.
    pub go_to: Option<String>,
}

/// Says that the task's work has landed through git or a forge.
pub(crate) fn close_task(cx: &Context, request: &CloseRequest) -> Result<FinishReply> {
    finish(
        cx,
        &AbandonRequest { task: request.task.clone(), reason: None, force: request.force },
        Step::Close,
        EventKind::Closed,
    )
}

/// Gives the task up. Its records and its last checkpoint stay.
pub(crate) fn abandon(cx: &Context, request: &AbandonRequest) -> Result<FinishReply> {
    finish(cx, request, Step::Abandon, EventKind::Abandoned)
}

fn finish(cx: &Context, request: &AbandonRequest, step: Step, event: EventKind) -> Result<FinishReply> {
    let location = location::locate(cx)?;
    let task = current_task::require_task(cx, &location, request.task.as_deref())?;
    let reason = request
        .reason
        .as_deref()
        .map(|reason| record::fit("reason", &cx.redacted(reason), "", limits::SUMMARY_CHARS))
        .transpose()?;
    let repo = location::repo_of(cx, &task)?;
    check_may_finish(cx, &task, step, request.force)?;
    let locked = LockedTask::acquire(cx, &location, &task)?;
    check_may_finish(cx, &locked.task, step, request.force)?;
    let has_copy = machines::has_copy(cx, &task)?;
    let workspace = locked.workspace.clone().filter(|_| !has_copy);
    let mut working_copy =
        workspace.map(|workspace| WorkingCopy::new(repo.clone(), Some(task.clone()), workspace, Default::default()));
    if let Some(working_copy) = &mut working_copy {
        checkpoints::save_now(cx, &locked.store, working_copy, event.as_str())?;
        fence::require_as_seen(cx, &locked.task, cx.store.last_checkpoint(&task.id)?.as_ref())?;
    }

    let renewals = working_copy
        .as_ref()
        .filter(|_| step == Step::Close)
        .map(|working_copy| renewals::renewals(cx, working_copy))
        .transpose()?
        .unwrap_or_default();
    let mut dead_end = None;
    if let Some(reason) = reason.as_ref().filter(|_| step == Step::Abandon) {
        let anchors = working_copy
            .as_ref()
            .map(|working_copy| draft::anchor_changes(cx, working_copy))
            .transpose()?
            .unwrap_or_default();
        // The reason alone rarely says what was tried, nor has the words by which similar work would find it.
        let goal = text::cut_at_word(&task.goal, 1000);
        let body = format!("{}\n{}{}\n{goal}", reason.body, record::ABANDONED_TASK, task.title).trim().to_owned();
        limits::check_text("the reason", &body)?;
        let draft = draft::blank_record(cx, &repo, Some(&task), Kind::Attempt, reason.summary.clone(), body);
        dead_end = Some((Record { anchors: anchors.0, ..draft }, anchors.1));
    }
    let task = fence::update_task(cx, &task, |task| {
        check_may_finish(cx, task, step, request.force)?;
        task.enter(task.state_after(step)?, cx.store.now());
        dead_end.iter().try_for_each(|(record, snippets)| {
            storing::store_records(cx, std::slice::from_ref(record), snippets).map(drop)
        })?;
        renewals::store_renewals(cx, &renewals)?;
        fence::log_event(cx, task, event, reason.as_ref().map_or("", |reason| &reason.summary))
    })?;
    let home = location::home_checkout(cx, &location, &repo).ok();
    unlanded::warn_of_unlanded_work(cx, &location, &task);
    remove_if_safe(cx, &location, &locked);
    Ok(FinishReply {
        checkpoint: cx.store.last_checkpoint(&task.id)?.map(|last| last.commit),
        task: task_view::task_view(cx, &task)?,
        go_to: home.and_then(|home| folders::way_out(cx, &home)),
    })
}

/// Anyone may say that work has landed, or give up a task that nobody holds. A holder who lost it may do neither.
fn check_may_finish(cx: &Context, task: &Task, step: Step, force: bool) -> Result<()> {
    fence::require_as_seen(cx, task, None)?;
    task.state_after(step)?;
    let (bindings, writer) = (cx.store.bindings(&task.id)?, &cx.caller.writer);
    let has_held = bindings.iter().any(|binding| binding.agent == writer.agent);
    let is_in_use = task.state.is_held() && !task.is_lapsed(cx.store.now());
    if force || !task.has_files() || !(has_held || (is_in_use && step == Step::Abandon)) {
        return Ok(());
    }
    claim::check_write(task, &bindings, writer)
        .map_err(|error| Error { hint: "to end it all the same, add --force".into(), ..error })
}
