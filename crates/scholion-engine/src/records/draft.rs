//! From what an agent says to records that are ready to store.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use scholion_model::{Anchor, AnchorSpec, Error, Kind, Record, Repo, Result, Task, Time, limits, record, text};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::context::names::new_id;
use crate::records::anchors::{Resolver, Snippets};
use crate::records::dead_ends::MOST_AUTOMATIC_ANCHORS;
use crate::records::{kept_diff, lookup};
use crate::repos::changes::changed_files;
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;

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
    pub(crate) fn checked_kind(&self) -> Result<Kind> {
        if self.kind.trim().is_empty() {
            return Err(Error::bad_input("the record has no kind", "give one: decision, attempt (a dead end) or note"));
        }
        let kind = Kind::parse(&self.kind)?;
        limits::check_anchors(self.anchors.len())?;
        limits::check_text("the summary", &self.summary).and(limits::check_text("the body", &self.body)).map(|()| kind)
    }
}

/// Checks and anchors new records without storing anything.
pub(crate) fn prepare_records(
    cx: &Context,
    working_copy: &WorkingCopy,
    disk: &Files<'_>,
    new: &[NewRecord],
) -> Result<(Vec<Record>, Snippets)> {
    let mut resolver = Resolver::new(cx, working_copy, disk)?;
    let mut specs: BTreeMap<&str, AnchorSpec> = BTreeMap::new();
    let mut records = Vec::with_capacity(new.len());
    for new in new {
        let mut prepare = || -> Result<Record> {
            let record = check_record(cx, working_copy, new)?;
            for typed in &new.anchors {
                if !specs.contains_key(typed.as_str()) {
                    specs.insert(typed, resolver.resolve(typed)?);
                }
            }
            Ok(record)
        };
        records.push(
            prepare()
                .map_err(|error| new.line.into_iter().fold(error, |error, line| error.at(format!("line {line}"))))?,
        );
    }
    resolver.preload(specs.values())?;
    let anchors =
        specs.iter().map(|(typed, spec)| Ok((*typed, resolver.anchor(spec)?))).collect::<Result<BTreeMap<_, _>>>()?;
    for (record, new) in records.iter_mut().zip(new) {
        for anchor in new.anchors.iter().filter_map(|typed| anchors.get(typed.as_str())) {
            if !record.anchors.contains(anchor) {
                record.anchors.push(anchor.clone());
            }
        }
    }
    let mut snippets = resolver.snippets;
    for (record, _) in records.iter_mut().zip(new).filter(|(_, new)| new.keep_diff) {
        snippets.extend(keep_diff(cx, working_copy, disk, record)?);
    }
    Ok((records, snippets))
}

/// The record is stored even if its diff cannot be. One with no anchor gets the changed symbols.
fn keep_diff(cx: &Context, working_copy: &WorkingCopy, disk: &Files<'_>, record: &mut Record) -> Result<Snippets> {
    if record.kind != Kind::Attempt {
        cx.warn("no diff was kept: only a dead end keeps one (--kind attempt)");
        return Ok(Snippets::new());
    }
    record.diff = kept_diff::failed_change(cx, working_copy, disk, record)?;
    let mut snippets = Snippets::new();
    if record.anchors.is_empty() {
        let symbols = record.diff.iter().filter_map(|part| Some((&part.path, part.symbol.as_ref()?)));
        (record.anchors, snippets) = anchor_first(cx, working_copy, disk, symbols)?;
    }
    Ok(snippets)
}

