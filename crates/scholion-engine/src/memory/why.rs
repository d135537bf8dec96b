//! The records on a piece of code, and the task that wrote it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use scholion_model::{Anchor, AnchorSpec, Freshness, Kind, Record, Result, Task, TaskState, Time};
use scholion_pack::ShownRecord;
use scholion_store::Written;
use scholion_vcs::LogEntry;
use serde::{Deserialize, Serialize};

use super::{Effort, Located, Reader, Resolver};
use crate::files::Files;
use crate::landing::message::tasks_in;
use crate::site::Site;
use crate::{Engine, TaskView};

const DEFAULT_LIMIT: usize = 20;
const MOST_ORIGINS: usize = 3;
const MOST_DECISIONS: usize = 8;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WhyRequest {
    /// `path`, `path:Symbol` or `path:LINE`.
    pub anchor: String,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct WhyReply {
    pub path: String,
    pub symbol: Option<String>,
    /// Those on the code itself, then those on what holds it, then the other decisions of the tasks behind it.
    pub records: Vec<ShownRecord>,
    pub truncated: bool,
    /// The latest first.
    pub origins: Vec<Origin>,
}

/// A commit or a task that wrote some of the code.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Origin {
    /// `None` for work that is not committed.
    pub commit: Option<String>,
    pub subject: String,
    pub author: String,
    pub time: Time,
    pub task: Option<TaskView>,
}

impl Engine {
    pub fn why(&self, request: &WhyRequest) -> Result<WhyReply> {
        let (site, limit) = (self.noticed_site()?, request.limit.unwrap_or(DEFAULT_LIMIT));
        self.with_indexes(&site.repo, |indexes| {
            let disk = Files::on_disk(&site.checkout, Some(&indexes.code));
            let spec = Resolver::new(self, &site, &disk)?.resolve(&request.anchor)?;
            let reader = Reader::new(self, &site, &disk);
            let mut found = Vec::new();
            let view = self.record_view(indexes, &site.repo)?;
            for number in reader.records_on_file(&view, &spec.path, Effort::Thorough)?.into_iter().rev() {
                let Some(record) = self.lesson_at(&site.repo, number)? else { continue };
                let places = reader.locate(&record)?;
                let nearest =
                    places.iter().zip(0..).filter_map(|(place, at)| Some((distance(&place.spec, &spec)?, at))).min();
                found.extend(nearest.map(|(distance, at)| (distance, at, places, record)));
            }
            found.sort_by_key(|(distance, .., record)| (*distance, record.kind));
            let show = |(_, main_anchor, places, record): &(u8, usize, Vec<Located>, Record)| {
                Ok(ShownRecord { main_anchor: *main_anchor, ..reader.show_at(record, places)? })
            };
            let mut records = found.iter().take(limit).map(show).collect::<Result<Vec<_>>>()?;
            records.sort_by_key(|record| record.freshness == Freshness::Gone);

            let typed_line = AnchorSpec::readings(&request.anchor).iter().find_map(|reading| reading.line);
            let on_it: Vec<&Record> =
                found.iter().filter(|(distance, ..)| *distance == 0).map(|(.., record)| record).collect();
            let origins = self.origins(&site, &reader, &spec.path, lines_of(&disk, &spec, typed_line)?, &on_it)?;
            for task in origins.iter().filter_map(|origin| origin.task.as_ref()) {
                for decision in self.store.current_records(Written::InTask(&task.id), Kind::Decision, MOST_DECISIONS)? {
                    let shown = reader.show(&decision.record)?;
                    records.extend(records.iter().all(|known| known.id != shown.id).then_some(shown));
                }
            }
            Ok(WhyReply { truncated: found.len() > limit, path: spec.path, symbol: spec.symbol, records, origins })
        })
    }

