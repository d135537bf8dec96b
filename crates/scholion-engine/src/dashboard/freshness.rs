//! A verdict on every record of a repo. It takes seconds for a large one, so whoever asks keeps it for a while.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use scholion_model::{Freshness, Kind, Record, Result};
use scholion_pack::ShownRecord;

use crate::context::Context;
use crate::dashboard::refresh;
use crate::records::reader::Reader;
use crate::records::{index, lookup};
use crate::repos::files::Files;
use crate::repos::location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::read;

/// It holds no record's text.
#[derive(Default)]
pub struct FreshnessSummary {
    /// What it was taken of; see [`super::MemoryPage::state`].
    pub state: String,
    pub all: Tally,
    pub files: BTreeMap<Arc<str>, Tally>,
    /// Each file and folder has the records that are on it or inside it, each counted once.
    pub within: BTreeMap<Arc<str>, Tally>,
    pub authors: BTreeSet<Arc<str>>,
    /// There is an entry for each record's number. It is `None` if that is superseded, a handoff or a verdict.
    pub(crate) entries: Vec<Option<Entry>>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub records: usize,
    /// Changed, gone or disputed.
    pub in_doubt: usize,
}

pub(crate) struct Entry {
    pub(crate) kind: Kind,
    pub(crate) author: Arc<str>,
    pub(crate) freshness: Freshness,
    pub(crate) is_disputed: bool,
    pub(crate) is_in_doubt: bool,
    pub(crate) is_retired: bool,
    pub(crate) paths: Vec<Arc<str>>,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        (self.records, self.in_doubt) = (self.records + other.records, self.in_doubt + other.in_doubt);
    }
}

/// Against the repo's own checkout.
pub(crate) fn summarise(cx: &Context) -> Result<FreshnessSummary> {
    let working_copy = read::working_copy(cx, &location::locate(cx)?, None)?;
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let (reader, mut names) = (Reader::new(cx, &working_copy, &disk), BTreeSet::<Arc<str>>::new());
        let mut summary = FreshnessSummary { state: summary_state(cx, &working_copy)?, ..FreshnessSummary::default() };
        for number in 0..cx.store.record_count(&working_copy.repo.id)? as usize {
            let judge =
                || lookup::lesson_at(cx, &working_copy, number)?.map(|it| summary_entry(&reader, &it)).transpose();
            let mut entry = cx.store.read(judge)?.map(|(entry, _)| entry);
            if let Some(entry) = &mut entry {
                for name in entry.paths.iter_mut().chain([&mut entry.author]) {
                    *name = names.get(name).cloned().unwrap_or_else(|| name.clone());
                    names.insert(name.clone());
                }
                let one = Tally { records: 1, in_doubt: usize::from(entry.is_in_doubt) };
                summary.all += one;
                entry.paths.iter().for_each(|path| *summary.files.entry(path.clone()).or_default() += one);
                let places =
                    entry.paths.iter().flat_map(|path| Path::new(&**path).ancestors()).filter_map(Path::to_str);
                for place in places.filter(|place| !place.is_empty()).collect::<BTreeSet<_>>() {
                    match summary.within.get_mut(place) {
                        Some(tally) => *tally += one,
                        None => _ = summary.within.insert(place.into(), one),
                    }
                }
                summary.authors.insert(entry.author.clone());
            }
            summary.entries.push(entry);
        }
        Ok(summary)
    })
}

pub(crate) fn summary_entry(reader: &Reader<'_>, record: &Record) -> Result<(Entry, ShownRecord)> {
    let places = reader.locate(record)?;
    let shown = reader.show_at(record, &places)?;
    let entry = Entry {
        kind: record.kind,
        author: record.author.as_str().into(),
        freshness: shown.freshness,
        is_disputed: shown.is_disputed(),
        is_in_doubt: shown.is_in_doubt(),
        is_retired: shown.retired.is_some(),
        paths: places
            .iter()
            .map(|located| &*located.spec.path)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(Arc::from)
            .collect(),
    };
    Ok((entry, shown))
}

pub(crate) fn summary_state(cx: &Context, working_copy: &WorkingCopy) -> Result<String> {
    Ok(format!(
        "{} {:?} {}",
        refresh::memory_marker(cx)?,
        working_copy.status.head,
        scholion_code::fingerprint_bytes(working_copy.status.stamp.as_bytes())
    ))
}
