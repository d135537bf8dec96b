//! One task: how it came to be where it is, and what it changes.

use scholion_model::{Checkpoint, Event, EventKind, Handoff, Result, Task};
use scholion_pack::ShownRecord;
use scholion_vcs::FileChange;

use super::Paged;
use super::listing::{Listing, diff_rows, notes_on};
use crate::files::Files;
use crate::index::Indexes;
use crate::memory::Reader;
use crate::site::Site;
use crate::{Engine, TaskView};

pub enum Happening {
    Event(Event),
    /// With its parts, if `handoff` wrote it.
    Record(Box<ShownRecord>, Option<Handoff>),
}

pub struct TaskPage {
    pub task: TaskView,
    /// The newest page is the first; within a page the oldest comes first.
    pub timeline: Paged<Happening>,
    /// Or why they cannot be shown.
    pub changes: Result<Paged<Listing>>,
}

impl Engine {
    pub fn task_page(&self, page_of_timeline: usize, page_of_files: usize) -> Result<TaskPage> {
        let place = self.place()?;
        let task = self.require_task(&place, None)?;
        let saved = self.saved_site(&place, &task);
        let repo = self.repo_of(&task)?;
        let (site, checkpoint) = match saved {
            Ok((site, checkpoint)) => (site, Ok(checkpoint)),
            Err(error) => (
                Site::new(repo.clone(), Some(task.clone()), self.home_checkout(&place, &repo)?, Default::default()),
                Err(error),
            ),
        };
        let task = self.reload(&task)?;
        self.with_indexes(&site.repo, |indexes| {
            let disk = Files::on_disk(&site.checkout, Some(&indexes.code));
            let reader = Reader::new(self, &site, &disk);
            let timeline = self.timeline(&reader, &task, page_of_timeline)?;
            let changes = checkpoint
                .clone()
                .and_then(|checkpoint| self.listings(indexes, &site, &disk, &checkpoint, page_of_files));
            Ok(TaskPage { task: self.task_view(&task)?, timeline, changes })
        })
    }

    fn timeline(&self, reader: &Reader<'_>, task: &Task, page: usize) -> Result<Paged<Happening>> {
        enum Entry {
            Event(Event),
            Record(String),
        }
        // These events say no more than the record that each comes with.
        let is_told = |event: &Event| {
            !matches!(
                event.kind,
                EventKind::Recorded | EventKind::HandedOff | EventKind::Approved | EventKind::ChangesRequested
            )
        };
        let events =
            self.store.events_of(&task.id)?.into_iter().filter(is_told).map(|event| (event.at, Entry::Event(event)));
        let mut all: Vec<_> = events
            .chain(self.store.task_record_times(&task.id)?.into_iter().map(|(at, id)| (at, Entry::Record(id))))
            .collect();
        all.sort_by_key(|(at, _)| *at);
        all.reverse();
        let mut timeline = Paged::of(all, page, 30, |(_, entry)| match entry {
            Entry::Event(event) => Ok(Happening::Event(event)),
            Entry::Record(id) => {
                let record = self.record_named(&id)?.record;
                Ok(Happening::Record(Box::new(reader.show(&record)?), record.handoff))
            }
        })?;
        timeline.items.reverse();
        Ok(timeline)
    }

    fn listings(
        &self,
        indexes: &Indexes,
        site: &Site,
        disk: &Files<'_>,
        checkpoint: &Checkpoint,
        page: usize,
    ) -> Result<Paged<Listing>> {
        const FILES: usize = 5;
        let (before, after, view) =
            (disk.at(&checkpoint.base), disk.at(&checkpoint.tree), self.record_view(indexes, &site.repo)?);
        let shown = Paged::of(site.checkout.changes(&checkpoint.base, &checkpoint.tree)?, page, FILES, Ok)?;
        before.preload(
            &shown.items.iter().map(|change| change.old_path.as_deref().unwrap_or(change.path())).collect::<Vec<_>>(),
        )?;
        after.preload(&shown.items.iter().map(FileChange::path).collect::<Vec<_>>())?;
        let reader = Reader::new(self, site, &after);
        let listing = |change: FileChange| {
            let (path, old_path) = (change.path(), change.old_path.as_deref().unwrap_or(change.path()));
            // An open page is drawn again at every write.
            after.get(path)?.text().map_or(Ok(()), |text| indexes.code.keep_outline(path, text))?;
            let ((rows, remark), (notes, more_notes)) =
                (diff_rows((&before, old_path), (&after, path))?, notes_on(&reader, &view, path)?);
            let how = match (&change.old_path, &change.new_path) {
                (None, _) => Some("new".to_owned()),
                (_, None) => Some("deleted".to_owned()),
                _ => (old_path != path).then(|| format!("renamed from {old_path}")),
            };
            let remark = how.into_iter().chain(remark).reduce(|how, remark| format!("{how}; {remark}"));
            Ok(Listing { remark, more_notes, ..Listing::new(path, rows, notes) })
        };
        shown.map(listing)
    }
}
