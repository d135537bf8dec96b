//! The records on a piece of code, and the task that wrote it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use schemars::JsonSchema;
use scholion_model::{Anchor, AnchorSpec, Freshness, Kind, Record, Result, Task, TaskState, Time};
use scholion_pack::ShownRecord;
use scholion_store::Written;
use scholion_vcs::LogEntry;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::records::{paging, place_named, records_in};
use crate::records::anchors::Resolver;
use crate::records::code_now::{is_folder, spans};
use crate::records::moved_here::records_on_folders;
use crate::records::reader::{Located, Reader};
use crate::records::{index, lookup};
use crate::repos::files::Files;
use crate::repos::location;
use crate::repos::message::tasks_in;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{landed, prepare, task_view};

const MOST_ORIGINS: usize = 3;
/// Of more records than this on a whole file or folder, only those up to the page are judged.
const MOST_JUDGED: usize = 100;
const MOST_DECISIONS: usize = 8;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WhyRequest {
    /// A folder, `path`, `path:Symbol` or `path:LINE`.
    pub anchor: String,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WhyPageRequest {
    #[serde(flatten)]
    pub asked: WhyRequest,
    /// Pages count from 1.
    pub page: usize,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WhyReply {
    pub path: String,
    pub symbol: Option<String>,
    /// First come the records on the code itself, then those on what holds it, then its tasks' other decisions.
    pub records: Vec<ShownRecord>,
    pub truncated: bool,
    #[serde(default)]
    pub page: usize,
    /// So many records on the code come after this page.
    #[serde(default)]
    pub more: usize,
    /// The latest first.
    pub origins: Vec<Origin>,
}

/// A commit or a task that wrote some of the code.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Origin {
    /// It is `None` for work that is not committed.
    pub commit: Option<String>,
    pub subject: String,
    pub author: String,
    pub time: Time,
    pub task: Option<TaskView>,
}

pub(crate) fn why(cx: &Context, request: &WhyRequest, page: usize) -> Result<WhyReply> {
    let (limit, page) = paging(request.limit, Some(page))?;
    let skipped = (page - 1).saturating_mul(limit);
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let working_copy = prepare::current(cx, &location)?;
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let view = index::record_view(cx, indexes, &working_copy.repo)?;
        let spec = place_named(&Resolver::new(cx, &working_copy, &disk)?, &view, &request.anchor)?;
        let reader = Reader::new(cx, &working_copy, &disk);
        let mut found = Vec::new();
        let mut numbers = records_in(&reader, &view, &spec.path)?;
        numbers.extend(records_on_folders(&view, &spec.path)?);
        let mut numbers = Vec::from_iter(numbers.into_iter().rev());
        let mut unjudged = 0;
        if spec.symbol.is_none() && spec.line.is_none() && numbers.len() > MOST_JUDGED {
            let (own, mut lessons) =
                (view.anchored(&spec.path, None)?, cx.store.current_lessons_among(&working_copy.repo.id, &numbers)?);
            let is_folder = is_folder(&disk, &spec.path);
            lessons.sort_by_key(|(number, kind)| {
                (is_folder && own.binary_search(number).is_err(), *kind, Reverse(*number))
            });
            // Some may turn out to be on code that has moved away.
            numbers = lessons
                .iter()
                .take(skipped.saturating_add(limit).saturating_add(MOST_JUDGED / 4))
                .map(|(number, _)| *number)
                .collect();
            unjudged = lessons.len() - numbers.len();
        }
        lookup::each_lesson(cx, &working_copy, &numbers, |_, record| {
            let places = reader.locate(&record)?;
            let distances =
                places.iter().map(|located| distance(&disk, &located.spec, &spec)).collect::<Result<Vec<_>>>()?;
            let nearest = distances.into_iter().zip(0..).filter_map(|(distance, at)| Some((distance?, at))).min();
            found.extend(nearest.map(|(distance, at)| (distance, at, places, record)));
            Ok(())
        })?;
        found.sort_by_key(|(distance, .., record)| (*distance, record.kind));
        let show = |(_, main_anchor, places, record): &(u8, usize, Vec<Located>, Record)| {
            Ok(ShownRecord { main_anchor: *main_anchor, ..reader.show_at(record, places)? })
        };
        let mut records = found.iter().skip(skipped).take(limit).map(show).collect::<Result<Vec<_>>>()?;
        records.sort_by_key(|record| record.freshness == Freshness::Gone || record.is_elsewhere());

        let typed_line = AnchorSpec::readings(&request.anchor).iter().find_map(|reading| reading.line);
        let on_it: Vec<&Record> =
            found.iter().filter(|(distance, ..)| *distance == 0).map(|(.., record)| record).collect();
        let origins =
            self::origins(cx, &working_copy, &reader, &spec.path, lines_of(&disk, &spec, typed_line)?, &on_it)?;
        for task in origins.iter().filter_map(|origin| origin.task.as_ref()).filter(|_| page == 1) {
            for decision in cx.store.current_records(Written::InTask(&task.id), Kind::Decision, MOST_DECISIONS)? {
                let shown = reader.show(&decision.record)?;
                records.extend(records.iter().all(|known| known.id != shown.id).then_some(shown));
            }
        }
        let more = found.len().saturating_sub(skipped.saturating_add(limit)) + unjudged;
        Ok(WhyReply { truncated: more > 0, page, more, path: spec.path, symbol: spec.symbol, records, origins })
    })
}

