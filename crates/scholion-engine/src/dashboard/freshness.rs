//! A verdict on every record of a repo. It takes seconds for a large one, so whoever asks keeps it for a while.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use scholion_model::{Freshness, Kind, Result};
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
            let mut entry = cx.store.read(|| summary_entry(cx, &reader, number))?.map(|(entry, _)| entry);
            if let Some(entry) = &mut entry {
                for name in entry.paths.iter_mut().chain([&mut entry.author]) {
                    *name = names.get(name).cloned().unwrap_or_else(|| name.clone());
                    names.insert(name.clone());
                }
                let one = Tally { records: 1, in_doubt: usize::from(entry.is_in_doubt) };
                summary.all += one;
                entry.paths.iter().for_each(|path| *summary.files.entry(path.clone()).or_default() += one);
                summary.authors.insert(entry.author.clone());
            }
            summary.entries.push(entry);
        }
        Ok(summary)
    })
}

pub(crate) fn summary_entry(cx: &Context, reader: &Reader<'_>, number: usize) -> Result<Option<(Entry, ShownRecord)>> {
    let Some(record) = lookup::lesson_at(cx, reader.working_copy, number)? else { return Ok(None) };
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
            .map(|located| &*located.spec.path)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(Arc::from)
            .collect(),
    };
    Ok(Some((entry, shown)))
}

pub(crate) fn summary_state(cx: &Context, working_copy: &WorkingCopy) -> Result<String> {
    Ok(format!(
        "{} {:?} {}",
        refresh::change_marker(cx)?,
        working_copy.status.head,
        scholion_code::fingerprint_bytes(working_copy.status.stamp.as_bytes())
    ))
}
