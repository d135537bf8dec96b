//! One task: how it came to be where it is, and what it changes.

use std::collections::BTreeMap;
use std::path::Path;

use scholion_model::{Check, Checkpoint, Error, Event, EventKind, Handoff, Result, Task, TaskState, Time, text};
use scholion_pack::ShownRecord;
use scholion_vcs::FileChange;

use crate::context::Context;
use crate::context::version::Version;
use crate::dashboard::details::{DetailReader, Details};
use crate::dashboard::listing::Listing;
use crate::dashboard::paged::Paged;
use crate::dashboard::questions::OpenQuestion;
use crate::dashboard::{board, changes, questions};
use crate::packs::check_results::latest_checks;
use crate::records::reader::Reader;
use crate::records::{index, lookup};
use crate::repos::files::Files;
use crate::repos::location;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{current_task, fence, folders, machines, read, snapshot, task_view};

const FILES: usize = 10;
/// The task's page has so many rows of each file, and the file's own page has so many at a time.
const ROWS_OF_EACH: usize = 300;
const ROWS_OF_ONE: usize = 2000;
/// Each older version of the files takes a git process to compare, so only so many are.
const MOST_COMPARED: usize = 4;

pub enum Happening {
    Event(Event),
    /// A record comes with its parts, if `handoff` wrote it.
    Record(Box<ShownRecord>, Option<Handoff>),
    Check(Check, FilesThen),
    Review(Box<ShownRecord>, FilesThen),
}

/// The files that a check ran on, or that a review was of.
#[derive(Clone, Default)]
pub struct FilesThen {
    pub checkpoint: i64,
    /// They are the files that the page shows.
    pub is_current: bool,
    /// These paths have changed since. It is empty where that was not looked up.
    pub changed_since: Vec<String>,
}

pub struct TaskPage {
    pub task: TaskView,
    /// The newest page is the first; within a page the oldest comes first.
    pub timeline: Paged<Happening>,
    /// Or why they cannot be shown.
    pub changes: Result<Paged<Listing>>,
    /// These are all the changed files, by page: each one's path, and what became of it as a whole.
    pub files: Vec<Vec<(String, Option<String>)>>,
    pub version: Version,
    /// The files were read from its workspace on this machine.
    pub is_in_workspace: bool,
    /// This is the latest run of each command. Failures come first.
    pub checks: Vec<(Check, FilesThen)>,
    /// This is who approved it, and which files.
    pub approval: Option<(String, FilesThen)>,
    pub merge_failure: Option<String>,
    pub questions: Vec<OpenQuestion>,
    /// These are of the timeline's records.
    pub details: Details,
}

pub(crate) fn task_page(cx: &Context, page_of_timeline: usize, page_of_files: usize) -> Result<TaskPage> {
    let location = location::locate(cx)?;
    let task = current_task::require_task(cx, &location, None)?;
    let (working_copy, checkpoint) = match files_as_they_are(cx, &location, &task) {
        Ok((working_copy, checkpoint)) => (working_copy, Ok(checkpoint)),
        Err(error) => {
            let repo = location::repo_of(cx, &task)?;
            let home = location::home_checkout(cx, &location, &repo)?;
            (WorkingCopy::new(repo, Some(task.clone()), home, Default::default()), Err(error))
        }
    };
    let (task, now) = (fence::reload(cx, &task)?, checkpoint.as_ref().ok());
    let mut view = task_view::task_view(cx, &task)?;
    let mut history =
        History { working_copy: &working_copy, now, all: cx.store.checkpoints(&task.id)?, compared: BTreeMap::new() };
    let approval = task.approval.as_ref().map(|it| (it.reviewer.clone(), history.compare(&it.tree)));
    let checks = now.map(|now| latest_checks(cx, now)).transpose()?.unwrap_or_default();
    let checks: Vec<_> = checks.into_iter().map(|check| (check.clone(), history.compare(&check.tree))).collect();
    // The next checkpoint would void it.
    view.approved_by.take_if(|_| approval.as_ref().is_some_and(|(_, then)| !then.is_current));

    let changed = checkpoint.clone().and_then(|it| working_copy.checkout.changes(&it.base, &it.tree));
    let names = |page: &[FileChange]| page.iter().map(|it| (it.path().to_owned(), changes::fate(it))).collect();
    let files: Vec<Vec<_>> = changed.iter().flat_map(|all| all.chunks(FILES)).map(names).collect();
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let reader = Reader::new(cx, &working_copy, &disk);
        let details = DetailReader::new(&reader);
        let timeline = self::timeline(&reader, &details, &history, &task, page_of_timeline)?;
        let changes = changed.clone().and_then(|all| {
            let Paged { items, page, pages, total } = Paged::of(all, page_of_files, FILES, Ok)?;
            let items = changes::listings(indexes, &reader, &checkpoint.clone()?, &items, 0..ROWS_OF_EACH)?;
            Ok(Paged { items, page, pages, total })
        });
        Ok(TaskPage {
            version: fence::version(&task, now),
            is_in_workspace: is_workspace(cx, &working_copy)?,
            merge_failure: view.merge_failed.then(|| board::why_merge_failed(cx, &task)).transpose()?,
            questions: if task.state == TaskState::Abandoned { Vec::new() } else { questions::of_task(cx, &task)? },
            details: details.take(),
            task: view.clone(),
            timeline,
            changes,
            files: files.clone(),
            checks: checks.clone(),
            approval: approval.clone(),
        })
    })
}

