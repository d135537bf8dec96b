//! Leaving a task, or a branch, for the next agent.

use schemars::JsonSchema;
use scholion_model::team::parse_tags;
use scholion_model::{Code, Error, EventKind, Handoff, Kind, Record, Result, Step, Task, Time, limits, text};
use scholion_pack::Pack;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::relay_record;
use crate::packs::{bundles, sessions};
use crate::records::anchors::Snippets;
use crate::records::handoffs;
use crate::records::storing::keep_text_hint;
use crate::records::{draft, spool};
use crate::repos::location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{checkpoints, current_task, fence, locks, outside_edits, prepare, sharing, task_view};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct HandoffRequest {
    pub done: String,
    pub remaining: String,
    pub broken: String,
    /// Each line is one question.
    pub questions: String,
    pub observed_at: Option<Time>,
    /// The tags that the next agent must have; the task's own by default.
    pub needs: Option<Vec<String>>,
    pub budget: Option<usize>,
    /// Also return it as a record for a standalone store.
    pub for_export: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct HandoffReply {
    /// It is `None` for a handoff that was left for a branch.
    pub task: Option<TaskView>,
    pub branch: Option<String>,
    pub record: String,
    /// It waits in the workspace, because of a sandbox or an outage.
    pub spooled: bool,
    pub bundle: Pack,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relay_record: Option<scholion_relay::Record>,
}

/// Leaves the current task for the next agent. Outside a task, leaves a handoff for the branch.
pub(crate) fn handoff(cx: &Context, request: &HandoffRequest) -> Result<HandoffReply> {
    let budget = limits::check_budget(request.budget.unwrap_or(limits::BUNDLE_BUDGET))?;
    let [done, remaining, broken, questions] = [&request.done, &request.remaining, &request.broken, &request.questions]
        .map(|part| cx.redacted(&part.trim().replace('\0', "")));
    let parts = Handoff { done, remaining, broken, questions, ..Handoff::default() };
    limits::check_text("the handoff", &parts.body())?;
    if text::one_line(&parts.remaining).is_empty() {
        return Err(Error::bad_input(
            "the handoff does not say what remains",
            "pass --remaining, even if only \"nothing\"",
        ));
    }
    let needs = request.needs.as_deref().map(parse_tags).transpose()?;
    let location = location::locate(cx)?;
    let task = current_task::current_task(cx, &location)?;
    task.iter().try_for_each(|task| fence::check_owner(cx, task, Step::Handoff)).map_err(keep_text_hint)?;
    let mut working_copy = prepare::workspace(cx, &location, task.clone())?;
    if task.is_none() || cx.is_read_only || !working_copy.checkout.can_write_objects() {
        working_copy.refresh()?;
    }
    let summary = text::cut_at_word(&text::one_line(&parts.remaining), limits::SUMMARY_CHARS).into_owned();
    let mut record = draft::draft_record(cx, &working_copy, Kind::Handoff, summary, parts.body(), request.observed_at)?;

    record.handoff = Some(parts);
    let mut waiting = None;
    if cx.is_read_only {
        place(cx, &working_copy, &mut record)?;
        spool::spool(cx, &working_copy, std::slice::from_ref(&record), &Snippets::new(), needs)?;
        waiting = Some(&record);
    } else {
        write_handoff(cx, &mut working_copy, record.clone(), needs)?;
    }
    Ok(HandoffReply {
        bundle: bundles::bundle_with(cx, &working_copy, waiting, None, budget)?,
        task: working_copy.task.as_ref().map(|task| task_view::task_view(cx, task)).transpose()?,
        relay_record: request
            .for_export
            .then(|| relay_record::record_to_export(cx, &working_copy, &record))
            .transpose()?,
        record: cx.store.record_label(&record.id)?,
        branch: record.branch,
        spooled: cx.is_read_only,
    })
}

/// Checkpoints the working copy's task, if it has one, and lets go of it.
pub(crate) fn write_handoff(
    cx: &Context,
    working_copy: &mut WorkingCopy,
    mut record: Record,
    needs: Option<Vec<String>>,
) -> Result<()> {
    let task = working_copy.task.clone();
    let lock = task.as_ref().map(|task| locks::lock_checkpoints(cx, task)).transpose()?;
    if let (Some(lock), Some(parts)) = (&lock, &mut record.handoff) {
        if working_copy.checkout.can_write_objects() {
            let (checkpoint, snapshot) = checkpoints::save_now(cx, lock, working_copy, "handoff")?;
            outside_edits::warn_of_outside_edits(cx, working_copy)?;
            let may_push =
                || task.iter().try_for_each(|task| fence::check_owner(cx, &fence::reload(cx, task)?, Step::Handoff));
            sharing::push_checkpoint(cx, &working_copy.repo, &checkpoint, &snapshot.left_out, may_push).map_err(
                |error| Error {
                    hint: format!("{}. The task is still yours, and the handoff was not stored", error.hint),
                    ..error
                },
            )?;
            (parts.tree, record.head) = (Some(checkpoint.tree), Some(checkpoint.head));
        } else if working_copy.repo.upstream.is_some() {
            return Err(Error::new(
                Code::ReadOnly,
                "git's folder cannot be written from here, so the task's files cannot be pushed",
                "use the MCP tool `handoff` instead, which runs outside the sandbox",
            ));
        } else {
            cx.warn("git's folder cannot be written from here, so the next claim takes the checkpoint");
        }
    }
    let mut store = || {
        place(cx, working_copy, &mut record)?;
        sessions::note_handoff(cx, &working_copy.repo.id)?;
        cx.store.add_record(&record).map(drop)
    };
    working_copy.task = match &task {
        Some(task) => {
            let write = |task: &mut Task| {
                task.needs = needs.unwrap_or_else(|| task.needs.clone());
                store().and_then(|()| fence::log_event(cx, task, EventKind::HandedOff, ""))
            };
            Some(fence::write_as_owner(cx, task, Step::Handoff, write).map_err(keep_text_hint)?.0)
        }
        None => cx.store.write(store).map(|()| None)?,
    };
    Ok(())
}

fn place(cx: &Context, working_copy: &WorkingCopy, record: &mut Record) -> Result<()> {
    handoffs::place(cx, working_copy, sessions::own_session(cx, &working_copy.repo.id)?.as_ref(), record)
}
