//! Reading on in a transcript from where the last reading stopped, and storing its lessons.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use scholion_code::fingerprint_bytes;
use scholion_model::{Captured, Record, Repo, Result};
use scholion_store::{LookupKey, TranscriptRow};
use scholion_transcript::{
    Event, Finding, Header, Learner, Lesson, Position, Step, Transcript, error_key, subagents_of,
};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::context::names::path_text;
use crate::records::storing;
use crate::repos::working_copy::WorkingCopy;
use crate::transcripts::paths::Paths;
use crate::transcripts::{edited_code, lessons};

/// A dry run shows so many of the records that it would add.
const MOST_KEPT: usize = 2000;

/// One run of capture, over any number of transcripts.
pub(crate) struct Capture<'a> {
    cx: &'a Context,
    repo: &'a Repo,
    checkout: &'a Checkout,
    /// Git is asked about the files only once there is a lesson to anchor.
    working_copy: OnceCell<WorkingCopy>,
    pub(crate) is_dry_run: bool,
    /// The transcripts were named to `import --sessions`.
    pub(crate) is_named: bool,
    /// These are the first of the new records.
    pub(crate) added: Vec<Record>,
    pub(crate) added_ids: BTreeSet<String>,
    /// This many lessons were in the store already, or had been purged.
    pub(crate) known: usize,
    pub(crate) skipped_lines: usize,
}

impl<'a> Capture<'a> {
    pub(crate) fn new(cx: &'a Context, repo: &'a Repo, checkout: &'a Checkout) -> Self {
        let (working_copy, added, added_ids) = Default::default();
        Self {
            cx,
            repo,
            checkout,
            working_copy,
            is_dry_run: false,
            is_named: false,
            added,
            added_ids,
            known: 0,
            skipped_lines: 0,
        }
    }

    /// Reads a session with its subagents. `last_words` is a reply that the client may not have written yet.
    pub(crate) fn read_session(&mut self, transcript: &Transcript, root: &Path, last_words: &str) -> Result<()> {
        self.read(transcript, root, last_words)?;
        for path in subagents_of(&transcript.path) {
            match Transcript::open(&path) {
                Ok(Some(mut subagent)) => {
                    subagent.header = Header { is_subagent: true, ..transcript.header.clone() };
                    self.read(&subagent, root, "")?;
                }
                Ok(None) => {}
                Err(error) => self.cx.warn(error.message),
            }
        }
        Ok(())
    }

    fn read(&mut self, transcript: &Transcript, root: &Path, last_words: &str) -> Result<()> {
        let (cx, header) = (self.cx, &transcript.header);
        let digest = |offset: u64| transcript.bytes_before(offset).map(|bytes| fingerprint_bytes(&bytes));
        let id = row_id(cx, self.repo, &transcript.path)?;
        let stored = cx.store.transcript(&id)?.unwrap_or_default();
        let is_named = self.is_named || stored.is_named;
        // A file that has shrunk or was rewritten is read again. What it gave before is not stored twice.
        let is_same_file = digest(stored.read_bytes.cast_unsigned())? == stored.read_digest;
        let before = if is_same_file { stored } else { TranscriptRow::default() };
        if before.read_bytes.cast_unsigned() == transcript.size && is_named == before.is_named && last_words.is_empty()
        {
            return Ok(());
        }

        let (mut paths, mut learner) = (Paths::new(cx, self.repo, self.checkout, header)?, Learner::default());
        let mut last = Event {
            line: 0,
            at: header.started_at,
            session: header.session.clone(),
            step: Step::Agent(last_words.to_owned()),
        };
        let is_new = |lesson: &Lesson| lesson.found_at > before.read_lines;
        let restart = Position { offset: before.restart_bytes.cast_unsigned(), lines: before.restart_lines };
        let progress = transcript.read(restart, &mut |mut event| {
            if paths.place(&mut event)? {
                learner
                    .see(&event)
                    .into_iter()
                    .filter(is_new)
                    .try_for_each(|lesson| self.keep(lesson, header, &paths))?;
            }
            (last.line, last.at, last.session) = (event.line, event.at.max(last.at), event.session);
            Ok(())
        })?;
        let mut rest = Vec::new();
        if !last_words.is_empty() {
            last.line = progress.end.lines.saturating_add(1);
            rest = learner.see(&last);
        }
        rest.into_iter()
            .chain(learner.finish())
            .filter(is_new)
            .try_for_each(|lesson| self.keep(lesson, header, &paths))?;
        self.skipped_lines += progress.skipped_lines;
        if self.is_dry_run {
            return Ok(());
        }

        let row = TranscriptRow {
            id,
            machine: cx.machine.clone(),
            repo_id: self.repo.id.clone(),
            path: path_text(&transcript.path)?.to_owned(),
            client: header.client.to_owned(),
            session: last.session,
            root: path_text(root)?.to_owned(),
            is_named,
            is_subagent: header.is_subagent,
            read_bytes: progress.end.offset.cast_signed(),
            read_lines: progress.end.lines,
            read_digest: digest(progress.end.offset)?,
            restart_bytes: progress.restart.offset.cast_signed(),
            restart_lines: progress.restart.lines,
            active_at: last.at.max(before.active_at).min(cx.store.now()),
        };
        cx.store.write_lightly(|| cx.store.save_transcript(&row))
    }

