//! Browsing a repo's records, as a list or beside their file.

use std::path::Path;

use scholion_model::{Error, Freshness, Kind, Result, limits, named_enum, text};
use scholion_pack::ShownRecord;

use crate::context::Context;
use crate::dashboard::freshness;
use crate::dashboard::freshness::{Entry, FreshnessSummary};
use crate::dashboard::listing::{Highlighter, Listing, Row, Sign, notes_on};
use crate::dashboard::paged::Paged;
use crate::ops::search;
use crate::records::anchors::normalised;
use crate::records::reader::Reader;
use crate::records::{index, lookup};
use crate::repos::files::Files;
use crate::repos::location;
use crate::workspaces::read;

const RECORDS: usize = 25;
/// With no freshness summary to go by, a rare filter would otherwise judge every record for one page.
const MOST_JUDGED: usize = 300;
const LINES: usize = 1000;

named_enum! {
    /// A freshness, or another reason for doubt.
    pub enum Doubt {
        Any = "in_doubt",
        Disputed = "disputed",
        Fresh = "fresh",
        Moved = "moved",
        Changed = "changed",
        Gone = "gone",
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
}

impl MemoryFilter {
    fn admits(&self, entry: &Entry) -> bool {
        let is_so = |doubt: Doubt| match doubt {
            Doubt::Any => entry.is_in_doubt,
            Doubt::Disputed => entry.is_disputed,
            _ => Freshness::from_name(doubt.as_str()) == Some(entry.freshness),
        };
        self.kind.is_none_or(|kind| kind == entry.kind)
            && (self.author.is_empty() || self.author == *entry.author)
            && self.doubt.is_none_or(is_so)
            && (self.path.is_empty() || entry.paths.iter().any(|path| Path::new(&**path).starts_with(&self.path)))
    }
}

/// A summary, even an older one, only says which records to skip: those shown are judged now.
pub(crate) fn memory_page(
    cx: &Context,
    filter: &MemoryFilter,
    summary: Option<&FreshnessSummary>,
) -> Result<MemoryPage> {
    limits::check_text("the search text", &filter.text)?;
    let working_copy = read::working_copy(cx, &location::locate(cx)?, None)?;
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let numbers = match filter.text.trim() {
            "" => (0..cx.store.record_count(&working_copy.repo.id)? as usize).rev().collect(),
            text if text.starts_with("rec:") => lookup::record_named(cx, text)
                .into_iter()
                .filter(|found| found.record.repo_id == working_copy.repo.id)
                .map(|found| found.number as usize)
                .collect(),
            text => search::rank_records(cx, indexes, &working_copy, text)?,
        };
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let reader = Reader::new(cx, &working_copy, &disk);
        let may_match = |(_, number): &(usize, usize)| {
            summary
                .and_then(|summary| summary.entries.get(*number))
                .is_none_or(|entry| entry.as_ref().is_some_and(|entry| filter.admits(entry)))
        };
        let mut page =
            MemoryPage { records: Vec::new(), next: None, state: freshness::summary_state(cx, &working_copy)? };
        for (judged, (at, number)) in numbers.into_iter().enumerate().skip(filter.from).filter(may_match).enumerate() {
            if page.records.len() == RECORDS || judged == MOST_JUDGED {
                page.next = Some(at);
                break;
            }
            page.records.extend(
                freshness::summary_entry(cx, &reader, number)?
                    .filter(|(entry, _)| filter.admits(entry))
                    .map(|(_, shown)| shown),
            );
        }
        Ok(page)
    })
}

/// Returns a page of a file in the repo's own checkout, with its records. A private file is never shown.
pub(crate) fn file_page(cx: &Context, typed: &str, page: usize) -> Result<Paged<Listing>> {
    let working_copy = read::working_copy(cx, &location::locate(cx)?, None)?;
    let missing =
        || Error::not_found(format!("there is no file {} to show", text::one_line(typed)), "choose one in the tree");
    let path = &normalised(Path::new(typed)).filter(|_| !typed.contains(['\0', '\n'])).ok_or_else(missing)?;
    if scholion_vcs::Disk::of(&working_copy.checkout).is_private(Path::new(path))? {
        return Err(missing());
    }
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let (notes, more_notes) = notes_on(
            &Reader::new(cx, &working_copy, &disk),
            &index::record_view(cx, indexes, &working_copy.repo)?,
            path,
        )?;
        let file = disk.get(path)?;
        let remark = match (file.exists(), file.text()) {
            (false, _) if notes.is_empty() => return Err(missing()),
            (false, _) => Some("not in this checkout".to_owned()),
            (true, text) => text.is_none().then(|| "binary or large".to_owned()),
        };
        let (mut highlighter, count) =
            (Highlighter::new(&disk, path, &file), file.text().map_or(0, |text| text.lines().count()));
        let row = |at: usize| Ok(Row { sign: Sign::Same, line: at + 1, pieces: highlighter.take(at) });
        let Paged { items, page, pages, total } = Paged::of((0..count).collect(), page, LINES, row)?;
        Ok(Paged {
            items: vec![Listing { remark, more_notes, ..Listing::new(path, items, notes) }],
            page,
            pages,
            total,
        })
    })
}
