//! Finding records by their words.

use schemars::JsonSchema;
use scholion_code::Query;
use scholion_model::{Error, Kind, Repo, Result, limits};
use scholion_pack::{ShownRecord, cutoffs};

use serde::{Deserialize, Serialize};

use super::Reader;
use crate::Engine;
use crate::files::Files;
use crate::index::Indexes;
use crate::meaning::Likeness;

const DEFAULT_LIMIT: usize = 10;
const MOST_SCANNED: usize = 500;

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
    /// Records whose error the text shows come first, then those that hold the most of its words or mean the same.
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
        let (limit, likeness) = (request.limit.unwrap_or(DEFAULT_LIMIT), self.likeness(&site.repo, &request.text));
        self.with_indexes(&site.repo, |indexes| {
            let mut found = Vec::new();
            for number in blend(
                self.rank_records(indexes, &site.repo, &request.text)?,
                &likeness,
                self.store.record_count(&site.repo.id)?,
            ) {
                let record = self.store.record_at(&site.repo.id, number as u32)?.map(|found| found.record);
                found.extend(record.filter(|record| request.kind.is_none_or(|kind| kind == record.kind)));
                if found.len() > limit {
                    break;
                }
            }
            let disk = Files::on_disk(&site.checkout, Some(&indexes.code));
            let reader = Reader::new(self, &site, &disk);
            let mut records = found.iter().take(limit).map(|record| reader.show(record)).collect::<Result<Vec<_>>>()?;
            records.sort_by_key(|record| record.superseded_by.is_some());
            Ok(RecordsReply { records, truncated: found.len() > limit })
        })
    }

    /// The numbers of the records that match, the best first.
    pub(crate) fn rank_records(&self, indexes: &Indexes, repo: &Repo, text: &str) -> Result<Vec<usize>> {
        let scores = self.record_view(indexes, repo)?.score(&Query::new("", text))?;
        let score = |at: usize| scores.all.whole[at] + scores.summary.whole[at];
        let matched = &scores.all.matched;
        // A record with under half the words of the best one is noise.
        let least = matched.iter().max().map_or(1, |most| most.div_ceil(2));
        let mut ranked: Vec<usize> = (0..matched.len()).filter(|&at| matched[at] >= least && score(at) > 0.0).collect();
        ranked.sort_by(|&a, &b| matched[b].cmp(&matched[a]).then(score(b).total_cmp(&score(a))).then(b.cmp(&a)));
        if ranked.is_empty() {
            // Part of a word, a single character or an emoji is not in the index.
            ranked.extend(
                self.store
                    .records_containing(&repo.id, text.trim(), MOST_SCANNED)?
                    .iter()
                    .map(|found| found.number as usize),
            );
        }
        let by_error =
            self.errors_in(repo, text)?.into_iter().map(|record| Ok(self.record_named(&record.id)?.number as usize));
        let by_error: Vec<usize> = by_error.collect::<Result<_>>()?;
        ranked.retain(|number| !by_error.contains(number));
        Ok([by_error, ranked].concat())
    }
}

/// Joins those found by their words with those that are near in meaning, each counting by its place in either list.
fn blend(by_words: Vec<usize>, likeness: &Likeness, count: u32) -> Vec<usize> {
    if !likeness.is_known() {
        return by_words;
    }
    let best = (0..count as usize).map(|at| likeness.of(at)).fold(0.0, f32::max);
    let least = cutoffs::NEAR_IN_MEANING.max(best / 2.0);
    let mut by_meaning: Vec<usize> = (0..count as usize).rev().filter(|&at| likeness.of(at) >= least).collect();
    by_meaning.sort_by(|&a, &b| likeness.of(b).total_cmp(&likeness.of(a)));
    let (mut scores, mut all) = (vec![0.0_f32; count as usize], Vec::new());
    for (place, &at) in
        by_words.iter().enumerate().chain(by_meaning.iter().enumerate()).filter(|(_, at)| **at < count as usize)
    {
        all.extend((scores[at] == 0.0).then_some(at));
        scores[at] += 1.0 / (place as f32 + 4.0);
    }
    all.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    all
}