fn origins(
    cx: &Context,
    working_copy: &WorkingCopy,
    reader: &Reader<'_>,
    path: &str,
    lines: Option<[u32; 2]>,
    records: &[&Record],
) -> Result<Vec<Origin>> {
    let Some(head) = &working_copy.status.head else { return Ok(Vec::new()) };
    let (mut commits, mut is_edited) = (Vec::new(), working_copy.dirty_paths().any(|dirty| dirty == path));
    match lines {
        Some(lines) => {
            let ids = working_copy.checkout.blame(path, lines)?;
            is_edited = is_edited && ids.len() <= (lines[1] - lines[0]) as usize;
            let ids: BTreeSet<String> = ids.into_iter().collect();
            commits.extend(working_copy.checkout.entries(&ids.into_iter().collect::<Vec<_>>())?);
        }
        None => commits = working_copy.checkout.log(head, None, MOST_ORIGINS, &[path.to_owned()])?,
    }
    let mut origins = Vec::new();
    if let Some(task) = working_copy.live_task().filter(|_| is_edited) {
        let (subject, author) = (task.title.clone(), task.owner.clone().unwrap_or_default());
        origins.push(Origin {
            commit: None,
            subject,
            author,
            time: task.active_at,
            task: Some(task_view::task_view(cx, task)?),
        });
    }
    for (position, commit) in commits.into_iter().take(MOST_ORIGINS).enumerate() {
        let mut tasks = tasks_landed_by(cx, working_copy, &commit, path)?;
        if tasks.is_empty() && position == 0 {
            tasks.extend(task_that_wrote(cx, reader, records)?);
        }
        let subject = commit.message.lines().next().unwrap_or("");
        let origin = |task| Origin {
            commit: Some(commit.id.clone()),
            subject: subject.to_owned(),
            author: commit.author.clone(),
            time: commit.time,
            task,
        };
        let views = tasks.iter().map(|task| task_view::task_view(cx, task).map(Some)).collect::<Result<Vec<_>>>()?;
        origins.extend(views.into_iter().chain(tasks.is_empty().then_some(None)).map(origin));
    }
    Ok(origins)
}

