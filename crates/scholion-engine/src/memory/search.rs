//! Finding records by their words.

use schemars::JsonSchema;
use scholion_code::Query;
use scholion_model::{Error, Kind, Result, limits};
use scholion_pack::ShownRecord;
use scholion_store::Numbered;
use serde::{Deserialize, Serialize};

use super::Reader;
use crate::Engine;
use crate::files::Files;
use crate::index::Indexes;
use crate::site::Site;

const DEFAULT_LIMIT: usize = 10;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SearchRequest {
    pub text: String,
    pub kind: Option<Kind>,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RecordsReply {
    pub records: Vec<ShownRecord>,
    /// More records match than the limit let through.
    pub truncated: bool,
}

impl Engine {
    /// Records whose error the text shows come first, then those that hold the most of its words.
    /// Superseded ones are history, and come last.
    pub fn search(&self, request: &SearchRequest) -> Result<RecordsReply> {
        limits::check_text("the search text", &request.text)?;
        if request.text.trim().is_empty() {
            return Err(Error::bad_input(
                "there is nothing to search for",
                "give some words: av search \"float total\"",
            ));
        }
        let site = self.current_site()?;
        let limit = request.limit.unwrap_or(DEFAULT_LIMIT);
        self.with_indexes(&site.repo, |indexes| {
            let mut found = self.errors_in(&site.repo, &request.text)?;
            found.retain(|record| request.kind.is_none_or(|kind| kind == record.kind));
            for Numbered { record, .. } in self.find_records(indexes, &site, request, limit.saturating_add(1))? {
                found.extend(found.iter().all(|known| known.id != record.id).then_some(record));
            }
            let disk = Files::on_disk(&site.checkout, Some(&indexes.code));
            let reader = Reader::new(self, &site, &disk);
            let mut records = found.iter().take(limit).map(|record| reader.show(record)).collect::<Result<Vec<_>>>()?;
            records.sort_by_key(|record| record.superseded_by.is_some());
            Ok(RecordsReply { records, truncated: found.len() > limit })
        })
    }

    fn find_records(
        &self,
        indexes: &Indexes,
        site: &Site,
        request: &SearchRequest,
        limit: usize,
    ) -> Result<Vec<Numbered>> {
        let is_wanted = |found: &Numbered| request.kind.is_none_or(|kind| kind == found.record.kind);
        let scores = self.record_view(indexes, &site.repo)?.score(&Query::new("", &request.text))?;
        let score = |at: usize| scores.all.whole[at] + scores.summary.whole[at];
        let matched = &scores.all.matched;
        // A record with under half the words of the best one is noise.
        let least = matched.iter().max().map_or(1, |most| most.div_ceil(2));
        let mut ranked: Vec<usize> = (0..matched.len()).filter(|&at| matched[at] >= least && score(at) > 0.0).collect();
        ranked.sort_by(|&a, &b| matched[b].cmp(&matched[a]).then(score(b).total_cmp(&score(a))).then(b.cmp(&a)));
        let mut found = Vec::new();
        for number in ranked {
            found.extend(self.store.record_at(&site.repo.id, number as u32)?.filter(is_wanted));
            if found.len() == limit {
                break;
            }
        }
        if found.is_empty() {
            // Part of a word, a single character or an emoji is not in the index.
            found = self.store.records_containing(&site.repo.id, request.text.trim(), limit.saturating_mul(10))?;
            found.retain(is_wanted);
        }
        Ok(found)
    }
}