pub(crate) fn check_record(cx: &Context, working_copy: &WorkingCopy, new: &NewRecord) -> Result<Record> {
    let kind = new.checked_kind()?;
    let fitted = record::fit("summary", &cx.redacted(&new.summary), &cx.redacted(&new.body), limits::SUMMARY_CHARS)?;
    limits::check_text("the body", &fitted.body)?;
    if fitted.was_cut {
        cx.warn("the summary was cut to 200 characters; all of it is in the body");
    }
    let mut record = draft_record(cx, working_copy, kind, fitted.summary, fitted.body, new.observed_at)?;
    if let Some(error) = new.error.as_deref().map(str::trim).filter(|error| !error.is_empty()) {
        // The end of an output is where the error is.
        let clean = text::printable(&cx.redacted(error));

        let kept = &clean[clean.ceil_char_boundary(clean.len().saturating_sub(limits::TEXT_BYTES))..];
        if kept.len() < clean.len() {
            cx.warn("only the last 64 KiB of the error were kept");
        } else if scholion_code::failure_key(kept).is_none() {
            cx.warn("the error says too little to be known again; give the whole line that says what went wrong");
        }
        record.error = Some(kept.to_owned());
    }
    if cx.outage.is_some() {
        // It is looked up when the record is stored.
        record.supersedes.clone_from(&new.supersedes);
    } else if let Some(name) = &new.supersedes {
        let old = lookup::record_named(cx, name)?.record;
        if old.repo_id != working_copy.repo.id {
            return Err(Error::not_found(format!("{name} is a record of another repo"), "supersede it from that repo"));
        }
        record.supersedes = Some(old.id);
    }
    Ok(record)
}

/// Returns a record with no anchors, stamped with where it was written.
pub(crate) fn draft_record(
    cx: &Context,
    working_copy: &WorkingCopy,
    kind: Kind,
    summary: String,
    body: String,
    observed_at: Option<Time>,
) -> Result<Record> {
    let mut record = blank_record(cx, &working_copy.repo, working_copy.task.as_ref(), kind, summary, body);
    record.observed_at = observed_at.unwrap_or(record.created_at);
    // Clocks differ a little between machines.
    if record.observed_at > record.created_at.plus_secs(300) {
        return Err(Error::bad_input(
            format!("{} is in the future", record.observed_at),
            "give the time with its offset, such as +02:00",
        ));
    }
    record.head.clone_from(&working_copy.status.head);
    if working_copy.task.is_none() {
        record.branch.clone_from(&working_copy.status.branch);
        let base = working_copy.base()?.map(str::to_owned);
        let is_own_work = record.branch.is_some() || base != record.head || !working_copy.status.changed.is_empty();
        record.base = base.filter(|_| !working_copy.is_on_trunk() && is_own_work);
    }
    Ok(record)
}

pub(crate) fn blank_record(
    cx: &Context,
    repo: &Repo,
    task: Option<&Task>,
    kind: Kind,
    summary: String,
    body: String,
) -> Record {
    let now = cx.store.now();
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
        author: cx.agent().to_owned(),
        session: cx.caller.writer.session.clone(),
        created_at: now,
        observed_at: now,
        supersedes: None,
        handoff: None,
        verdict: None,
        error: None,
        diff: Vec::new(),
        source: None,
        authenticated: cx.role.is_some(),
        captured: None,
        answers: None,
    }
}

/// Anchors on the first symbols that the working copy's work has changed.
pub(crate) fn anchor_changes(cx: &Context, working_copy: &WorkingCopy) -> Result<(Vec<Anchor>, Snippets)> {
    let disk = Files::on_disk(&working_copy.checkout, None);
    let changed = changed_files(working_copy, &disk)?;
    let symbols =
        changed.iter().flat_map(|file| file.parts.iter().filter_map(|part| Some((&file.path, part.symbol.as_ref()?))));
    anchor_first(cx, working_copy, &disk, symbols)
}

/// Each of `symbols` is a path and a name.
fn anchor_first<'a>(
    cx: &Context,
    working_copy: &WorkingCopy,
    disk: &Files<'_>,
    symbols: impl Iterator<Item = (&'a String, &'a String)>,
) -> Result<(Vec<Anchor>, Snippets)> {
    let mut resolver = Resolver::new(cx, working_copy, disk)?;
    let anchor = |(path, symbol): (&String, &String)| {
        resolver.anchor(&AnchorSpec { path: path.clone(), symbol: Some(symbol.clone()), line: None })
    };
    let anchors = symbols.take(MOST_AUTOMATIC_ANCHORS).map(anchor).collect::<Result<_>>()?;
    Ok((anchors, resolver.snippets))
}