/// A squash may land several, of which those that changed `path` are meant.
fn tasks_landed_by(cx: &Context, working_copy: &WorkingCopy, commit: &LogEntry, path: &str) -> Result<Vec<Task>> {
    let mut tasks = Vec::new();
    for id in tasks_in(&commit.message) {
        tasks.extend(cx.store.task(id)?);
    }
    if tasks.is_empty() {
        // A rewrite that drops the trailer seldom changes the subject too.
        let subject = commit.message.lines().next().unwrap_or("");
        let is_its =
            |task: &Task| task.landed.as_ref() == Some(&commit.id) || subject.split(" (#").next() == Some(&task.title);
        tasks = cx
            .store
            .tasks()?
            .into_iter()
            .filter(|task| task.repo_id == working_copy.repo.id && task.state == TaskState::Merged && is_its(task))
            .collect();
    }
    let has_changed = |task: &Task| {
        let last = cx.store.last_checkpoint(&task.id).ok().flatten();
        let changes = last.and_then(|last| working_copy.checkout.changes(&last.base, &last.tree).ok());
        changes.is_none_or(|changes| changes.iter().any(|change| change.path() == path))
    };
    if tasks.len() > 1 && tasks.iter().any(has_changed) {
        tasks.retain(has_changed);
    }
    Ok(tasks)
}

/// Where history was rewritten past all recognition: the merged task that left the code just as it is.
fn task_that_wrote(cx: &Context, reader: &Reader<'_>, records: &[&Record]) -> Result<Option<Task>> {
    for record in records.iter().filter(|record| record.kind == Kind::Decision) {
        let task = record.task_id.as_ref().map(|id| cx.store.task(id)).transpose()?.flatten();
        if let Some(task) = task.filter(|task| task.state == TaskState::Merged)
            && reader.show(record)?.freshness <= Freshness::Moved
        {
            return Ok(Some(task));
        }
    }
    Ok(None)
}

/// Returns 0 for an anchor on the code asked about or inside it, 1 for one on its type or in that folder, and 2 for one
/// on its file.
fn distance(disk: &Files<'_>, anchor: &AnchorSpec, asked: &AnchorSpec) -> Result<Option<u8>> {
    if anchor.path != asked.path {
        let is_on_its_folder = Path::new(&asked.path).starts_with(&anchor.path);
        return Ok(Path::new(&anchor.path).starts_with(&asked.path).then_some(1).or(is_on_its_folder.then_some(3)));
    }
    let [own_spans, asked_spans] = [spans(disk, anchor)?, spans(disk, asked)?];
    let is_within = |inner: &[[u32; 2]], outer: &[[u32; 2]]| {
        inner.iter().any(|[first, last]| outer.iter().any(|[from, to]| from <= first && last <= to))
    };
    Ok(match (&anchor.symbol, &asked.symbol) {
        (_, None) if asked.line.is_none() => Some(0),
        (None, None) if anchor.line.is_some() => Some(if anchor.line == asked.line { 0 } else { 2 }),
        (None, _) if anchor.line.is_none() => Some(2),
        // These are two overloads.
        (own, other)
            if own == other && anchor.line.zip(asked.line).is_some_and(|(a, b)| a != b) && !own_spans.is_empty() =>
        {
            None
        }
        (Some(own), Some(asked)) if Anchor::holds(asked, own) => Some(0),
        (Some(own), Some(asked)) if Anchor::holds(own, asked) => Some(1),
        // One piece of code may have two names, or a line and a name.
        _ if is_within(&own_spans, &asked_spans) => Some(0),
        _ => is_within(&asked_spans, &own_spans).then_some(1),
    })
}

/// It is `None` for a whole file.
fn lines_of(disk: &Files<'_>, spec: &AnchorSpec, typed_line: Option<u32>) -> Result<Option<[u32; 2]>> {
    if let Some(line) = typed_line.filter(|_| spec.symbol.is_some() || spec.line.is_some()) {
        return Ok(Some([line, line]));
    }
    Ok(spans(disk, spec)?.first().copied())
}
