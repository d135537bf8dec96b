//! The bundle that goes with a handoff or a claim.

use scholion_model::Result;
use scholion_pack::{BundleInput, ChangedFile, Pack, RankedRecord};

use crate::Engine;
use crate::changes::{changed_files, compare};
use crate::files::Files;
use crate::memory::Reader;
use crate::site::Site;

impl Engine {
    /// For a task, call it right after a checkpoint. It stays out of the ledger: the next pack should still lead
    /// with the task's dead ends.
    pub(crate) fn handoff_bundle(&self, site: &Site, budget: usize) -> Result<Pack> {
        let index = self.outline_cache(&site.repo);
        let disk = Files::on_disk(&site.checkout, index.as_ref());
        let reader = Reader::new(self, site, &disk);
        let own = self.own_records(site)?;
        let shown = |record| {
            Ok(RankedRecord { record: reader.show(record)?, leads: true, why: "recorded in this work".to_owned() })
        };
        let records = own
            .iter()
            .map(|own| &own.record)
            .filter(|record| record.handoff.is_none())
            .map(shown)
            .collect::<Result<_>>()?;
        let input = BundleInput {
            budget,
            state: self.state_of(site, &reader)?,
            records,
            files: self.saved_changes(site, &disk)?,
        };
        self.keep_receipt(site, scholion_pack::bundle(&input), None)
    }

    /// From the last checkpoint where there is one, since git finds renames only between trees.
    fn saved_changes(&self, site: &Site, disk: &Files<'_>) -> Result<Vec<ChangedFile>> {
        match site.task.as_ref().map(|task| self.store.last_checkpoint(&task.id)).transpose()?.flatten() {
            Some(last) => {
                compare(site.checkout.changes(&last.base, &last.tree)?, &disk.at(&last.base), &disk.at(&last.tree))
            }
            None => changed_files(site, disk),
        }
    }
}
