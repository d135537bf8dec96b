//! Finding records by their words.

use schemars::JsonSchema;
use scholion_code::Query;
use scholion_model::{Error, Kind, Result, limits};
use scholion_pack::{ShownRecord, Similarities, best_matches, blend};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::index::Indexes;
use crate::records::reader::Reader;
use crate::records::{dead_ends, index, lookup, vectors};
use crate::repos::files::Files;
use crate::repos::location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::prepare;

pub(crate) const DEFAULT_LIMIT: usize = 10;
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
/// Superseded and retired ones are history, and come last.
pub(crate) fn search(cx: &Context, request: &SearchRequest) -> Result<RecordsReply> {
    limits::check_text("the search text", &request.text)?;
    if request.text.trim().is_empty() {
        return Err(Error::bad_input("there is nothing to search for", "give some words: av search \"float total\""));
    }
    let working_copy = prepare::current(cx, &location::locate(cx)?)?;
    let limit = request.limit.unwrap_or(DEFAULT_LIMIT);
    let similarity = vectors::similarity(cx, &working_copy.repo, &request.text);
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let mut found = Vec::new();
        for number in rank_records(cx, indexes, &working_copy, &request.text, &similarity)? {
            let record = cx.store.record_at(&working_copy.repo.id, number as u32)?.map(|found| found.record);
            found.extend(record.filter(|record| request.kind.is_none_or(|kind| kind == record.kind)));
            if found.len() > limit {
                break;
            }
        }
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let reader = Reader::new(cx, &working_copy, &disk);
        let mut records = found.iter().take(limit).map(|record| reader.show(record)).collect::<Result<Vec<_>>>()?;
        records.sort_by_key(ShownRecord::has_ended);
        Ok(RecordsReply { records, truncated: found.len() > limit })
    })
}

/// The numbers of the records that match, the best first.
pub(crate) fn rank_records(
    cx: &Context,
    indexes: &Indexes,
    working_copy: &WorkingCopy,
    text: &str,
    similarity: &Similarities,
) -> Result<Vec<usize>> {
    let repo = &working_copy.repo;
    let scores = index::record_view(cx, indexes, repo)?.score(&Query::new("", text))?;
    let mut ranked = best_matches(&scores);
    if ranked.is_empty() {
        // Part of a word, a single character or an emoji is not in the index.
        ranked.extend(
            cx.store.records_containing(&repo.id, text.trim(), MOST_SCANNED)?.iter().map(|found| found.number as usize),
        );
    }
    let by_error = dead_ends::errors_in(cx, working_copy, text)?
        .into_iter()
        .map(|record| Ok(lookup::record_named(cx, &record.id)?.number as usize));
    let by_error: Vec<usize> = by_error.collect::<Result<_>>()?;
    ranked.retain(|number| !by_error.contains(number));
    Ok(blend([by_error, ranked].concat(), similarity, cx.store.record_count(&repo.id)?))
}
