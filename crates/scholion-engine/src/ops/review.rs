//! Approving a task, or sending it back.

use schemars::JsonSchema;
use scholion_model::{Code, Error, EventKind, Kind, Result, Step, Task, Verdict, limits, record};
use scholion_pack::ShownRecord;
use scholion_store::Written;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::draft::NewRecord;
use crate::records::reader::Reader;
use crate::records::{draft, storing};
use crate::repos::files::Files;
use crate::repos::location;
use crate::workspaces::approvals::{approval, read_key};
use crate::workspaces::checks::name_untracked;
use crate::workspaces::gate::LockedTask;
use crate::workspaces::snapshot::snapshot;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{
    approvals, checkpoints, current_task, fence, folders, landed, locks, machines, prepare, saved, task_view,
};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReviewRequest {
    pub task: Option<String>,
    pub verdict: Verdict,
    pub summary: Option<String>,
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    pub anchors: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReviewReply {
    pub task: TaskView,
    pub record: ShownRecord,
}

pub(crate) fn review(cx: &Context, request: &ReviewRequest) -> Result<ReviewReply> {
    let (step, event, stand_in) = match request.verdict {
        Verdict::Approved => (Step::Approve, EventKind::Approved, "Approved"),
        Verdict::ChangesRequested => {
            (Step::RequestChanges, EventKind::ChangesRequested, "Changes requested, with no reason given")
        }
    };
    let summary = request.summary.as_deref().filter(|summary| !summary.trim().is_empty()).unwrap_or(stand_in);
    record::fit("summary", summary, &request.body, limits::SUMMARY_CHARS)?;
    let location = location::locate(cx)?;
    let task = current_task::require_task(cx, &location, request.task.as_deref())?;
    check_reviewer(cx, &task, step)?;
    // A checkout on another machine has no copy here.
    let is_elsewhere = task.here && machines::is_on_another_machine(cx, &task)?;
    let own = (!is_elsewhere).then(|| prepare::workspace(cx, &location, Some(task.clone()))).transpose()?;
    let lock = locks::lock_checkpoints(cx, &task)?;
    check_reviewer(cx, &fence::reload(cx, &task)?, step)?;
    let (working_copy, checkpoint) = match own {
        Some(mut working_copy) => checkpoints::save_if_changed(cx, &lock, &mut working_copy, "review")
            .map(|checkpoint| (working_copy, checkpoint))?,
        None => saved::save_locked(cx, &lock, &location, &task)?,
    };
    fence::require_as_seen(cx, &task, Some(&checkpoint))?;
    if step == Step::Approve {
        let workspace = folders::find_workspace(cx, &location, &working_copy.repo, &task)?;
        let locked = LockedTask::holding(&lock, task.clone(), workspace)?;
        if cx.seen.is_none() {
            approvals::check_was_read(cx, &working_copy.checkout, &task, &checkpoint)?;
        }
        // The submit has named the files that were there then.
        if locked.workspace.is_some() && landed::submitted_checkpoint(cx, &task)? != Some(checkpoint.number) {
            name_untracked(cx, &snapshot(cx, &working_copy)?);
        }
    }

    let (kind, body, anchors) = (Kind::Review.to_string(), request.body.clone(), request.anchors.clone());
    let new = NewRecord { kind, summary: summary.to_owned(), body, anchors, ..NewRecord::default() };
    let (mut records, snippets) =
        draft::prepare_records(cx, &working_copy, &Files::on_disk(&working_copy.checkout, None), &[new])?;
    let task = fence::update_task(cx, &task, |task| {
        check_reviewer(cx, task, step)?;
        if step == Step::Approve {
            machines::require_last(cx, task, &checkpoint)?;
        }
        let earlier = cx.store.current_records(Written::InTask(&task.id), Kind::Review, 16)?;
        for record in &mut records {
            record.verdict = Some(request.verdict);
            record.supersedes =
                earlier.iter().find(|old| old.record.verdict.is_some()).map(|old| old.record.id.clone());
        }
        storing::store_records(cx, &records, &snippets)?;
        task.enter(task.state_after(step)?, cx.store.now());
        task.handed_out = None;
        task.approval = (step == Step::Approve).then(|| approval(cx.agent(), &checkpoint));
        cx.store.remove_from_ledger(cx.agent(), "", &read_key(task))?;
        fence::log_event(cx, task, event, &records[0].summary)
    })?;
    if step == Step::RequestChanges && summary == stand_in && request.body.trim().is_empty() {
        let advice = format!("av record --no-task --kind decision --summary \"{}: WHAT TO CHANGE\"", task.slug);
        cx.warn(format!("its owner is not told what to change; to say so: {advice}"));
    }
    Ok(ReviewReply { record: Reader::show_new(cx, &records[0], Some(&task))?, task: task_view::task_view(cx, &task)? })
}

fn check_reviewer(cx: &Context, task: &Task, step: Step) -> Result<()> {
    fence::require_as_seen(cx, task, None)?;
    task.state_after(step)?;
    if scholion_model::review::may_review(
        cx.agent(),
        &fence::owners(cx, task)?,
        task.owner.as_deref(),
        &cx.store.known_agents()?,
    ) {
        return Ok(());
    }
    let message = format!("{} has worked on task {}, and so cannot review it", cx.agent(), task.slug);
    Err(Error::new(Code::OwnWork, message, "leave it to another agent or a person; `av next` offers it to them"))
}
