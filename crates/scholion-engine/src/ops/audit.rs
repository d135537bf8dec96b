//! The records that someone should look at again.

use schemars::JsonSchema;
use scholion_model::{Freshness, Result};
use scholion_pack::ShownRecord;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::reader::Reader;
use crate::records::{index, lookup};
use crate::repos::files::Files;
use crate::repos::location;
use crate::workspaces::{landed, prepare};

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

/// Judges every current record against the caller's files. Code that the caller cannot see is not in doubt.
pub(crate) fn audit(cx: &Context, request: &AuditRequest) -> Result<AuditReply> {
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let working_copy = prepare::current(cx, &location)?;
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let (reader, mut reply) = (Reader::new(cx, &working_copy, &disk), AuditReply::default());
        for number in (0..cx.store.record_count(&working_copy.repo.id)? as usize).rev() {
            let Some(record) = lookup::lesson_at(cx, &working_copy.repo, number)? else { continue };
            let shown = reader.show(&record)?;
            reply.checked += 1;
            match shown.freshness {
                _ if shown.is_disputed() => reply.disputed += 1,
                Freshness::Gone => reply.gone += 1,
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
