//! Browsing a repo's records, as a list or beside their file.

use std::path::Path;

use scholion_model::{Error, Freshness, Kind, Result, limits, named_enum, text};
use scholion_pack::ShownRecord;

use super::Paged;
use super::census::{Census, Entry};
use super::listing::{Inker, Listing, Row, Sign, notes_on};
use crate::Engine;
use crate::files::Files;
use crate::memory::{Reader, normalised};

const RECORDS: usize = 25;
/// With no census to go by, a rare filter would otherwise judge every record for one page.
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
    /// A census of another state is out of date.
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

impl Engine {
    /// A census, even an older one, only says which records to skip: those shown are judged now.
    pub fn memory_page(&self, filter: &MemoryFilter, census: Option<&Census>) -> Result<MemoryPage> {
        limits::check_text("the search text", &filter.text)?;
        let site = self.site(&self.place()?, None)?;
        self.with_indexes(&site.repo, |indexes| {
            let numbers = match filter.text.trim() {
                "" => (0..self.store.record_count(&site.repo.id)? as usize).rev().collect(),
                text if text.starts_with("rec:") => self
                    .record_named(text)
                    .into_iter()
                    .filter(|found| found.record.repo_id == site.repo.id)
                    .map(|found| found.number as usize)
                    .collect(),
                text => self.rank_records(indexes, &site.repo, text)?,
            };
            let disk = Files::on_disk(&site.checkout, Some(&indexes.code));
            let reader = Reader::new(self, &site, &disk);
            let may_match = |(_, number): &(usize, usize)| {
                census
                    .and_then(|census| census.entries.get(*number))
                    .is_none_or(|entry| entry.as_ref().is_some_and(|entry| filter.admits(entry)))
            };
            let mut page = MemoryPage { records: Vec::new(), next: None, state: self.census_state(&site)? };
            for (judged, (at, number)) in
                numbers.into_iter().enumerate().skip(filter.from).filter(may_match).enumerate()
            {
                if page.records.len() == RECORDS || judged == MOST_JUDGED {
                    page.next = Some(at);
                    break;
                }
                page.records.extend(
                    self.census_entry(&reader, number)?
                        .filter(|(entry, _)| filter.admits(entry))
                        .map(|(_, shown)| shown),
                );
            }
            Ok(page)
        })
    }

    /// A page of a file in the repo's own checkout, with its records. A private file is never shown.
    pub fn file_page(&self, typed: &str, page: usize) -> Result<Paged<Listing>> {
        let site = self.site(&self.place()?, None)?;
        let missing = || {
            Error::not_found(format!("there is no file {} to show", text::one_line(typed)), "choose one in the tree")
        };
        let path = &normalised(Path::new(typed)).filter(|_| !typed.contains(['\0', '\n'])).ok_or_else(missing)?;
        if scholion_vcs::Disk::of(&site.checkout).is_private(Path::new(path))? {
            return Err(missing());
        }
        self.with_indexes(&site.repo, |indexes| {
            let disk = Files::on_disk(&site.checkout, Some(&indexes.code));
            let (notes, more_notes) =
                notes_on(&Reader::new(self, &site, &disk), &self.record_view(indexes, &site.repo)?, path)?;
            let file = disk.get(path)?;
            let remark = match (file.exists(), file.text()) {
                (false, _) if notes.is_empty() => return Err(missing()),
                (false, _) => Some("not in this checkout".to_owned()),
                (true, text) => text.is_none().then(|| "binary or large".to_owned()),
            };
            let (mut inker, count) =
                (Inker::new(&disk, path, &file), file.text().map_or(0, |text| text.lines().count()));
            let row = |at: usize| Ok(Row { sign: Sign::Same, line: at + 1, pieces: inker.take(at) });
            let Paged { items, page, pages, total } = Paged::of((0..count).collect(), page, LINES, row)?;
            Ok(Paged {
                items: vec![Listing { remark, more_notes, ..Listing::new(path, items, notes) }],
                page,
                pages,
                total,
            })
        })
    }
}
