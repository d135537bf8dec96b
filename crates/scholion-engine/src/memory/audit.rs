//! The records that someone should look at again.

use schemars::JsonSchema;
use scholion_model::{Freshness, Result};
use scholion_pack::ShownRecord;
use serde::{Deserialize, Serialize};

use super::Reader;
use crate::Engine;
use crate::files::Files;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AuditRequest {
    /// List every current record, in doubt or not.
    pub all: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AuditReply {
    /// The disputed ones, then the gone, then the changed; the newest first within each.
    pub records: Vec<ShownRecord>,
    pub checked: usize,
    /// A record counts under the first of these that applies.
    pub disputed: usize,
    pub gone: usize,
    pub changed: usize,
}

impl AuditReply {
    pub fn in_doubt(&self) -> usize {
        self.disputed + self.gone + self.changed
    }
}

impl Engine {
    /// Judges every current record against the caller's files. Code that is only on another branch is not gone.
    pub fn audit(&self, request: &AuditRequest) -> Result<AuditReply> {
        let site = self.noticed_site()?;
        self.with_indexes(&site.repo, |indexes| {
            let disk = Files::on_disk(&site.checkout, Some(&indexes.code));
            let (reader, mut reply) = (Reader::new(self, &site, &disk), AuditReply::default());
            for number in (0..self.store.record_count(&site.repo.id)? as usize).rev() {
                let Some(record) = self.lesson_at(&site.repo, number)? else { continue };
                let shown = reader.show(&record)?;
                reply.checked += 1;
                match shown.freshness {
                    _ if shown.is_disputed() => reply.disputed += 1,
                    Freshness::Gone if !shown.is_elsewhere() => reply.gone += 1,
                    Freshness::Changed => reply.changed += 1,
                    _ if request.all => {}
                    _ => continue,
                }
                reply.records.push(shown);
            }
            reply.records.sort_by_key(|record| (!record.is_disputed(), std::cmp::Reverse(record.freshness)));
            Ok(reply)
        })
    }
}
