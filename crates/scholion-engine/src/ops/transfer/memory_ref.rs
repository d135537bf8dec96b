//! Exchanging a repo's records and conventions through one ref on a git remote.
//!
//! The ref holds a set of lines, each under an id of its own, so joining two memories is a union and cannot conflict.

use std::collections::{BTreeMap, BTreeSet};

use scholion_model::{Code, Convention, Error, Handoff, Kind, Record, Repo, Result, TaskState, short, text};
use scholion_vcs::{Checkout, MEMORY_REF, MemoryRef};
use serde::Serialize;

use crate::context::Context;
use crate::ops::transfer::line::{FORMAT, Line};
use crate::ops::transfer::{erase, export, import_line};
use crate::records::conventions;
use crate::records::private::PrivatePaths;
use crate::records::reader::TASK_BRANCH;
use crate::repos::location;
use crate::workspaces::current_task;

const TRIES: usize = 20;

#[derive(Debug, Default)]
pub struct ExchangeRequest {
    /// A name or a URL; by default `origin`, or the only remote.
    pub remote: Option<String>,
    pub dry_run: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct ExchangeReply {
    pub remote: String,
    /// How many lines of each type were new to the other side.
    pub counts: BTreeMap<&'static str, usize>,
    pub records: Vec<Exchanged>,
    pub conventions: Vec<Exchanged>,
}

#[derive(Debug, Serialize)]
pub struct Exchanged {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    pub summary: String,
}

/// What the ref holds.
#[derive(Default)]
struct Shared {
    /// The lines are keyed by type and id.
    lines: BTreeMap<(&'static str, String), Line>,
    /// Lines that this version cannot read are left as they are.
    unknown: Vec<String>,
}

pub(crate) fn push_memory(cx: &Context, request: &ExchangeRequest) -> Result<ExchangeReply> {
    let (repo, checkout, remote) = exchange_ends(cx, request)?;
    let mut own = Vec::new();
    cx.store.read(|| {
        export::each_memory_line(cx, &repo, &|record| !record.is_unconfirmed(), &mut BTreeSet::new(), &mut |line| {
            for_others(cx, line).map(|line| own.extend(line))
        })
    })?;
    let reply = publish(cx, &repo, &checkout, &remote, &own, &|_| false, request.dry_run)?;
    cx.store.write_unless(request.dry_run, || note_remote(cx, &repo, &remote))?;
    Ok(reply)
}

/// Adds `own` to the remote's memory, and takes out what has been purged on either side or `is_to_erase`.
pub(crate) fn publish(
    cx: &Context,
    repo: &Repo,
    checkout: &Checkout,
    remote: &str,
    own: &[Line],
    is_to_erase: &dyn Fn(&Line) -> bool,
    dry_run: bool,
) -> Result<ExchangeReply> {
    let private = PrivatePaths::of(cx, Some(&repo.id))?;
    for _ in 0..TRIES {
        let memory = MemoryRef::fetch(checkout, remote, &cx.scratch())?;
        let mut shared = Shared::read(&memory.files)?;
        let to_erase = shared.lines.iter().filter(|(_, line)| is_to_erase(line)).map(|((_, id), _)| id.clone());
        let tombstones: Vec<Line> = to_erase.chain(cx.store.tombstones()?).map(|id| Line::Tombstone { id }).collect();
        let new: BTreeSet<_> = own.iter().chain(&tombstones).filter_map(|line| shared.add(line)).collect();
        shared.drop_purged();
        let had_private_text = shared.drop_private_text(&private);
        let mut reply = ExchangeReply { remote: shown(remote), ..ExchangeReply::default() };
        new.iter().filter_map(|key| shared.lines.get(key)).for_each(|line| reply.note(line));
        let is_current = reply.counts.is_empty() && !had_private_text;
        if dry_run || is_current || memory.replace(&shared.files()?, cx.agent())? {
            if had_private_text && !dry_run {
                cx.warn("the remote's memory held text of files that git ignores or encrypts; it is taken out, but rotate any secret in them");
            }
            return Ok(reply);
        }
    }
    Err(Error::new(Code::GitFailed, format!("{MEMORY_REF} kept moving on {}", shown(remote)), "run the command again"))
}

pub(crate) fn pull_memory(cx: &Context, request: &ExchangeRequest) -> Result<ExchangeReply> {
    let (repo, checkout, remote) = exchange_ends(cx, request)?;
    let shared = Shared::read(&MemoryRef::fetch(&checkout, &remote, &cx.scratch())?.files)?;
    if !shared.unknown.is_empty() {
        cx.warn(format!("left out {} that this version cannot read", text::counted(shared.unknown.len(), "line")));
    }
    let mut lines: Vec<Line> = shared.lines.into_values().collect();
    lines.sort_by_key(|line| {
        (line.stage(), if let Line::Record(record) = line { Some(record.created_at) } else { None })
    });
    let erased = erase::newly_erased(cx, lines.iter())?;
    let reply = cx.store.write_unless(request.dry_run, || {
        let mut reply = ExchangeReply { remote: shown(&remote), ..ExchangeReply::default() };
        if !lines.is_empty() {
            note_remote(cx, &repo, &remote)?;
        }
        for line in &lines {
            match pull_line(cx, &repo, line.clone()) {
                Ok(true) => reply.note(line),
                Ok(false) => {}
                // One bad line must not keep the rest from everyone.
                Err(error) if error.code.exit_code() == Code::BadInput.exit_code() => {
                    cx.warn(format!("a {} was left out: {error}", line.noun()))
                }
                Err(error) => return Err(error),
            }
        }
        if reply.counts.contains_key("tombstone") {
            erase::close_gaps(cx)?;
        }
        Ok(reply)
    })?;
    if !request.dry_run && reply.counts.contains_key("tombstone") {
        erase::scrub_or_warn(cx, &erased)?;
    }
    Ok(reply)
}

fn pull_line(cx: &Context, repo: &Repo, line: Line) -> Result<bool> {
    match line {
        Line::Record(record) => match cx.store.record(&record.id)? {
            Some(known) if known.repo_id != repo.id => Err(Error::bad_input(
                "another repo in this store has it; to share its memory, use `av init --join`",
                "",
            )),
            Some(_) => Ok(record.base.is_none() && cx.store.mark_landed(&record.id)?),
            None => import_line::import_line(
                cx,
                Line::Record(Record {
                    repo_id: repo.id.clone(),
                    task_id: None,
                    authenticated: false,
                    ..as_pulled(record)
                }),
            ),
        },
        Line::Convention(rule) => {
            let is_twin = |own: &Convention| {
                own.id != rule.id
                    && (&own.glob, &own.summary, own.required) == (&rule.glob, &rule.summary, rule.required)
            };
            let is_new = (rule.removed_at.is_some() || !conventions::conventions(cx, repo)?.iter().any(is_twin))
                && import_line::import_line(
                    cx,
                    Line::Convention(Convention { repo_id: repo.id.clone(), ..rule.clone() }),
                )?;
            if is_new && rule.required && rule.removed_at.is_none() {
                let (id, summary) = (short(&rule.id), text::cut_at_word(&rule.summary, 300));
                cx.warn(format!("{} added a required convention, which is in every pack from now on: {summary} (to drop it: av convention remove cnv:{id})", rule.author));
            }
            Ok(is_new)
        }
        line => import_line::import_line(cx, line),
    }
}

/// A handoff from another machine may be another person's, and names no machine or checkout that is here.
fn as_pulled(record: Record) -> Record {
    let handoff =
        record.handoff.map(|parts| Handoff { machine: Some(Handoff::PULLED.to_owned()), checkout: None, ..parts });
    Record { handoff, ..record }
}

/// Notes the remote so that a purge can reach it. A password is not stored, since git may sign in another way.
fn note_remote(cx: &Context, repo: &Repo, remote: &str) -> Result<()> {
    cx.store.add_memory_remote(&cx.machine, &repo.id, &shown(remote))
}

fn exchange_ends(cx: &Context, request: &ExchangeRequest) -> Result<(Repo, Checkout, String)> {
    cx.require_writable("")?;
    let (location, repo) = (location::locate(cx)?, current_task::caller_repo(cx)?);
    let checkout = location::home_checkout(cx, &location, &repo)?;
    let missing =
        || Error::not_found(format!("repo {} has no remote named origin", repo.name), "name one, or give its URL");
    let remote = match &request.remote {
        // Git runs at the top of the checkout, and a later purge from anywhere.
        Some(path)
            if path.starts_with('.')
                && let Some(Ok(path)) = cx.caller.folder.as_ref().map(|folder| folder.join(path).canonicalize()) =>
        {
            path.display().to_string()
        }
        Some(remote) => remote.clone(),
        None => checkout.usual_remote()?.ok_or_else(missing)?,
    };
    Ok((repo, checkout, remote))
}

/// The line as another machine can use it. Tasks stay here, so a record of one says instead whether it has landed.
fn for_others(cx: &Context, line: Line) -> Result<Option<Line>> {
    let mut record = match line {
        Line::Record(record) => {
            Record { repo_id: String::new(), session: None, authenticated: false, ..as_pulled(record) }
        }
        Line::Convention(rule) => return Ok(Some(Line::Convention(Convention { repo_id: String::new(), ..rule }))),
        line => return Ok(Some(line)),
    };
    let Some(task) = record.task_id.take().map(|id| cx.store.task(&id)).transpose()?.flatten() else {
        return Ok(Some(Line::Record(record)));
    };
    // The task is named by its id, since no purge could take its title back from other machines.
    record.branch = Some(format!("{TASK_BRANCH}{}", short(&task.id)));
    if task.state != TaskState::Merged {
        (record.base, record.head) = (task.base.clone(), task.base);
    }
    Ok(record.is_lesson().then_some(Line::Record(record)))
}

impl Shared {
    fn read(files: &BTreeMap<String, String>) -> Result<Self> {
        if files.get("format").is_some_and(|format| format.trim().parse().is_ok_and(|format: u32| format > FORMAT)) {
            return Err(Error::new(
                Code::StoreTooNew,
                "the remote's memory was written by a newer scholion",
                "upgrade scholion",
            ));
        }
        let mut shared = Self::default();
        for text in files.iter().filter(|(name, _)| name.ends_with(".jsonl")).flat_map(|(_, content)| content.lines()) {
            match serde_json::from_str::<Line>(text) {
                Ok(line) if !line.ids().is_empty() => _ = shared.add(&line),
                _ => shared.unknown.push(text.to_owned()),
            }
        }
        Ok(shared)
    }

