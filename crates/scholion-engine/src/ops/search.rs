//! Finding records by their words.

use schemars::JsonSchema;
use scholion_code::Query;
use scholion_model::{Error, Kind, Repo, Result, limits};
use scholion_pack::{ShownRecord, cutoffs};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::index::Indexes;
use crate::records::reader::Reader;
use crate::records::vectors::Similarities;
use crate::records::{dead_ends, index, lookup, vectors};
use crate::repos::files::Files;
use crate::repos::location;
use crate::workspaces::prepare;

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

/// Records whose error the text shows come first, then those that hold the most of its words or mean the same.
/// Superseded ones are history, and come last.
pub(crate) fn search(cx: &Context, request: &SearchRequest) -> Result<RecordsReply> {
    limits::check_text("the search text", &request.text)?;
    if request.text.trim().is_empty() {
        return Err(Error::bad_input("there is nothing to search for", "give some words: av search \"float total\""));
    }
    let working_copy = prepare::current(cx, &location::locate(cx)?)?;
    let (limit, similarity) =
        (request.limit.unwrap_or(DEFAULT_LIMIT), vectors::similarity(cx, &working_copy.repo, &request.text));
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let mut found = Vec::new();
        for number in blend(
            rank_records(cx, indexes, &working_copy.repo, &request.text)?,
            &similarity,
            cx.store.record_count(&working_copy.repo.id)?,
        ) {
            let record = cx.store.record_at(&working_copy.repo.id, number as u32)?.map(|found| found.record);
            found.extend(record.filter(|record| request.kind.is_none_or(|kind| kind == record.kind)));
            if found.len() > limit {
                break;
            }
        }
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let reader = Reader::new(cx, &working_copy, &disk);
        let mut records = found.iter().take(limit).map(|record| reader.show(record)).collect::<Result<Vec<_>>>()?;
        records.sort_by_key(|record| record.superseded_by.is_some());
        Ok(RecordsReply { records, truncated: found.len() > limit })
    })
}

/// The numbers of the records that match, the best first.
pub(crate) fn rank_records(cx: &Context, indexes: &Indexes, repo: &Repo, text: &str) -> Result<Vec<usize>> {
    let scores = index::record_view(cx, indexes, repo)?.score(&Query::new("", text))?;
    let score = |at: usize| scores.all.whole[at] + scores.summary.whole[at];
    let matched = &scores.all.matched;
    // A record with under half the words of the best one is noise.
    let least = matched.iter().max().map_or(1, |most| most.div_ceil(2));
    let mut ranked: Vec<usize> = (0..matched.len()).filter(|&at| matched[at] >= least && score(at) > 0.0).collect();
    ranked.sort_by(|&a, &b| matched[b].cmp(&matched[a]).then(score(b).total_cmp(&score(a))).then(b.cmp(&a)));
    if ranked.is_empty() {
        // Part of a word, a single character or an emoji is not in the index.
        ranked.extend(
            cx.store.records_containing(&repo.id, text.trim(), MOST_SCANNED)?.iter().map(|found| found.number as usize),
        );
    }
    let by_error = dead_ends::errors_in(cx, repo, text)?
        .into_iter()
        .map(|record| Ok(lookup::record_named(cx, &record.id)?.number as usize));
    let by_error: Vec<usize> = by_error.collect::<Result<_>>()?;
    ranked.retain(|number| !by_error.contains(number));
    Ok([by_error, ranked].concat())
}

/// Joins those found by their words with those that are near in meaning, each counting by its place in either list.
fn blend(by_words: Vec<usize>, similarity: &Similarities, count: u32) -> Vec<usize> {
    if !similarity.is_known() {
        return by_words;
    }
    let best = (0..count as usize).map(|at| similarity.of(at)).fold(0.0, f32::max);
    let least = cutoffs::SEMANTICALLY_NEAR.max(best / 2.0);
    let mut by_similarity: Vec<usize> = (0..count as usize).rev().filter(|&at| similarity.of(at) >= least).collect();
    by_similarity.sort_by(|&a, &b| similarity.of(b).total_cmp(&similarity.of(a)));
    let (mut scores, mut all) = (vec![0.0_f32; count as usize], Vec::new());
    for (rank, &at) in
        by_words.iter().enumerate().chain(by_similarity.iter().enumerate()).filter(|(_, at)| **at < count as usize)
    {
        all.extend((scores[at] == 0.0).then_some(at));
        scores[at] += 1.0 / (rank as f32 + 4.0);
    }
    all.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    all
}
