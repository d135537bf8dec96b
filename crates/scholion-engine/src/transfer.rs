//! `export` and `import`: everything people wrote, as JSON Lines.
//!
//! Local paths, ledgers, receipts and the index stay behind. Code is in git, and travels with the repo.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use scholion_model::routing::waits_on_itself;
use scholion_model::{
    Check, Checkpoint, Code, Convention, Dispute, Error, Event, Profile, Record, Repo, Result, Task, is_hex, is_id,
    limits, text,
};
use serde::{Deserialize, Serialize};

use crate::Engine;
use crate::memory::json_lines;

const FORMAT: u32 = 1;
const PAGE: usize = 1000;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line {
    Export { format: u32 },
    Repo(Repo),
    Task(Task),
    Checkpoint(Checkpoint),
    Check(Check),
    Event(Event),
    Snippet { hash: String, text: String },
    Record(Record),
    Dispute(Dispute),
    Convention(Convention),
    Agent(Profile),
}

#[derive(Debug)]
pub struct ImportRequest<'a> {
    pub input: &'a [u8],
}

#[derive(Debug, Serialize)]
pub struct ImportReply {
    /// How many lines of each type were new.
    pub added: BTreeMap<&'static str, usize>,
    /// How many were in the store already.
    pub skipped: usize,
}

impl Engine {
    /// Writes every repo, or the one named with `--repo`. Each line comes after those it refers to.
    pub fn export(&self, out: &mut dyn Write) -> Result<()> {
        let mut emit = |line: Line| {
            let written =
                serde_json::to_writer(&mut *out, &line).map_err(std::io::Error::from).and_then(|()| writeln!(out));
            written.map_err(|error| {
                Error::new(Code::Failed, format!("cannot write the export: {error}"), "check where it goes")
            })
        };
        self.store.read(|| {
            let repos = self
                .caller
                .repo
                .as_ref()
                .map_or_else(|| self.store.repos(), |name| Ok(vec![self.repo_named(name)?]))?;
            let mut tasks = self.store.tasks()?;
            tasks.retain(|task| repos.iter().any(|repo| repo.id == task.repo_id));
            let task_ids: BTreeSet<String> = tasks.iter().map(|task| task.id.clone()).collect();
            emit(Line::Export { format: FORMAT })?;
            repos.iter().cloned().map(Line::Repo).try_for_each(&mut emit)?;
            self.store.profiles()?.into_iter().map(Line::Agent).try_for_each(&mut emit)?;
            for task in tasks {
                let (checkpoints, checks) = (self.store.checkpoints(&task.id)?, self.store.checks(&task.id)?);
                emit(Line::Task(task))?;
                checkpoints
                    .into_iter()
                    .map(Line::Checkpoint)
                    .chain(checks.into_iter().map(Line::Check))
                    .try_for_each(&mut emit)?;
            }
            let events = self.store.events()?.into_iter().filter(|event| task_ids.contains(&event.task_id));
            events.map(Line::Event).try_for_each(&mut emit)?;
            let mut snippets = BTreeSet::new();
            for repo in &repos {
                self.store.conventions(&repo.id)?.into_iter().map(Line::Convention).try_for_each(&mut emit)?;
                for from in (0..self.store.record_count(&repo.id)?).step_by(PAGE) {
                    for numbered in self.store.records_from(&repo.id, from, PAGE)? {
                        self.export_record(numbered.record, &mut snippets, &mut emit)?;
                    }
                }
            }
            Ok(())
        })
    }

    fn export_record(
        &self,
        record: Record,
        written: &mut BTreeSet<String>,
        emit: &mut dyn FnMut(Line) -> Result<()>,
    ) -> Result<()> {
        let forms = record.anchors.iter().flat_map(|anchor| [&anchor.written, &anchor.base]).flatten();
        for hash in forms.filter_map(|form| form.snippet.clone()).filter(|hash| written.insert(hash.clone())) {
            self.store
                .snippet(&hash)?
                .into_iter()
                .try_for_each(|text| emit(Line::Snippet { hash: hash.clone(), text }))?;
        }
        let disputes = self.store.disputes_of(&record.id)?;
        emit(Line::Record(record))?;
        disputes.into_iter().map(Line::Dispute).try_for_each(emit)
    }

    /// Adds what the store does not have, all or nothing. What it has is left as it is.
    pub fn import(&self, request: &ImportRequest<'_>) -> Result<ImportReply> {
        self.require_writable("")?;
        let mut lines: Vec<(usize, Line)> = Vec::new();
        json_lines::read(request.input, |number, value| {
            let hint = "import reads what `av export` wrote; for new records use `av record --input FILE`";
            lines.push((
                number,
                serde_json::from_value(value).map_err(|error| Error::bad_input(error.to_string(), hint))?,
            ));
            Ok(())
        })?;
        // An edited file may have a line before the one it refers to.
        lines.sort_by_key(|(_, line)| line.stage());
        self.store.write(|| {
            let mut reply = ImportReply { added: BTreeMap::new(), skipped: 0 };
            for (number, line) in lines {
                match self.import_line(line).map_err(|error| error.at(format!("line {number}")))? {
                    ("export", _) => {}
                    (name, true) => *reply.added.entry(name).or_default() += 1,
                    (_, false) => reply.skipped += 1,
                }
            }
            Ok(reply)
        })
    }