/// Returns a page of one file's whole diff, and whether it was read from the task's workspace on this machine.
pub(crate) fn task_diff(cx: &Context, path: &str, page: usize) -> Result<(Paged<Listing>, bool)> {
    let location = location::locate(cx)?;
    let (working_copy, checkpoint) =
        files_as_they_are(cx, &location, &current_task::require_task(cx, &location, None)?)?;
    let mut changed = working_copy.checkout.changes(&checkpoint.base, &checkpoint.tree)?;
    changed.retain(|change| change.path() == path);
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let start = page.saturating_sub(1).saturating_mul(ROWS_OF_ONE);
        let rows = start..start.saturating_add(ROWS_OF_ONE);
        let items = changes::listings(indexes, &Reader::new(cx, &working_copy, &disk), &checkpoint, &changed, rows)?;
        let unchanged =
            || Error::not_found(format!("the task does not change {}", text::one_line(path)), "see its page");
        let listing = items.first().ok_or_else(unchanged)?;
        let total = listing.more_rows + listing.passages.iter().map(|passage| passage.rows.len()).sum::<usize>();
        Ok((Paged { items, page, pages: total.div_ceil(ROWS_OF_ONE).max(1), total }, is_workspace(cx, &working_copy)?))
    })
}

fn is_workspace(cx: &Context, working_copy: &WorkingCopy) -> Result<bool> {
    let Some(task) = working_copy.task.as_ref().filter(|task| task.has_files()) else { return Ok(false) };
    Ok(cx.store.workspace(&cx.machine, &task.id)?.is_some_and(|row| working_copy.checkout.root == Path::new(&row.path)))
}

/// A task's checkpoints, against the files that the page shows.
struct History<'a> {
    working_copy: &'a WorkingCopy,
    now: Option<&'a Checkpoint>,
    all: Vec<Checkpoint>,
    /// Each tree has the paths in which the files now differ from it.
    compared: BTreeMap<String, Vec<String>>,
}

impl History<'_> {
    fn files_of(&self, tree: &str) -> FilesThen {
        FilesThen {
            checkpoint: self.all.iter().find(|it| it.tree == tree).map_or(0, |it| it.number),
            is_current: self.now.is_some_and(|now| now.tree == tree),
            changed_since: Vec::new(),
        }
    }

    /// A review takes a checkpoint just before it is stored.
    fn files_at(&self, time: Time) -> FilesThen {
        self.all.iter().rfind(|it| it.created_at <= time).map(|it| self.files_of(&it.tree)).unwrap_or_default()
    }

    /// Like [`Self::files_of`], with the paths that have changed since.
    fn compare(&mut self, tree: &str) -> FilesThen {
        if let Some(now) = self.now.filter(|now| now.tree != tree)
            && !self.compared.contains_key(tree)
            && self.compared.len() < MOST_COMPARED
        {
            // Git may have collected the older files.
            let changes = self.working_copy.checkout.changes(tree, &now.tree).unwrap_or_default();
            self.compared.insert(tree.to_owned(), changes.iter().map(|change| change.path().to_owned()).collect());
        }
        FilesThen { changed_since: self.compared.get(tree).cloned().unwrap_or_default(), ..self.files_of(tree) }
    }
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

fn timeline(
    reader: &Reader<'_>,
    details: &DetailReader<'_>,
    history: &History<'_>,
    task: &Task,
    page: usize,
) -> Result<Paged<Happening>> {
    enum Entry {
        Event(Event),
        Record(String),
        Check(Check),
    }
    // These events say no more than the record or the check that each comes with.
    let is_told = |event: &Event| {
        use EventKind::*;
        !matches!(event.kind, Recorded | HandedOff | Approved | ChangesRequested | Checked)
    };
    let store = &reader.cx.store;
    let mut all = Vec::from_iter(store.checks(&task.id)?.into_iter().map(|it| (it.created_at, Entry::Check(it))));
    all.extend(store.events_of(&task.id)?.into_iter().filter(is_told).map(|event| (event.at, Entry::Event(event))));
    all.extend(store.task_record_times(&task.id)?.into_iter().map(|(at, id)| (at, Entry::Record(id))));
    all.sort_by_key(|(at, _)| *at);
    all.reverse();
    let mut timeline = Paged::of(all, page, 30, |(at, entry)| match entry {
        Entry::Event(event) => Ok(Happening::Event(event)),
        Entry::Check(check) => Ok(Happening::Check(check.clone(), history.files_of(&check.tree))),
        Entry::Record(id) => {
            let record = lookup::record_named(reader.cx, &id)?.record;
            let shown = Box::new(reader.show(&record)?);
            if record.verdict.is_some() {
                return Ok(Happening::Review(shown, history.files_at(at)));
            }
            details.add(&record)?;
            Ok(Happening::Record(shown, record.handoff))
        }
    })?;
    timeline.items.reverse();
    Ok(timeline)
}
