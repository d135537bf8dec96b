//! The records of the work at hand: its task's, or else its branch's.

use scholion_model::{Kind, Record, Repo, Result, Task};
use scholion_store::{Numbered, Written};

use crate::Engine;
use crate::site::Site;

/// Of each kind. More would fit in no bundle that an agent could read.
const MOST_OWN: usize = 200;

impl Site {
    pub(crate) fn written_here(&self) -> Written<'_> {
        match &self.task {
            Some(task) => Written::InTask(&task.id),
            None => Written::OnBranch { repo_id: &self.repo.id, branch: self.status.branch.as_deref() },
        }
    }
}

impl Engine {
    /// Those that nothing supersedes: dead ends first, then decisions, and the newest first within a kind.
    pub(crate) fn own_records(&self, site: &Site) -> Result<Vec<Numbered>> {
        self.records_written(site.written_here(), MOST_OWN)
    }

    pub(crate) fn records_written(&self, written: Written<'_>, of_each_kind: usize) -> Result<Vec<Numbered>> {
        let by_kind = Kind::ALL.iter().map(|&kind| self.store.current_records(written, kind, of_each_kind));
        Ok(by_kind.collect::<Result<Vec<_>>>()?.concat())
    }

    /// The record with that number, unless it is superseded, or is a handoff or a verdict and so no lesson.
    pub(crate) fn lesson_at(&self, repo: &Repo, number: usize) -> Result<Option<Record>> {
        let Some(Numbered { record, .. }) = self.store.record_at(&repo.id, number as u32)? else { return Ok(None) };
        Ok((record.is_lesson() && self.store.superseded_by(&record.id)?.is_none()).then_some(record))
    }

    /// Only its owner may write to a task, so others address it with a decision of the repo that starts with its name.
    pub(crate) fn addressed_to(&self, task: &Task) -> Result<Vec<Numbered>> {
        self.store.decisions_starting(&task.repo_id, &format!("{}:", task.slug), task.created_at)
    }

    /// The newest that `handoff` wrote.
    pub(crate) fn last_handoff(&self, site: &Site) -> Result<Option<Record>> {
        let recent = self.store.current_records(site.written_here(), Kind::Handoff, 16)?;
        Ok(recent.into_iter().map(|found| found.record).find(|record| record.handoff.is_some()))
    }
}
