//! One task: how it came to be where it is, and what it changes.

use scholion_model::{Checkpoint, Event, EventKind, Handoff, Result, Task};
use scholion_pack::ShownRecord;
use scholion_vcs::FileChange;

use crate::context::Context;
use crate::dashboard::listing::{Listing, diff_rows, notes_on};
use crate::dashboard::paged::Paged;
use crate::records::index::Indexes;
use crate::records::reader::Reader;
use crate::records::{index, lookup};
use crate::repos::files::Files;
use crate::repos::location;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{current_task, fence, folders, machines, read, snapshot, task_view};

pub enum Happening {
    Event(Event),
    /// A record comes with its parts, if `handoff` wrote it.
    Record(Box<ShownRecord>, Option<Handoff>),
}

pub struct TaskPage {
    pub task: TaskView,
    /// The newest page is the first; within a page the oldest comes first.
    pub timeline: Paged<Happening>,
    /// Or why they cannot be shown.
    pub changes: Result<Paged<Listing>>,
}

pub(crate) fn task_page(cx: &Context, page_of_timeline: usize, page_of_files: usize) -> Result<TaskPage> {
    let location = location::locate(cx)?;
    let task = current_task::require_task(cx, &location, None)?;
    let saved = files_as_they_are(cx, &location, &task);
    let repo = location::repo_of(cx, &task)?;
    let (working_copy, checkpoint) = match saved {
        Ok((working_copy, checkpoint)) => (working_copy, Ok(checkpoint)),
        Err(error) => (
            WorkingCopy::new(
                repo.clone(),
                Some(task.clone()),
                location::home_checkout(cx, &location, &repo)?,
                Default::default(),
            ),
            Err(error),
        ),
    };
    let task = fence::reload(cx, &task)?;
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let reader = Reader::new(cx, &working_copy, &disk);
        let timeline = self::timeline(cx, &reader, &task, page_of_timeline)?;
        let changes = checkpoint
            .clone()
            .and_then(|checkpoint| listings(cx, indexes, &working_copy, &disk, &checkpoint, page_of_files));
        Ok(TaskPage { task: task_view::task_view(cx, &task)?, timeline, changes })
    })
}

/// Describes the task's files as a checkpoint of them would, without taking one.
fn files_as_they_are(cx: &Context, location: &Location, task: &Task) -> Result<(WorkingCopy, Checkpoint)> {
    let (in_repo, last) = read::at_last_checkpoint(cx, location, task.clone())?;
    let is_here = task.has_files() && !cx.is_read_only && !machines::has_copy(cx, task)?;
    if !is_here || folders::find_workspace(cx, location, &in_repo.repo, task)?.is_none() {
        return Ok((in_repo, last));
    }
    let working_copy = read::working_copy(cx, location, Some(task.clone()))?;
    let tree = snapshot::snapshot(cx, &working_copy)?.tree;
    let base = working_copy.base()?.unwrap_or(&last.base).to_owned();
    Ok((working_copy, Checkpoint { tree, base, ..last }))
}

fn timeline(cx: &Context, reader: &Reader<'_>, task: &Task, page: usize) -> Result<Paged<Happening>> {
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
    let events = cx.store.events_of(&task.id)?.into_iter().filter(is_told).map(|event| (event.at, Entry::Event(event)));
    let mut all: Vec<_> = events
        .chain(cx.store.task_record_times(&task.id)?.into_iter().map(|(at, id)| (at, Entry::Record(id))))
        .collect();
    all.sort_by_key(|(at, _)| *at);
    all.reverse();
    let mut timeline = Paged::of(all, page, 30, |(_, entry)| match entry {
        Entry::Event(event) => Ok(Happening::Event(event)),
        Entry::Record(id) => {
            let record = lookup::record_named(cx, &id)?.record;
            Ok(Happening::Record(Box::new(reader.show(&record)?), record.handoff))
        }
    })?;
    timeline.items.reverse();
    Ok(timeline)
}

fn listings(
    cx: &Context,
    indexes: &Indexes,
    working_copy: &WorkingCopy,
    disk: &Files<'_>,
    checkpoint: &Checkpoint,
    page: usize,
) -> Result<Paged<Listing>> {
    const FILES: usize = 5;
    let (before, after, view) =
        (disk.at(&checkpoint.base), disk.at(&checkpoint.tree), index::record_view(cx, indexes, &working_copy.repo)?);
    let shown = Paged::of(working_copy.checkout.changes(&checkpoint.base, &checkpoint.tree)?, page, FILES, Ok)?;
    before.preload(
        &shown.items.iter().map(|change| change.old_path.as_deref().unwrap_or(change.path())).collect::<Vec<_>>(),
    )?;
    after.preload(&shown.items.iter().map(FileChange::path).collect::<Vec<_>>())?;
    let reader = Reader::new(cx, working_copy, &after);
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