    /// Returns its key if it is new, or tells of a landing or a removal that is.
    fn add(&mut self, line: &Line) -> Option<(&'static str, String)> {
        let key = (line.noun(), (*line.ids().first()?).to_owned());
        let is_new = match (self.lines.get(&key), line) {
            (Some(Line::Record(old)), Line::Record(new)) => old.base.is_some() && new.base.is_none(),
            (Some(Line::Convention(old)), Line::Convention(new)) => {
                old.removed_at.is_none() && new.removed_at.is_some()
            }
            (old, _) => old.is_none(),
        };
        is_new.then(|| self.lines.insert(key.clone(), line.clone())).map(|_| key)
    }

    /// Drops what has a tombstone, and what belonged to nothing else.
    fn drop_purged(&mut self) {
        let ids_of = |lines: &BTreeMap<(&str, String), Line>, noun: &str| -> BTreeSet<String> {
            lines.keys().filter(|(own, _)| *own == noun).map(|(_, id)| id.clone()).collect()
        };
        let dead = ids_of(&self.lines, "tombstone");
        self.lines.retain(|(noun, _), line| *noun == "tombstone" || line.ids().iter().all(|id| !dead.contains(*id)));
        let records = ids_of(&self.lines, "record");
        self.lines.retain(|_, line| line.ids().get(1).is_none_or(|id| records.contains(*id)));
        let used: BTreeSet<String> = self.lines.values().flat_map(Line::snippets).collect();
        self.lines.retain(|(noun, id), _| *noun != "snippet" || used.contains(id));
    }

