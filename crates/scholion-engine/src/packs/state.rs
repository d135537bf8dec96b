//! Where a task or a branch stands.

use scholion_model::{Event, EventKind, Record, Result, Task, TaskState};
use scholion_pack::{HandoffNote, State};

use crate::Engine;
use crate::files::Files;
use crate::memory::Reader;
use crate::process::last_lines;
use crate::site::Site;

impl Engine {
    pub(crate) fn state_of(&self, site: &Site, reader: &Reader<'_>, files: &Files<'_>) -> Result<State> {
        let note = |record: Record| {
            Ok(HandoffNote { record: reader.show(&record)?, parts: record.handoff.unwrap_or_default() })
        };
        let mut handoff: Option<HandoffNote> = self.last_handoff(site)?.map(note).transpose()?;
        let Some(task) = &site.task else {
            let title =
                site.status.branch.as_ref().map_or("Detached HEAD".to_owned(), |branch| format!("Branch {branch}"));
            let standing = handoff
                .as_ref()
                .map(|note| format!("handoff by {}, {}", note.record.author, note.record.observed_at.date()));
            return Ok(State { title, standing: standing.unwrap_or_default(), handoff, ..State::default() });
        };
        // A checkpoint a moment ago may have voided its approval.
        let task = &self.reload(task)?;
        let events = self.store.events_of(&task.id)?;
        let turns: Vec<&Event> = events.iter().filter(|event| event.kind.changes_hands()).collect();
        handoff.take_if(|_| Event::ends_in_submit(&events));
        let conflicts = self.open_conflicts(task, files)?;
        let other_side =
            task.conflicts.as_ref().filter(|_| !conflicts.is_empty()).map(|all| self.other_side(site, task, all));
        let alerts = [
            undo_alert(&events),
            self.landing_alert(task, conflicts.is_empty())?,
            self.handoff_alert(task, &turns, handoff.as_ref())?,
        ];
        Ok(State {
            title: task.title.clone(),
            standing: self.task_view(task)?.standing(),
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
        })
    }

    fn handoff_alert(&self, task: &Task, turns: &[&Event], handoff: Option<&HandoffNote>) -> Result<Option<String>> {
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
        let is_edited = then.zip(self.store.last_checkpoint(&task.id)?).is_some_and(|(then, now)| *then != now.tree);
        Ok(is_edited.then(|| "The files have been edited since this handoff.".to_owned()))
    }

    /// What stands between the task and trunk.
    fn landing_alert(&self, task: &Task, is_resolved: bool) -> Result<Option<String>> {
        let alert = match &task.conflicts {
            Some(_) if is_resolved => "Its conflicts with trunk are resolved. Next: av submit",
            Some(conflicts) if conflicts.is_synced => {
                "Resolve the conflicts below (in each, your side comes first), then: av submit"
            }
            Some(_) => "It conflicts with trunk. Run `av sync`, resolve the conflicts, then: av submit",
            None if task.state == TaskState::InReview && task.is_returned => {
                let failed = self.store.checks(&task.id)?.into_iter().rfind(|check| check.on_merge && !check.passed());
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
