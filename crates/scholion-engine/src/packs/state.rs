//! Where a task or a branch stands.

use scholion_model::{EventKind, Result};
use scholion_pack::{HandoffNote, State};

use crate::Engine;
use crate::memory::Reader;
use crate::site::Site;

impl Engine {
    pub(crate) fn state_of(&self, site: &Site, reader: &Reader<'_>) -> Result<State> {
        let last = self.last_handoff(site)?;
        let note = |record: scholion_model::Record| {
            Ok(HandoffNote { record: reader.show(&record)?, parts: record.handoff.unwrap_or_default() })
        };
        let handoff: Option<HandoffNote> = last.map(note).transpose()?;
        let Some(task) = &site.task else {
            let title =
                site.status.branch.as_ref().map_or("Detached HEAD".to_owned(), |branch| format!("Branch {branch}"));
            let standing = handoff
                .as_ref()
                .map(|note| format!("handoff by {}, {}", note.record.author, note.record.observed_at.date()));
            return Ok(State { title, standing: standing.unwrap_or_default(), handoff, ..State::default() });
        };
        let mut alerts = Vec::new();
        let events = self.store.events_of(&task.id)?;
        let turns: Vec<_> = events.iter().filter(|event| event.kind.changes_hands()).collect();
        if let [.., before, last] = turns[..]
            && task.state.is_held()
            && matches!(last.kind, EventKind::Claimed | EventKind::Forced)
            && matches!(before.kind, EventKind::Started | EventKind::Claimed | EventKind::Forced)
        {
            let older = if handoff.is_some() { " The handoff below is older." } else { "" };
            alerts.push(format!(
                "No handoff from {}: its edits may be half done, so check them first.{older}",
                before.agent
            ));
        } else if let (Some(note), Some(last)) = (&handoff, self.store.last_checkpoint(&task.id)?)
            && note.parts.tree.as_ref().is_some_and(|tree| *tree != last.tree)
        {
            alerts.push("The files have been edited since this handoff.".to_owned());
        }
        let standing = self.task_view(task)?.standing();
        Ok(State { title: task.title.clone(), standing, goal: task.goal.clone(), alerts, handoff })
    }
}