    /// Drops what an earlier push sent of private files, and returns whether there was any.
    fn drop_private_text(&mut self, private: &PrivatePaths) -> bool {
        let public: BTreeSet<String> =
            self.lines.values().flat_map(|line| private.public_snippets(line.anchors())).collect();
        let count = self.lines.len();
        self.lines.retain(|(noun, id), _| *noun != "snippet" || public.contains(id));
        let mut has_dropped = self.lines.len() < count;
        for line in self.lines.values_mut() {
            if let Line::Record(record) = line {
                has_dropped |= private.withhold(&mut record.diff);
            }
        }
        has_dropped
    }

    /// Split by the start of the id, so that git sends only the files that changed.
    fn files(&self) -> Result<BTreeMap<String, String>> {
        let mut files = BTreeMap::from([("format".to_owned(), format!("{FORMAT}\n"))]);
        for ((_, id), line) in &self.lines {
            let start: String = id.chars().filter(char::is_ascii_hexdigit).take(1).collect();
            *files.entry(format!("memory-{start}.jsonl")).or_default() +=
                &(serde_json::to_string(line).map_err(Error::unexpected)? + "\n");
        }
        files.extend((!self.unknown.is_empty()).then(|| ("other.jsonl".to_owned(), self.unknown.join("\n") + "\n")));
        Ok(files)
    }
}

impl ExchangeReply {
    fn note(&mut self, line: &Line) {
        *self.counts.entry(line.noun()).or_default() += 1;
        match line {
            Line::Record(Record { id, kind, summary, .. }) => self.records.push(Exchanged {
                id: format!("rec:{}", short(id)),
                kind: Some(*kind),
                summary: summary.clone(),
            }),
            Line::Convention(Convention { id, summary, removed_at, .. }) => {
                let summary = if removed_at.is_some() { format!("{summary} (removed)") } else { summary.clone() };
                self.conventions.push(Exchanged { id: Convention::label(id), kind: None, summary });
            }
            _ => {}
        }
    }
}

/// Returns the remote without the name and password that an HTTP URL may hold.
fn shown(remote: &str) -> String {
    let parts = remote.split_once("://").filter(|(scheme, _)| scheme.starts_with("http"));
    let bare = parts
        .and_then(|(scheme, rest)| Some((scheme, rest.split_once('@').filter(|(login, _)| !login.contains('/'))?.1)));
    bare.map_or(remote.to_owned(), |(scheme, rest)| format!("{scheme}://{rest}"))
}