    fn keep(&mut self, lesson: Lesson, header: &Header, paths: &Paths<'_>) -> Result<()> {
        let cx = self.cx;
        let Some(mut record) = lessons::record_of(cx, self.repo, &lesson, header.client, paths)? else {
            self.known += usize::from(lessons::is_purged(cx, self.repo, &lesson.finding)?);
            return Ok(());
        };
        let is_known = self.added_ids.contains(&record.id) || cx.store.record(&record.id)?.is_some();
        let mut snippets = Default::default();
        if !is_known {
            match edited_code::attach(cx, self.working_copy()?, &lesson.finding, &mut record)? {
                Some(kept) => snippets = kept,
                None => return Ok(()),
            }
        }
        // Captured lessons can be read again, so they need not wait for the disk.
        let store = || {
            storing::store_snippets(cx, &snippets)?;
            if !cx.store.is_erased(&record.id)? {
                storing::add_record(cx, &record)?;
                note_sighting(cx, &record, &lesson, header)?;
            }
            Ok(())
        };
        if !self.is_dry_run {
            cx.store.write_lightly(store)?;
        }
        if is_known {
            self.known += 1;
        } else {
            self.added_ids.insert(record.id.clone());
            self.added.extend((self.added.len() < MOST_KEPT).then(|| Record { diff: Vec::new(), ..record }));
        }
        Ok(())
    }

    fn working_copy(&self) -> Result<&WorkingCopy> {
        if let Some(known) = self.working_copy.get() {
            return Ok(known);
        }
        let status = self.checkout.status()?;
        Ok(self.working_copy.get_or_init(|| WorkingCopy::new(self.repo.clone(), None, self.checkout.clone(), status)))
    }
}

pub(crate) fn row_id(cx: &Context, repo: &Repo, path: &Path) -> Result<String> {
    Ok(fingerprint_bytes([&cx.machine, &repo.id, path_text(path)?].join("\0").as_bytes()))
}

/// Counts the session once, and credits the lesson to whichever session had it first.
fn note_sighting(cx: &Context, seen: &Record, lesson: &Lesson, header: &Header) -> Result<()> {
    let Some(stored @ Record { captured: Some(known), .. }) = &cx.store.record(&seen.id)? else { return Ok(()) };
    if let Finding::Fix(fix) = &lesson.finding {
        cx.store.add_lookup_key(stored, LookupKey::Fix, &error_key(&scholion_model::secrets::redact(&fix.error)))?;
    }
    // A fork replays its parent's turns under new times.
    let is_replayed =
        header.forked_from.as_ref().map_or(Ok(false), |parent| cx.store.has_sighting(&seen.id, parent))?;
    if is_replayed || !cx.store.add_sighting(&seen.id, &lesson.session, seen.observed_at)? {
        return Ok(());
    }
    let is_counted = known.session == lesson.session;
    let (count, seen_at) = (known.count + u32::from(!is_counted), known.seen_at.max(seen.observed_at));
    let first = if seen.observed_at < stored.observed_at { seen } else { stored };
    if count > 1 && matches!(lesson.finding, Finding::Fix(_)) {
        cx.store.add_lookup_key(stored, LookupKey::RecurringFix, "")?;
    }
    let captured = Captured { count, seen_at, ..first.captured.as_ref().unwrap_or(known).clone() };
    cx.store.update_captured(&seen.id, &captured, first.observed_at)
}
