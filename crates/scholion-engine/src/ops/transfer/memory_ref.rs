//! Reading the one ref on a git remote through which a repo's records and conventions are exchanged.
//!
//! The ref holds a set of lines, each under an id of its own, so joining two memories is a union and cannot conflict.

use std::collections::BTreeMap;

use scholion_code::fingerprint_bytes;
use scholion_model::{Code, Convention, Error, Handoff, IoContext, Kind, Record, Repo, Result, short, text};
use scholion_vcs::{Checkout, RemoteMemory};
use serde::Serialize;

use crate::context::Context;
use crate::ops::transfer::line::{FORMAT, Line};
use crate::ops::transfer::line_file::LineFile;
use crate::ops::transfer::{erase, import_line};
use crate::records::conventions;
use crate::repos::location;
use crate::workspaces::current_task;

/// A reply counts all the records, and lists so many.
const MOST_LISTED: usize = 10_000;

/// These are the repo, its checkout and the remote.
pub(crate) type Ends<'a> = (&'a Repo, &'a Checkout, &'a str);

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

pub(crate) fn pull_memory(cx: &Context, request: &ExchangeRequest) -> Result<ExchangeReply> {
    let (repo, checkout, remote) = exchange_ends(cx, request)?;
    let mut erased = Vec::new();
    let note_tombstone = |line: &Line| erase::newly_erased(cx, [line].into_iter()).map(|ids| erased.extend(ids));
    let (_, lines) = fetch(cx, (&repo, &checkout, &remote), note_tombstone)?;
    let unknown = lines.entries.iter().filter(|entry| entry.stage.is_none()).count();
    if unknown > 0 {
        cx.warn(format!("left out {} that this version cannot read", text::counted(unknown, "line")));
    }
    let reply = cx.store.write_unless(request.dry_run, || {
        let mut reply = ExchangeReply { remote: shown(&remote), ..ExchangeReply::default() };
        if lines.entries.len() > unknown {
            note_remote(cx, &repo, &remote)?;
        }
        lines.each(cx, |_, line| {
            match pull_line(cx, &repo, line.clone()) {
                Ok(true) => reply.note(&line),
                Ok(false) => {}
                // One bad line must not keep the rest from everyone.
                Err(error) if error.code.exit_code() == Code::BadInput.exit_code() => {
                    cx.warn(format!("a {} was left out: {error}", line.noun()))
                }
                Err(error) => return Err(error),
            }
            Ok(())
        })?;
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
pub(crate) fn as_pulled(record: Record) -> Record {
    let handoff =
        record.handoff.map(|parts| Handoff { machine: Some(Handoff::PULLED.to_owned()), checkout: None, ..parts });
    Record { handoff, ..record }
}

/// Notes the remote so that a purge can reach it. A password is not stored, since git may sign in another way.
pub(crate) fn note_remote(cx: &Context, repo: &Repo, remote: &str) -> Result<()> {
    cx.store.add_memory_remote(&cx.machine, &repo.id, &shown(remote))
}

pub(crate) fn exchange_ends(cx: &Context, request: &ExchangeRequest) -> Result<(Repo, Checkout, String)> {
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

/// Fetches the remote's memory. `see` gets each line that this version can read.
///
/// The entries come in the order for storing, and of several lines with one id only the last word is among them.
pub(crate) fn fetch<'a>(
    cx: &Context,
    (repo, checkout, remote): Ends<'a>,
    mut see: impl FnMut(&Line) -> Result<()>,
) -> Result<(RemoteMemory<'a>, LineFile)> {
    let folder = erase::fetched_memory(cx).join(fingerprint_bytes(format!("{} {}", repo.id, shown(remote)).as_bytes()));
    let memory = RemoteMemory::fetch(checkout, remote, &folder)?;
    if memory.read("format")?.trim().parse().is_ok_and(|format: u32| format > FORMAT) {
        let message = "the remote's memory was written by a newer scholion";
        return Err(Error::new(Code::StoreTooNew, message, "upgrade scholion"));
    }
    let mut file = tempfile::tempfile_in(&cx.settings.home).doing("write in", &cx.settings.home)?;
    memory.copy_to(".jsonl", &mut file)?;
    let mut lines = LineFile::index(file, |_, text| {
        let line = serde_json::from_str::<Line>(text).ok().filter(|line| !line.ids().is_empty());
        line.iter().try_for_each(&mut see).map(|()| line)
    })?;
    lines.entries.sort_unstable_by_key(|entry| (entry.key, !entry.is_final, entry.number));
    lines.entries.dedup_by(|later, first| later.stage.is_some() && later.key == first.key);
    lines.entries.sort_unstable_by_key(|entry| (entry.stage, entry.created_at, entry.number));
    Ok((memory, lines))
}

impl ExchangeReply {
    pub(crate) fn note(&mut self, line: &Line) {
        *self.counts.entry(line.noun()).or_default() += 1;
        match line {
            Line::Record(Record { id, kind, summary, .. }) if self.records.len() < MOST_LISTED => self
                .records
                .push(Exchanged { id: format!("rec:{}", short(id)), kind: Some(*kind), summary: summary.clone() }),
            Line::Convention(Convention { id, summary, removed_at, .. }) => {
                let summary = if removed_at.is_some() { format!("{summary} (removed)") } else { summary.clone() };
                self.conventions.push(Exchanged { id: Convention::label(id), kind: None, summary });
            }
            _ => {}
        }
    }
}

/// Returns the remote without the name and password that an HTTP URL may hold.
pub(crate) fn shown(remote: &str) -> String {
    let parts = remote.split_once("://").filter(|(scheme, _)| scheme.starts_with("http"));
    let bare = parts
        .and_then(|(scheme, rest)| Some((scheme, rest.split_once('@').filter(|(login, _)| !login.contains('/'))?.1)));
    bare.map_or(remote.to_owned(), |(scheme, rest)| format!("{scheme}://{rest}"))
}
