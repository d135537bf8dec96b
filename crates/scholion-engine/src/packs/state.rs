//! Where a task or a branch stands.

use std::cmp::Reverse;

use scholion_model::record::JJ_CHANGE;
use scholion_model::{Event, EventKind, Record, Result, Task, TaskState};
use scholion_pack::{HandoffNote, State};

use crate::context::Context;
use crate::context::process::last_lines;
use crate::packs::conflicts;
use crate::records::handoffs;
use crate::records::questions;
use crate::records::reader::Reader;
use crate::repos::files::Files;
use crate::repos::trunk::trunk_tip;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::stack;
use crate::workspaces::{fence, task_view};

pub(crate) fn state_of(
    cx: &Context,
    working_copy: &WorkingCopy,
    reader: &Reader<'_>,
    files: &Files<'_>,
) -> Result<State> {
    let note =
        |record: Record| Ok(HandoffNote { record: reader.show(&record)?, parts: record.handoff.unwrap_or_default() });
    let standing = handoffs::standing(cx, working_copy)?;
    let mut handoff: Option<HandoffNote> = standing.first().cloned().map(note).transpose()?;
    let mut asked = State::default();
    for question in questions::of_work(cx, working_copy, &standing)?.into_iter().rev() {
        // A branch may live for ever, so there an answer is shown only until the next handoff.
        let is_news = |answer: &Record| {
            working_copy.task.is_some() || standing.first().is_some_and(|it| it.created_at <= answer.created_at)
        };
        match &question.answer {
            Some(answer) if is_news(answer) => asked.answers.push(reader.show(answer)?),
            Some(_) => {}
            None => asked.questions.push((question.label(), question.text)),
        }
    }
    asked.answers.sort_by_key(|answer| Reverse(answer.created_at));
    asked.other_handoffs = standing.iter().skip(1).map(|other| reader.show(other)).collect::<Result<_>>()?;
    let Some(task) = &working_copy.task else {
        let title = working_copy.status.branch.as_ref().map_or("Detached HEAD".to_owned(), |branch| {
            if branch.starts_with(JJ_CHANGE) { branch.clone() } else { format!("Branch {branch}") }
        });
        let standing = handoff
            .as_ref()
            .map(|note| format!("handoff by {}, {}", note.record.author, note.record.observed_at.date()));
        return Ok(State { title, standing: standing.unwrap_or_default(), handoff, ..asked });
    };
    // A checkpoint a moment ago may have voided its approval.
    let task = &fence::reload(cx, task)?;
    let events = cx.store.events_of(&task.id)?;
    let turns: Vec<&Event> = events.iter().filter(|event| event.kind.changes_hands()).collect();
    handoff.take_if(|_| Event::ends_in_submit(&events));
    let conflicts = conflicts::open_conflicts(task, files)?;
    let other_side = task
        .conflicts
        .as_ref()
        .filter(|_| !conflicts.is_empty())
        .map(|all| conflicts::other_side(cx, working_copy, task, all));
    let alerts = [
        undo_alert(&events),
        parent_alert(cx, working_copy, task)?,
        landing_alert(cx, task, conflicts.is_empty())?,
        handoff_alert(cx, task, &turns, handoff.as_ref())?,
    ];
    Ok(State {
        title: task.title.clone(),
        standing: task_view::task_view(cx, task)?.standing(),
        goal: task.goal.clone(),
        alerts: alerts.into_iter().flatten().collect(),
        other_side: other_side
            .transpose()?
            .iter()
            .flatten()
            .map(|record| reader.show(record))
            .collect::<Result<_>>()?,
        handoff,
        conflicts,
        ..asked
    })
}

fn handoff_alert(cx: &Context, task: &Task, turns: &[&Event], handoff: Option<&HandoffNote>) -> Result<Option<String>> {
    if let [.., before, last] = turns
        && task.state.is_held()
        && before.kind.makes_owner()
        && last.kind.makes_owner()
    {
        let older = if handoff.is_some() { " The handoff below is older." } else { "" };
        return Ok(Some(format!(
            "No handoff from {}: its edits may be half done, so check them first.{older}",
            before.agent
        )));
    }
    let then = handoff.and_then(|note| note.parts.tree.as_ref());
    let is_edited = then.zip(cx.store.last_checkpoint(&task.id)?).is_some_and(|(then, now)| *then != now.tree);
    Ok(is_edited.then(|| "The files have been edited since this handoff.".to_owned()))
}

fn parent_alert(cx: &Context, working_copy: &WorkingCopy, task: &Task) -> Result<Option<String>> {
    let Some(base) = task.base.as_ref().filter(|_| task.parent.is_some() && task.has_files()) else { return Ok(None) };
    let checkout = &working_copy.checkout;
    if let Some(parent) = stack::followed(cx, task)? {
        let has_moved = cx
            .store
            .last_checkpoint(&parent.id)?
            .is_some_and(|last| checkout.tree_of(base).is_ok_and(|tree| tree != last.tree));
        return Ok(has_moved.then(|| format!("Task {}, which this builds on, has changed: av sync", parent.slug)));
    }
    let Some(tip) = trunk_tip(checkout, &working_copy.repo)? else { return Ok(None) };
    let ended = stack::ended_parent(cx, checkout, task, &tip)?;
    Ok(ended.map(|parent| format!("Task {}, which this builds on, is {}: av sync", parent.slug, parent.state)))
}

/// Returns what stands between the task and trunk.
fn landing_alert(cx: &Context, task: &Task, is_resolved: bool) -> Result<Option<String>> {
    let alert = match &task.conflicts {
        Some(_) if is_resolved => "Its conflicts are resolved. Next: av submit",
        Some(conflicts) if conflicts.is_synced => {
            "Resolve the conflicts below (in each, your side comes first), then: av submit"
        }
        Some(_) => "It conflicts with trunk. Run `av sync`, resolve the conflicts, then: av submit",
        None if task.state == TaskState::InReview && task.is_returned => {
            let failed = cx.store.checks(&task.id)?.into_iter().rfind(|check| check.on_merge && !check.passed());
            let advice = "Merged with trunk, it fails the repo's check. Run `av sync`, fix it, then `av submit`.";
            let Some(check) = failed else {
                return Ok(Some(
                    "Its merge was refused. Run `av sync`, then `av submit`, which says what to fix.".into(),
                ));
            };
            return Ok(Some(format!("{advice} `{}`: {}", check.command, last_lines(&check.output))));
        }
        None => return Ok(None),
    };
    Ok(Some(alert.to_owned()))
}

/// Until it is reviewed again.
fn undo_alert(events: &[Event]) -> Option<String> {
    let is_verdict = |event: &&Event| {
        matches!(event.kind, EventKind::Undone | EventKind::Approved | EventKind::ChangesRequested | EventKind::Merged)
    };
    let undo = events.iter().rfind(is_verdict).filter(|event| event.kind == EventKind::Undone)?;
    Some(format!(
        "It was merged, and {} took it off trunk on {}. The approval from before is void.",
        undo.agent,
        undo.at.date()
    ))
}