    fn origins(
        &self,
        site: &Site,
        reader: &Reader<'_>,
        path: &str,
        lines: Option<[u32; 2]>,
        records: &[&Record],
    ) -> Result<Vec<Origin>> {
        let Some(head) = &site.status.head else { return Ok(Vec::new()) };
        let (mut commits, mut is_edited) = (Vec::new(), site.dirty_paths().any(|dirty| dirty == path));
        match lines {
            Some(lines) => {
                let ids = site.checkout.blame(path, lines)?;
                is_edited = is_edited && ids.len() <= (lines[1] - lines[0]) as usize;
                let ids: BTreeSet<String> = ids.into_iter().collect();
                commits.extend(site.checkout.entries(&ids.into_iter().collect::<Vec<_>>())?);
            }
            None => commits = site.checkout.log(head, None, MOST_ORIGINS, &[path.to_owned()])?,
        }
        let mut origins = Vec::new();
        if let Some(task) = site.live_task().filter(|_| is_edited) {
            let (subject, author) = (task.title.clone(), task.owner.clone().unwrap_or_default());
            origins.push(Origin {
                commit: None,
                subject,
                author,
                time: task.active_at,
                task: Some(self.task_view(task)?),
            });
        }
        for (place, commit) in commits.into_iter().take(MOST_ORIGINS).enumerate() {
            let mut tasks = self.tasks_landed_by(site, &commit, path)?;
            if tasks.is_empty() && place == 0 {
                tasks.extend(self.task_that_wrote(reader, records)?);
            }
            let subject = commit.message.lines().next().unwrap_or("");
            let origin = |task| Origin {
                commit: Some(commit.id.clone()),
                subject: subject.to_owned(),
                author: commit.author.clone(),
                time: commit.time,
                task,
            };
            let views = tasks.iter().map(|task| self.task_view(task).map(Some)).collect::<Result<Vec<_>>>()?;
            origins.extend(views.into_iter().chain(tasks.is_empty().then_some(None)).map(origin));
        }
        Ok(origins)
    }

    /// A squash may land several, of which those that changed `path` are meant.
    fn tasks_landed_by(&self, site: &Site, commit: &LogEntry, path: &str) -> Result<Vec<Task>> {
        let mut tasks = Vec::new();
        for id in tasks_in(&commit.message) {
            tasks.extend(self.store.task(id)?);
        }
        if tasks.is_empty() {
            // A rewrite that drops the trailer seldom changes the subject too.
            let subject = commit.message.lines().next().unwrap_or("");
            let is_its = |task: &Task| {
                task.landed.as_ref() == Some(&commit.id) || subject.split(" (#").next() == Some(&task.title)
            };
            tasks = self
                .store
                .tasks()?
                .into_iter()
                .filter(|task| task.repo_id == site.repo.id && task.state == TaskState::Merged && is_its(task))
                .collect();
        }
        let has_changed = |task: &Task| {
            let last = self.store.last_checkpoint(&task.id).ok().flatten();
            let changes = last.and_then(|last| site.checkout.changes(&last.base, &last.tree).ok());
            changes.is_none_or(|changes| changes.iter().any(|change| change.path() == path))
        };
        if tasks.len() > 1 && tasks.iter().any(has_changed) {
            tasks.retain(has_changed);
        }
        Ok(tasks)
    }

    /// Where history was rewritten past all recognition: the merged task that left the code just as it is.
    fn task_that_wrote(&self, reader: &Reader<'_>, records: &[&Record]) -> Result<Option<Task>> {
        for record in records.iter().filter(|record| record.kind == Kind::Decision) {
            let task = record.task_id.as_ref().map(|id| self.store.task(id)).transpose()?.flatten();
            if let Some(task) = task.filter(|task| task.state == TaskState::Merged)
                && reader.show(record)?.freshness <= Freshness::Moved
            {
                return Ok(Some(task));
            }
        }
        Ok(None)
    }
}

/// 0 for an anchor on the code asked about or inside it, 1 for one on its type, 2 for one on its file.
fn distance(anchor: &AnchorSpec, asked: &AnchorSpec) -> Option<u8> {
    match (&anchor.symbol, &asked.symbol) {
        _ if anchor.path != asked.path => None,
        (_, None) if asked.line.is_none() => Some(0),
        (None, None) if anchor.line.is_some() => Some(if anchor.line == asked.line { 0 } else { 2 }),
        (None, _) => anchor.line.is_none().then_some(2),
        (Some(own), Some(asked)) if Anchor::holds(asked, own) => Some(0),
        (Some(own), Some(asked)) => Anchor::holds(own, asked).then_some(1),
        (Some(_), None) => None,
    }
}

/// `None` for a whole file.
fn lines_of(disk: &Files<'_>, spec: &AnchorSpec, typed_line: Option<u32>) -> Result<Option<[u32; 2]>> {
    if let Some(line) = typed_line.filter(|_| spec.symbol.is_some() || spec.line.is_some()) {
        return Ok(Some([line, line]));
    }
    let file = disk.get(&spec.path)?;
    let outline = disk.parsed(&spec.path, &file).map(|(_, outline)| outline);
    Ok(outline
        .zip(spec.symbol.as_ref())
        .and_then(|(outline, name)| outline.named(name).next())
        .map(|symbol| [symbol.line, symbol.end]))
}