    /// The line's type, and whether it was new.
    fn import_line(&self, line: Line) -> Result<(&'static str, bool)> {
        self.check_line(&line)?;
        Ok(match line {
            Line::Export { .. } => ("export", false),
            Line::Repo(repo) if self.store.repo(&repo.id)?.is_some() => ("repo", false),
            Line::Repo(mut repo) => {
                if repo.removed_at.is_none() {
                    let name = self.free_repo_name(&repo.id, &repo.name)?;
                    if name != repo.name {
                        self.warn(format!(
                            "repo {} came in as {name}; to use it in a clone: av init --join {name}",
                            repo.name
                        ));
                    }
                    repo.name = name;
                }
                ("repo", self.store.save_repo(&repo).map(|()| true)?)
            }
            Line::Task(task) if self.store.task(&task.id)?.is_some() => ("task", false),
            Line::Task(task) => {
                let slug = self.free_slug(&task.repo_id, &task.slug, |_| true)?;
                ("task", self.store.save_task(&Task { slug, ..task }).map(|()| true)?)
            }
            Line::Checkpoint(checkpoint) => ("checkpoint", self.store.add_checkpoint(&checkpoint)?),
            Line::Check(check) => ("check", self.store.add_check(&check)?),
            Line::Agent(profile) if self.store.profiles()?.iter().any(|known| known.name == profile.name) => {
                ("agent", false)
            }
            Line::Agent(profile) => ("agent", self.store.save_profile(&profile).map(|()| true)?),
            Line::Event(event) => ("event", self.store.add_event(&event)?),
            Line::Snippet { hash, text } => ("snippet", self.store.add_snippet(&hash, &text)?),
            Line::Record(record) => ("record", self.store.add_record(&record)?),
            Line::Dispute(dispute) => ("dispute", self.store.add_dispute(&dispute)?),
            Line::Convention(convention) => ("convention", self.store.add_convention(&convention)?),
        })
    }

    /// Checks a record from a file, as an import would.
    pub(crate) fn check_foreign(&self, record: &Record) -> Result<()> {
        self.check_line(&Line::Record(record.clone()))
    }

    /// Ids, slugs and commits become paths and arguments of git, so a file cannot be trusted with them.
    fn check_line(&self, line: &Line) -> Result<()> {
        let require = |holds: bool, fault: &str| match holds {
            true => Ok(()),
            false => Err(Error::bad_input(fault, "import the whole file as `av export` wrote it")),
        };
        let id = |id: &str| require(is_id(id), "an id is not 32 hex digits");
        let commit = |commit: &String| require(is_hex(commit), "a commit id is not hex");
        let repo = |id: &str| require(self.store.repo(id)?.is_some(), "its repo is in neither the file nor the store");
        let task =
            |id: &String| require(self.store.task(id)?.is_some(), "its task is in neither the file nor the store");
        let summary =
            |text: &str| require(text.chars().count() <= limits::SUMMARY_CHARS, "a summary is over 200 characters");
        match line {
            Line::Export { format } => require(*format <= FORMAT, "it was written by a newer scholion"),
            Line::Repo(new) => id(&new.id).and(text::check_name("a repo's name", &new.name)),
            Line::Task(new) => {
                id(&new.id).and(repo(&new.repo_id)).and(limits::check_text("the goal", &new.goal))?;
                require(
                    !new.slug.is_empty() && new.slug.chars().all(|c| c == '-' || c.is_alphanumeric()),
                    "a slug is not a slug",
                )?;
                new.owner.iter().try_for_each(|owner| text::check_name("an agent's name", owner))?;
                require(
                    new.after.is_empty() || !waits_on_itself(new, &self.store.unfinished_tasks()?),
                    "it waits on itself, in a cycle",
                )?;
                let approved =
                    new.approval.iter().flat_map(|approval| [&approval.base, &approval.commit, &approval.tree]);
                let in_conflict = new.conflicts.iter().flat_map(|conflicts| [&conflicts.from, &conflicts.to]);
                let exported = new.exported.iter().map(|exported| &exported.checkpoint);
                new.base
                    .iter()
                    .chain(&new.landed)
                    .chain(approved)
                    .chain(in_conflict)
                    .chain(exported)
                    .try_for_each(commit)
            }
            Line::Checkpoint(new) => {
                task(&new.task_id).and([&new.commit, &new.tree, &new.head, &new.base].into_iter().try_for_each(commit))
            }
            Line::Check(new) => id(&new.id).and(task(&new.task_id)),
            Line::Agent(new) => text::check_name("an agent's name", &new.name),
            Line::Event(new) => id(&new.id).and(task(&new.task_id)),
            Line::Snippet { hash, .. } => id(hash),
            Line::Record(new) => {
                id(&new.id)
                    .and(repo(&new.repo_id))
                    .and(summary(&new.summary))
                    .and(limits::check_text("the body", &new.body))?;
                limits::check_anchors(new.anchors.len())?;
                new.task_id.iter().try_for_each(task)?;
                new.supersedes.iter().try_for_each(|old| id(old))?;
                new.base.iter().chain(&new.head).try_for_each(commit)
            }
            Line::Dispute(new) => {
                id(&new.id).and(id(&new.record_id)).and(limits::check_text("the reason", &new.reason))?;
                require(
                    !self.store.records_with_prefix(&new.record_id)?.is_empty(),
                    "its record is in neither the file nor the store",
                )
            }
            Line::Convention(new) => {
                id(&new.id).and(repo(&new.repo_id)).and(limits::check_text("the summary", &new.summary))
            }
        }
    }
}

impl Line {
    fn stage(&self) -> u8 {
        match self {
            Self::Export { .. } | Self::Repo(_) => 0,
            Self::Task(_) => 1,
            Self::Dispute(_) => 3,
            _ => 2,
        }
    }
}
