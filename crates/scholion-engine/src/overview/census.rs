//! A verdict on every record of a repo. It takes seconds for a large one, so whoever asks keeps it for a while.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use scholion_model::{Freshness, Kind, Result};

use crate::files::Files;
use crate::memory::Reader;
use crate::site::Site;
use crate::{Engine, ShownRecord};

/// It holds no record's text.
#[derive(Default)]
pub struct Census {
    /// What it was taken of; see [`super::MemoryPage::state`].
    pub state: String,
    pub all: Tally,
    pub files: BTreeMap<Arc<str>, Tally>,
    pub authors: BTreeSet<Arc<str>>,
    /// By number; `None` for one that is superseded, a handoff or a verdict.
    pub(super) entries: Vec<Option<Entry>>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub records: usize,
    /// Changed, gone or disputed.
    pub in_doubt: usize,
}

pub(super) struct Entry {
    pub(super) kind: Kind,
    pub(super) author: Arc<str>,
    pub(super) freshness: Freshness,
    pub(super) is_disputed: bool,
    pub(super) is_in_doubt: bool,
    pub(super) paths: Vec<Arc<str>>,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        (self.records, self.in_doubt) = (self.records + other.records, self.in_doubt + other.in_doubt);
    }
}

impl Engine {
    /// Against the repo's own checkout.
    pub fn census(&self) -> Result<Census> {
        let site = self.site(&self.place()?, None)?;
        self.with_indexes(&site.repo, |indexes| {
            let disk = Files::on_disk(&site.checkout, Some(&indexes.code));
            let (reader, mut names) = (Reader::new(self, &site, &disk), BTreeSet::<Arc<str>>::new());
            let mut census = Census { state: self.census_state(&site)?, ..Census::default() };
            for number in 0..self.store.record_count(&site.repo.id)? as usize {
                let mut entry = self.store.read(|| self.census_entry(&reader, number))?.map(|(entry, _)| entry);
                if let Some(entry) = &mut entry {
                    for name in entry.paths.iter_mut().chain([&mut entry.author]) {
                        *name = names.get(name).cloned().unwrap_or_else(|| name.clone());
                        names.insert(name.clone());
                    }
                    let one = Tally { records: 1, in_doubt: usize::from(entry.is_in_doubt) };
                    census.all += one;
                    entry.paths.iter().for_each(|path| *census.files.entry(path.clone()).or_default() += one);
                    census.authors.insert(entry.author.clone());
                }
                census.entries.push(entry);
            }
            Ok(census)
        })
    }

    pub(super) fn census_entry(&self, reader: &Reader<'_>, number: usize) -> Result<Option<(Entry, ShownRecord)>> {
        let Some(record) = self.lesson_at(&reader.site.repo, number)? else { return Ok(None) };
        let places = reader.locate(&record)?;
        let shown = reader.show_at(&record, &places)?;
        let entry = Entry {
            kind: record.kind,
            author: record.author.into(),
            freshness: shown.freshness,
            is_disputed: shown.is_disputed(),
            is_in_doubt: shown.is_in_doubt(),
            paths: places
                .iter()
                .map(|place| &*place.spec.path)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(Arc::from)
                .collect(),
        };
        Ok(Some((entry, shown)))
    }

    pub(super) fn census_state(&self, site: &Site) -> Result<String> {
        Ok(format!(
            "{} {:?} {}",
            self.pulse()?,
            site.status.head,
            scholion_code::fingerprint_bytes(site.status.stamp.as_bytes())
        ))
    }
}
