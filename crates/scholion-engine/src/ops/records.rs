//! Listing a repo's records, and finding those in a file or a folder.

use std::collections::BTreeSet;
use std::path::Path;

use schemars::JsonSchema;
use scholion_code::TextView;
use scholion_model::{AnchorSpec, Code, Error, Freshness, Kind, Result, Time};
use scholion_pack::ShownRecord;
use scholion_store::{LookupKey, RecordFilter};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::anchors::Resolver;
use crate::records::index;
use crate::records::moved_here::Effort;
use crate::records::reader::Reader;
use crate::repos::files::Files;
use crate::repos::location;
use crate::workspaces::{landed, prepare};

pub(crate) const DEFAULT_LIMIT: usize = 20;
/// In a folder of more files than this, records are not looked for on code that was moved there from outside it.
const MOST_SEARCHED: usize = 200;
const MOST_CONFIRMED: usize = 10_000;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RecordListRequest {
    /// A file or a folder.
    pub path: Option<String>,
    /// With no kind, handoffs and reviews are left out.
    pub kind: Option<Kind>,
    pub author: Option<String>,
    pub freshness: Option<Freshness>,
    /// Only those that were observed then or later.
    pub since: Option<Time>,
    pub before: Option<Time>,
    /// Only those that were captured, and that nobody has confirmed.
    pub captured: bool,
    /// Superseded and retired ones too.
    pub all: bool,
    pub limit: Option<usize>,
    /// Pages count from 1.
    pub page: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RecordListReply {
    /// The newest comes first.
    pub records: Vec<ShownRecord>,
    pub page: usize,
    /// So many come after this page. With a path or a freshness, there are at most so many.
    pub more: usize,
    pub truncated: bool,
    /// So many others fit the rest of the request, but are superseded or retired.
    pub ended: usize,
}

/// If the caller names a task, only that task's records are listed.
pub(crate) fn list_records(cx: &Context, request: &RecordListRequest) -> Result<RecordListReply> {
    let (limit, page) = paging(request.limit, request.page)?;
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let working_copy = prepare::current(cx, &location)?;
    let filter = |has_ended_ones: bool| RecordFilter {
        kind: request.kind,
        author: request.author.as_deref(),
        task_id: working_copy.task_id().filter(|_| cx.caller.task.is_some()),
        since: request.since,
        before: request.before,
        is_captured: request.captured,
        has_ended_ones,
    };
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let (reader, view) =
            (Reader::new(cx, &working_copy, &disk), index::record_view(cx, indexes, &working_copy.repo)?);
        let typed = request.path.as_deref().filter(|typed| !is_top(cx, &working_copy.checkout.root, typed));
        let place =
            typed.map(|typed| place_named(&Resolver::new(cx, &working_copy, &disk)?, &view, typed)).transpose()?;
        let there = place.as_ref().map(|place| records_in(&reader, &view, &place.path)).transpose()?;
        let fitting = |has_ended_ones: bool| -> Result<Vec<usize>> {
            let numbers = cx.store.record_numbers(&working_copy.repo.id, &filter(has_ended_ones))?.into_iter();
            Ok(numbers.filter(|number| there.as_ref().is_none_or(|there| there.contains(number))).collect())
        };
        let numbers = fitting(request.all)?;
        let ended = if request.all { 0 } else { fitting(true)?.len().saturating_sub(numbers.len()) };

        let (mut records, mut to_skip, mut more) = (Vec::new(), (page - 1).saturating_mul(limit), 0);
        for (position, &number) in numbers.iter().enumerate() {
            let Some(found) = cx.store.record_at(&working_copy.repo.id, number as u32)? else { continue };
            let places = reader.locate(&found.record)?;
            let main_anchor =
                place.as_ref().map_or(Some(0), |place| places.iter().position(|it| is_within(&it.spec, place)));
            let Some(main_anchor) = main_anchor else { continue };
            // Each line of the list ends with its date.
            let shown = ShownRecord { main_anchor, dated: false, ..reader.show_at(&found.record, &places)? };
            if request.freshness.is_some_and(|wanted| wanted != shown.freshness)
                || (!request.all && shown.superseded_by.is_some())
            {
                continue;
            }
            if records.len() == limit {
                more = numbers.len() - position;
                break;
            }
            records.extend((to_skip == 0).then_some(shown));
            to_skip = to_skip.saturating_sub(1);
        }
        Ok(RecordListReply { records, page, more, truncated: more > 0, ended })
    })
}

/// Returns the size of a page and its number.
pub(crate) fn paging(limit: Option<usize>, page: Option<usize>) -> Result<(usize, usize)> {
    if page == Some(0) {
        return Err(Error::bad_input("there is no page 0", "pages count from 1"));
    }
    Ok((limit.unwrap_or(DEFAULT_LIMIT), page.unwrap_or(1)))
}

fn is_top(cx: &Context, root: &Path, typed: &str) -> bool {
    cx.caller.folder.as_deref().unwrap_or(root).join(typed).canonicalize().is_ok_and(|path| path == root)
}

fn is_within(spec: &AnchorSpec, place: &AnchorSpec) -> bool {
    let is_in_symbol =
        |outer: &String| spec.symbol.as_ref().is_some_and(|own| scholion_model::Anchor::holds(outer, own));
    Path::new(&spec.path).starts_with(&place.path) && place.symbol.as_ref().is_none_or(is_in_symbol)
}

/// Resolves an anchor as it is typed. A file or a folder that has been deleted counts if a record is on it.
pub(crate) fn place_named(resolver: &Resolver<'_>, view: &TextView<'_>, typed: &str) -> Result<AnchorSpec> {
    let missing = match resolver.resolve(typed) {
        Err(error) if error.code == Code::NotFound => error,
        found => return found,
    };
    for (spec, _) in resolver.readings(typed) {
        if !view.anchored(&spec.path, None)?.is_empty() || !view.anchored_below(&spec.path)?.is_empty() {
            return Ok(AnchorSpec { symbol: None, line: None, ..spec });
        }
    }
    Err(missing)
}

/// Returns the numbers of the records that may be on a file, or on anything in a folder.
pub(crate) fn records_in(reader: &Reader<'_>, view: &TextView<'_>, path: &str) -> Result<BTreeSet<usize>> {
    let (cx, working_copy) = (reader.cx, reader.working_copy);
    let mut numbers = BTreeSet::from_iter(reader.records_on_file(view, path, Effort::Thorough)?);
    if reader.files.get(path)?.exists() {
        return Ok(numbers);
    }
    for file in view.anchored_below(path)? {
        numbers.extend(view.anchored(&file, None)?);
    }
    let confirmed = cx.store.lookup_keys(&working_copy.repo.id, LookupKey::Confirmed, MOST_CONFIRMED)?;
    for file in confirmed.iter().filter(|file| Path::new(file).starts_with(path)) {
        numbers.extend(cx.store.records_with_key(&working_copy.repo.id, LookupKey::Confirmed, file)?);
    }
    let files = working_copy.checkout.tracked(path)?;
    for file in files.iter().filter(|_| files.len() <= MOST_SEARCHED) {
        numbers.extend(reader.records_on_file(view, file, Effort::Quick)?);
    }
    Ok(numbers)
}
