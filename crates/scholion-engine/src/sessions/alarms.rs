//! Telling an agent that it has come to a known dead end.

use scholion_model::{Record, Result};
use scholion_pack::{ShownRecord, note};
use scholion_vcs::Checkout;

use super::recall::BUDGET;
use crate::Engine;
use crate::changes::changed_files;
use crate::files::Files;
use crate::memory::Reader;
use crate::site::Site;

impl Engine {
    /// Once each time that the files in `checkout` come to hold a failed change.
    pub(super) fn warn_of_repeats(&self, quick: &Site, checkout: &Checkout) -> Result<String> {
        if !self.has_kept_diffs(&quick.repo)? {
            return Ok(String::new());
        }
        let site = Site::new(quick.repo.clone(), self.task_at(checkout)?, checkout.clone(), checkout.status()?);
        let index = self.outline_cache(&site.repo);
        let repeated =
            self.repeated_in(&site.repo, &changed_files(&site, &Files::on_disk(checkout, index.as_ref()))?)?;
        let prefix = format!("held:{}:", checkout.root.display());
        if let Some(name) = self.ledger_name() {
            let is_over = |item: &&String| {
                item.strip_prefix(&prefix).is_some_and(|id| repeated.iter().all(|record| record.id != id))
            };
            for item in self.store.ledger(self.agent(), &name, &site.repo.id)?.keys().filter(is_over) {
                let _ = self.store.write_lightly(|| self.store.remove_from_ledger(self.agent(), &name, item));
            }
        }
        self.alarm(&site, "this change was tried before, and failed", &prefix, repeated)
    }

    pub(crate) fn recall_for_output(&self, site: &Site, output: &str) -> Result<String> {
        self.alarm(site, "this error has been seen before", "error:", self.errors_in(&site.repo, output)?)
    }

    /// Shows the records that the ledger does not have under `prefix`, even those that were sent for another reason.
    fn alarm(&self, site: &Site, reason: &str, prefix: &str, records: Vec<Record>) -> Result<String> {
        let (mut new, mut sent) = (Vec::new(), Vec::new());
        for record in records {
            let key = format!("{prefix}{}", record.id);
            if !self.was_sent(&site.repo, &key)? {
                sent.push((key, String::new()));
                new.push(record);
            }
        }
        let index = new.first().and_then(|_| self.outline_cache(&site.repo));
        let disk = Files::on_disk(&site.checkout, index.as_ref());
        let reader = Reader::new(self, site, &disk);
        let shown: Vec<ShownRecord> = new.iter().map(|record| reader.show(record)).collect::<Result<_>>()?;
        let note = note(reason, &shown, BUDGET, None);
        self.enter_in_ledger(&site.repo, &[sent, note.sent].concat());
        Ok(note.text)
    }
}
