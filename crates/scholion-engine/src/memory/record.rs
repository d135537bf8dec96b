//! From what an agent says to records that are ready to store.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use scholion_model::{
    Anchor, AnchorSpec, Code, Error, Kind, Record, Repo, Result, Step, Task, Time, is_hex, limits, record, text,
};
use scholion_pack::ShownRecord;
use scholion_store::Numbered;
use serde::{Deserialize, Serialize};

use super::Reader;
use super::anchors::{Resolver, Snippets};
use crate::changes::changed_files;
use crate::files::Files;
use crate::site::Site;
use crate::{Engine, TaskView, new_id};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NewRecord {
    pub kind: String,
    pub summary: String,
    pub body: String,
    pub anchors: Vec<String>,
    pub supersedes: Option<String>,
    pub observed_at: Option<Time>,
    /// What the failure printed.
    pub error: Option<String>,
    /// Store the changes in the caller's files with this dead end.
    pub keep_diff: bool,
    /// The line of the input that it came from.
    #[serde(skip)]
    pub line: Option<usize>,
}

impl NewRecord {
    /// Refuses what is wrong with it whatever the store and the files hold.
    pub(super) fn checked_kind(&self) -> Result<Kind> {
        if self.kind.trim().is_empty() {
            return Err(Error::bad_input("the record has no kind", "give one: decision, attempt (a dead end) or note"));
        }
        let kind = Kind::parse(&self.kind)?;
        limits::check_anchors(self.anchors.len())?;
        limits::check_text("the summary", &self.summary).and(limits::check_text("the body", &self.body)).map(|()| kind)
    }
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RecordRequest {
    /// Stored all or nothing.
    pub records: Vec<NewRecord>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RecordReply {
    pub records: Vec<ShownRecord>,
    /// Where they went: to this task, or else to the repo.
    pub task: Option<TaskView>,
    pub repo: String,
    pub branch: Option<String>,
    /// They wait in the workspace, because of a sandbox or an outage.
    pub spooled: bool,
}

impl Engine {
    pub fn record(&self, request: &RecordRequest) -> Result<RecordReply> {
        let place = self.place()?;
        let task = self.current_task(&place)?;
        task.iter().try_for_each(|task| self.check_owner(task, Step::Write)).map_err(keep_text_hint)?;
        let site = self.site(&place, task.clone())?;
        let index = self.outline_cache(&site.repo);
        let disk = Files::on_disk(&site.checkout, index.as_ref());
        let (records, snippets) = self.prepare_records(&site, &disk, &request.records)?;
        let (task, records) = if self.is_read_only {
            self.spool(&site, &records, &snippets, None).map(|()| (task, records))?
        } else {
            self.write_records(task.as_ref(), &records, &snippets)?
        };
        self.autosave(&site, "record")?;
        if records.len() > 1 && !self.is_read_only {
            // Indexed now, so that the next pack does not wait for it. If this fails, that pack tries again.
            drop(disk);
            drop(index);
            let _ = self.with_indexes(&site.repo, |indexes| self.record_view(indexes, &site.repo).map(drop));
            self.embed_ahead(&site.repo);
        }
        Ok(RecordReply {
            records: self
                .store
                .read(|| records.iter().map(|record| Reader::show_new(self, record, task.as_ref())).collect())?,
            task: task.map(|task| self.task_view(&task)).transpose()?,
            repo: site.repo.name.clone(),
            branch: site.status.branch.clone().filter(|_| site.task.is_none()),
            spooled: self.is_read_only,
        })
    }

    /// Checks and anchors new records without storing anything.
    pub(crate) fn prepare_records(
        &self,
        site: &Site,
        disk: &Files<'_>,
        new: &[NewRecord],
    ) -> Result<(Vec<Record>, Snippets)> {
        let mut resolver = Resolver::new(self, site, disk)?;
        let mut specs: BTreeMap<&str, AnchorSpec> = BTreeMap::new();
        let mut records = Vec::with_capacity(new.len());
        for new in new {
            let mut prepare = || -> Result<Record> {
                let record = self.check_record(site, new)?;
                for typed in &new.anchors {
                    if !specs.contains_key(typed.as_str()) {
                        specs.insert(typed, resolver.resolve(typed)?);
                    }
                }
                Ok(record)
            };
            records.push(
                prepare().map_err(|error| {
                    new.line.into_iter().fold(error, |error, line| error.at(format!("line {line}")))
                })?,
            );
        }
        resolver.preload(specs.values())?;
        let anchors = specs
            .iter()
            .map(|(typed, spec)| Ok((*typed, resolver.anchor(spec)?)))
            .collect::<Result<BTreeMap<_, _>>>()?;
        for (record, new) in records.iter_mut().zip(new) {
            for anchor in new.anchors.iter().filter_map(|typed| anchors.get(typed.as_str())) {
                if !record.anchors.contains(anchor) {
                    record.anchors.push(anchor.clone());
                }
            }
        }
        let mut snippets = resolver.snippets;
        for (record, _) in records.iter_mut().zip(new).filter(|(_, new)| new.keep_diff) {
            snippets.extend(self.keep_diff(site, disk, record)?);
        }
        Ok((records, snippets))
    }

    /// The record is stored even if its diff cannot be. One with no anchor gets the changed symbols.
    fn keep_diff(&self, site: &Site, disk: &Files<'_>, record: &mut Record) -> Result<Snippets> {
        let (changed, mut snippets) = (changed_files(site, disk)?, Snippets::new());
        match self.diff_to_keep(&changed, &record.anchors) {
            _ if record.kind != Kind::Attempt => {
                self.warn("no diff was kept: only a dead end keeps one (--kind attempt)")
            }
            Some(diff) => record.diff = diff,
            None if changed.is_empty() => {
                let elsewhere =
                    if site.task.is_some() { ", and pass --no-task for edits outside the task" } else { "" };
                self.warn(format!(
                    "no diff was kept, since nothing is changed in {}; record a dead end before undoing it{elsewhere}",
                    site.checkout.root.display()
                ));
            }
            None => self.warn(
                "no diff was kept, since it is not text or is over 256 KiB; anchor the record on the part that failed",
            ),
        }
        if record.anchors.is_empty() && !record.diff.is_empty() {
            (record.anchors, snippets) = self.anchor_changes(site)?;
        }
        Ok(snippets)
    }

    pub(crate) fn check_record(&self, site: &Site, new: &NewRecord) -> Result<Record> {
        let kind = new.checked_kind()?;
        let fitted =
            record::fit("summary", &self.redacted(&new.summary), &self.redacted(&new.body), limits::SUMMARY_CHARS)?;
        limits::check_text("the body", &fitted.body)?;
        if fitted.was_cut {
            self.warn("the summary was cut to 200 characters; all of it is in the body");
        }
        let mut record = self.draft_record(site, kind, fitted.summary, fitted.body, new.observed_at)?;
        if let Some(error) = new.error.as_deref().map(str::trim).filter(|error| !error.is_empty()) {
            // The end of an output is where the error is.
            let clean = text::printable(&self.redacted(error));

            let kept = &clean[clean.ceil_char_boundary(clean.len().saturating_sub(limits::TEXT_BYTES))..];
            if kept.len() < clean.len() {
                self.warn("only the last 64 KiB of the error were kept");
            } else if scholion_code::failure_key(kept).is_none() {
                self.warn("the error is too short to be known again; give the whole line");
            }
            record.error = Some(kept.to_owned());
        }
        if self.outage.is_some() {
            // It is looked up when the record is stored.
            record.supersedes.clone_from(&new.supersedes);
        } else if let Some(name) = &new.supersedes {
            let old = self.record_named(name)?.record;
            if old.repo_id != site.repo.id {
                return Err(Error::not_found(
                    format!("{name} is a record of another repo"),
                    "supersede it from that repo",
                ));
            }
            record.supersedes = Some(old.id);
        }
        Ok(record)
    }

    /// A record with no anchors, stamped with where it was written.
    pub(crate) fn draft_record(
        &self,
        site: &Site,
        kind: Kind,
        summary: String,
        body: String,
        observed_at: Option<Time>,
    ) -> Result<Record> {
        let mut record = self.blank_record(&site.repo, site.task.as_ref(), kind, summary, body);
        record.observed_at = observed_at.unwrap_or(record.created_at);
        // Clocks differ a little between machines.
        if record.observed_at > record.created_at.plus_secs(300) {
            return Err(Error::bad_input(
                format!("{} is in the future", record.observed_at),
                "give the time with its offset, such as +02:00",
            ));
        }
        record.head.clone_from(&site.status.head);
        if site.task.is_none() {
            record.branch.clone_from(&site.status.branch);
            let base = site.base()?.map(str::to_owned);
            let is_own_work = record.branch.is_some() || base != record.head || !site.status.changed.is_empty();
            record.base = base.filter(|_| !site.is_on_trunk() && is_own_work);
        }
        Ok(record)
    }

    pub(crate) fn blank_record(
        &self,
        repo: &Repo,
        task: Option<&Task>,
        kind: Kind,
        summary: String,
        body: String,
    ) -> Record {
        let now = self.store.now();
        Record {
            id: new_id(),
            repo_id: repo.id.clone(),
            task_id: task.map(|task| task.id.clone()),
            branch: None,
            base: None,
            head: None,
            kind,
            summary,
            body,
            anchors: Vec::new(),
            author: self.agent().to_owned(),
            session: self.caller.writer.session.clone(),
            created_at: now,
            observed_at: now,
            supersedes: None,
            handoff: None,
            verdict: None,
            error: None,
            diff: Vec::new(),
            source: None,
            authenticated: self.role.is_some(),
        }
    }

    /// Anchors on the first symbols that the site's work has changed.
    pub(crate) fn anchor_changes(&self, site: &Site) -> Result<(Vec<Anchor>, Snippets)> {
        const MOST: usize = 8;
        let disk = Files::on_disk(&site.checkout, None);
        let mut resolver = Resolver::new(self, site, &disk)?;
        let changed = changed_files(site, &disk)?;
        let symbols = changed
            .iter()
            .flat_map(|file| file.parts.iter().filter_map(|part| Some((&file.path, part.symbol.clone()?))));
        let anchor = |(path, symbol): (&String, String)| {
            resolver.anchor(&AnchorSpec { path: path.clone(), symbol: Some(symbol), line: None })
        };
        let anchors = symbols.take(MOST).map(anchor).collect::<Result<_>>()?;
        Ok((anchors, resolver.snippets))
    }

    /// By its id or a unique start of it, with or without `rec:`.
    pub(crate) fn record_named(&self, name: &str) -> Result<Numbered> {
        let prefix = name.trim().trim_start_matches("rec:").to_ascii_lowercase();
        if prefix.len() < 4 || !is_hex(&prefix) {
            let message = format!("`{}` is not a record's id", text::cut_at_word(&text::one_line(name), 60));
            return Err(Error::bad_input(message, "ids look like rec:3e5e25f5; find one with `av search`"));
        }
        let mut found = self.store.records_with_prefix(&prefix)?;
        if found.len() > 1 {
            let labels =
                found.iter().map(|found| self.store.record_label(&found.record.id)).collect::<Result<Vec<_>>>()?;
            return Err(Error::new(
                Code::Ambiguous,
                format!("rec:{prefix} could be {}", labels.join(", ")),
                "use one of those",
            ));
        }
        found
            .pop()
            .ok_or_else(|| Error::not_found(format!("there is no record rec:{prefix}"), "find it with `av search`"))
    }
}

/// Agents rarely retry, so a refused write says how to keep its text.
pub(crate) fn keep_text_hint(error: Error) -> Error {
    match error.code {
        Code::ClaimLost | Code::WrongState => {
            Error { hint: format!("to keep this text, run it again with --no-task; {}", error.hint), ..error }
        }
        _ => error,
    }
}
