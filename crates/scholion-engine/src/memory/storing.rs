//! Putting records in the store, each thing once.

use scholion_model::{Anchor, EventKind, Record, Result, Step, Task, text};

use super::{Snippets, keep_text_hint};
use crate::Engine;

impl Engine {
    /// In one transaction, as the task's owner if there is a task. Returns the task and the records as stored.
    pub(crate) fn write_records(
        &self,
        task: Option<&Task>,
        records: &[Record],
        snippets: &Snippets,
    ) -> Result<(Option<Task>, Vec<Record>)> {
        let store = || self.store_records(records, snippets);
        let Some(task) = task else { return Ok((None, self.store.write(store)?)) };
        let write = |task: &mut Task| {
            let stored = store()?;
            match &*records.iter().zip(&stored).filter(|(given, stored)| given.id == stored.id).collect::<Vec<_>>() {
                [] => {}
                [(only, _)] => {
                    self.log_event(task, EventKind::Recorded, &format!("{}: {}", only.kind, only.summary))?
                }
                several => self.log_event(task, EventKind::Recorded, &text::counted(several.len(), "record"))?,
            }
            Ok(stored)
        };
        let (task, stored) = self.write_as_owner(task, Step::Write, write).map_err(keep_text_hint)?;
        Ok((Some(task), stored))
    }

    /// Returns each as stored, which for one that says nothing new is the earlier record. Call it inside a transaction.
    pub(crate) fn store_records(&self, records: &[Record], snippets: &Snippets) -> Result<Vec<Record>> {
        self.store_snippets(snippets)?;
        let store = |record: &Record| {
            let Some(earlier) = self.said_before(record)? else {
                return self.add_record(record).map(|_| record.clone());
            };
            self.warn(format!(
                "{} says this already, so no second one was added",
                self.store.record_label(&earlier.id)?
            ));
            let code = |anchors: &[Anchor]| {
                let mut prints: Vec<_> =
                    anchors.iter().map(|anchor| anchor.written.as_ref().map(|form| form.fingerprint.clone())).collect();
                prints.sort();
                prints
            };
            // Saying it again of code that has changed is saying that it still holds.
            if code(&earlier.anchors) != code(&record.anchors) {
                self.add_confirmation(&earlier, record.anchors.clone(), true)?;
            }
            Ok(Record { anchors: record.anchors.clone(), ..earlier })
        };
        records.iter().map(store).collect()
    }

    fn said_before(&self, record: &Record) -> Result<Option<Record>> {
        for earlier in self.store.records_like(record)?.into_iter().map(|found| found.record) {
            let is_in_view = earlier.branch == record.branch || earlier.base.is_none();
            if record.is_lesson()
                && earlier.is_lesson()
                && is_in_view
                && self.store.superseded_by(&earlier.id)?.is_none()
            {
                return Ok(Some(earlier));
            }
        }
        Ok(None)
    }

    /// Returns whether it was new.
    pub(crate) fn add_record(&self, record: &Record) -> Result<bool> {
        Ok(self.store.add_record(record)? && self.add_cues(record).map(|()| true)?)
    }

    pub(crate) fn store_snippets(&self, snippets: &Snippets) -> Result<()> {
        for (hash, text) in snippets {
            if !self.store.is_erased(hash)? {
                self.store.add_snippet(hash, text)?;
            }
        }
        Ok(())
    }
}
