//! Browsing a repo's records, as a list or beside their file.

use std::path::Path;
use std::sync::Arc;

use scholion_model::{Error, Freshness, Kind, Result, limits, named_enum, text};
use scholion_pack::ShownRecord;

use crate::context::Context;
use crate::dashboard::details::{DetailReader, Details};
use crate::dashboard::freshness;
use crate::dashboard::freshness::{Entry, FreshnessSummary};
use crate::dashboard::listing::{Highlighter, Listing, Row, Sign, notes_on};
use crate::dashboard::paged::Paged;
use crate::ops::search;
use crate::records::anchors::normalised;
use crate::records::reader::Reader;
use crate::records::{index, lookup, vectors};
use crate::repos::files::Files;
use crate::repos::location;
use crate::workspaces::{current_task, read};

const RECORDS: usize = 25;
/// With no freshness summary to go by, a rare filter would otherwise judge every record for one page.
const MOST_JUDGED: usize = 300;
/// A page of a file has so many lines.
pub const FILE_LINES: usize = 1000;

named_enum! {
    /// A freshness, or another reason for doubt.
    pub enum Doubt {
        Any = "in_doubt",
        Disputed = "disputed",
        Fresh = "fresh",
        Moved = "moved",
        Changed = "changed",
        Gone = "gone",
        Retired = "retired",
    }
}

/// An empty text lets everything through.
#[derive(Debug, Default)]
pub struct MemoryFilter {
    pub text: String,
    pub kind: Option<Kind>,
    pub author: String,
    pub doubt: Option<Doubt>,
    /// A file or a folder.
    pub path: String,
    /// How many candidates the earlier pages have used.
    pub from: usize,
}

pub struct MemoryPage {
    /// The best match or the newest first.
    pub records: Vec<ShownRecord>,
    /// The `from` of the next page.
    pub next: Option<usize>,
    /// A summary of another state is out of date.
    pub state: String,
    /// This many records fit the filter, where the summary tells.
    pub total: Option<usize>,
    pub details: Details,
}

impl MemoryFilter {
    fn admits(&self, entry: &Entry) -> bool {
        let is_so = |doubt: Doubt| match doubt {
            Doubt::Any => entry.is_in_doubt,
            Doubt::Disputed => entry.is_disputed,
            Doubt::Retired => entry.is_retired,
            _ => Freshness::from_name(doubt.as_str()) == Some(entry.freshness),
        };
        // This runs for every record of the repo, and comparing by components takes several times as long.
        let is_within = |path: &Arc<str>| {
            path.strip_prefix(self.path.trim_end_matches('/'))
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.kind.is_none_or(|kind| kind == entry.kind)
            && (self.author.is_empty() || self.author == *entry.author)
            && self.doubt.is_none_or(is_so)
            && (self.path.is_empty() || entry.paths.iter().any(is_within))
    }
}

/// A summary, even an older one, only says which records to skip: those shown are judged now.
///
/// A search gives what `av search` does, with handoffs and with records that have ended.
pub(crate) fn memory_page(
    cx: &Context,
    filter: &MemoryFilter,
    summary: Option<&FreshnessSummary>,
) -> Result<MemoryPage> {
    limits::check_text("the search text", &filter.text)?;
    let working_copy = read::working_copy(cx, &location::locate(cx)?, None)?;
    let (repo, text) = (&working_copy.repo, filter.text.trim());
    let is_search = !text.is_empty() && !text.starts_with("rec:");
    let similarity = if is_search { vectors::similarity(cx, repo, &filter.text) } else { Default::default() };
    let lists_current = text.is_empty() && filter.doubt != Some(Doubt::Retired);
    index::with_indexes(cx, repo, |indexes| {
        let numbers = match text {
            _ if lists_current => (0..cx.store.record_count(&repo.id)? as usize).rev().collect(),
            _ if is_search => search::rank_records(cx, indexes, &working_copy, &filter.text, &similarity)?,
            "" => cx.store.once_retired_numbers(&repo.id)?,
            id => {
                let named = lookup::record_named(cx, id).ok().filter(|found| found.record.repo_id == repo.id);
                Vec::from_iter(named.map(|found| found.number as usize))
            }
        };
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let reader = Reader::new(cx, &working_copy, &disk);
        let details = DetailReader::new(&reader);
        let may_match = |(_, number): &(usize, usize)| match summary.and_then(|it| it.entries.get(*number)) {
            Some(Some(entry)) => filter.admits(entry) || filter.doubt == Some(Doubt::Retired),
            Some(None) => !lists_current,
            None => true,
        };
        let (mut records, mut next) = (Vec::new(), None);
        for (judged, (at, number)) in numbers.into_iter().enumerate().skip(filter.from).filter(may_match).enumerate() {
            if records.len() == if is_search { search::DEFAULT_LIMIT } else { RECORDS } || judged == MOST_JUDGED {
                next = Some(at);
                break;
            }
            let record = match lists_current {
                true => lookup::lesson_at(cx, &working_copy, number)?,
                false => cx.store.record_at(&repo.id, number as u32)?.map(|found| found.record),
            };
            let Some(record) = record else { continue };
            let (entry, shown) = freshness::summary_entry(&reader, &record)?;
            if filter.admits(&entry) {
                details.add(&record)?;
                records.push(shown);
            }
        }
        records.sort_by_key(ShownRecord::has_ended);
        let count =
            |summary: &FreshnessSummary| summary.entries.iter().flatten().filter(|it| filter.admits(it)).count();
        let (state, total) =
            (freshness::summary_state(cx, &working_copy)?, summary.filter(|_| lists_current).map(count));
        Ok(MemoryPage { records, next, state, total, details: details.take() })
    })
}

/// Returns a page of a file with its records, from the caller's task or else from the repo's own checkout. A private
/// file is never shown.
pub(crate) fn file_page(cx: &Context, typed: &str, page: usize) -> Result<Paged<Listing>> {
    let location = location::locate(cx)?;
    let task = cx.caller.task.as_ref().map(|name| current_task::task_named(cx, &location, name)).transpose()?;
    let working_copy = read::working_copy(cx, &location, task)?;
    let missing =
        || Error::not_found(format!("there is no file {} to show", text::one_line(typed)), "choose one in the tree");
    let path = &normalised(Path::new(typed)).filter(|_| !typed.contains(['\0', '\n'])).ok_or_else(missing)?;
    if scholion_vcs::Disk::of(&working_copy.checkout).is_private(Path::new(path))? {
        return Err(missing());
    }
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let reader = Reader::new(cx, &working_copy, &disk);
        let (details, view) = (DetailReader::new(&reader), index::record_view(cx, indexes, &working_copy.repo)?);
        let (notes, more_notes) = notes_on(&reader, &details, &view, path)?;
        let file = disk.get(path)?;
        let remark = match (file.exists(), file.text()) {
            (false, _) if notes.is_empty() => return Err(missing()),
            (false, _) => Some("not in this checkout".to_owned()),
            (true, text) => text.is_none().then(|| "binary or large".to_owned()),
        };
        let (mut highlighter, count) =
            (Highlighter::new(&disk, path, &file), file.text().map_or(0, |text| text.lines().count()));
        let row = |at: usize| Ok(Row { sign: Sign::Same, line: at + 1, pieces: highlighter.take(at) });
        let Paged { items, page, pages, total } = Paged::of((0..count).collect(), page, FILE_LINES, row)?;
        Ok(Paged {
            items: vec![Listing { remark, more_notes, details: details.take(), ..Listing::new(path, items, notes) }],
            page,
            pages,
            total,
        })
    })
}
