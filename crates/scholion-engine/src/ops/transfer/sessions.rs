//! Capturing the lessons of past sessions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use scholion_model::{Error, IoContext, Result, text};
use scholion_pack::ShownRecord;
use scholion_transcript::{Transcript, real_path, sessions_in};
use serde::Serialize;

use crate::context::Context;
use crate::records::reader::Reader;
use crate::repos::location;
use crate::repos::working_copy::WorkingCopy;
use crate::transcripts::capture::Capture;
use crate::transcripts::{consent, found};
use crate::workspaces::read;

#[derive(Debug, Default)]
pub struct ImportSessionsRequest {
    /// With none, every session of this repo is read, from every client.
    pub files: Vec<PathBuf>,
    pub dry_run: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct ImportSessionsReply {
    /// This counts the sessions that were read, by client.
    pub sessions: BTreeMap<&'static str, usize>,
    pub added: usize,
    /// This many lessons were in the store already, or had been purged.
    pub known: usize,
    /// These are the new records, up to 2,000.
    pub records: Vec<ShownRecord>,
    /// This many transcripts had no turn in them.
    pub empty: usize,
    /// This many lines were too long, or were not JSON.
    pub skipped_lines: usize,
    /// Each names a file that was not read, and why.
    pub unread: Vec<String>,
}

pub(crate) fn import_sessions(cx: &Context, request: &ImportSessionsRequest) -> Result<ImportSessionsReply> {
    if !request.dry_run {
        cx.require_writable("")?;
    }
    let working_copy = read::find(cx, &location::locate(cx)?, None)?;
    let (repo, checkout) = (&working_copy.repo, &working_copy.checkout);
    let mut reply = ImportSessionsReply::default();
    let mut transcripts = match request.files.is_empty() {
        true => of_this_repo(cx, &working_copy, &mut reply)?,
        false => named(cx, &working_copy, &request.files, &mut reply)?,
    };
    // A fork must come after its parent, so that the turns which it replays are known.
    transcripts.sort_by_key(|(transcript, _)| (transcript.header.forked_from.is_some(), transcript.header.started_at));

    let mut capture = Capture::new(cx, repo, checkout);
    (capture.is_dry_run, capture.is_named) = (request.dry_run, true);
    for (done, (transcript, root)) in transcripts.iter().enumerate() {
        (cx.progress)(done, transcripts.len());
        capture.read_session(transcript, root, "")?;
        *reply.sessions.entry(transcript.header.client).or_default() += 1;
    }
    (cx.progress)(transcripts.len(), transcripts.len());
    reply.records = capture.added.iter().map(|record| Reader::show_new(cx, record, None)).collect::<Result<_>>()?;
    Ok(ImportSessionsReply {
        added: capture.added_ids.len(),
        known: capture.known,
        skipped_lines: capture.skipped_lines,
        ..reply
    })
}

/// Returns each transcript with the checkout that it belongs to.
fn of_this_repo(
    cx: &Context,
    working_copy: &WorkingCopy,
    reply: &mut ImportSessionsReply,
) -> Result<Vec<(Transcript, PathBuf)>> {
    if consent::is_turned_off(cx, &working_copy.checkout) {
        let hint = "name the transcripts to read, or take `capture = false` out of your config";
        return Err(Error::wrong_state("capture is turned off", hint));
    }
    let mut own = Vec::new();
    for (path, _) in found::all_transcripts(cx) {
        match Transcript::open(&path) {
            Ok(Some(transcript)) if transcript.header.folder.is_none() => reply
                .unread
                .push(format!("{} does not say which folder it is from; name it to read it", path.display())),
            Ok(Some(transcript)) => {
                own.extend(found::root_in(cx, &working_copy.repo, &transcript)?.map(|root| (transcript, root)))
            }
            Ok(None) => {}
            Err(error) => reply.unread.push(error.message),
        }
    }
    Ok(own)
}

/// One file that cannot be read does not stop the others. It is an error only if none can be.
fn named(
    cx: &Context,
    working_copy: &WorkingCopy,
    files: &[PathBuf],
    reply: &mut ImportSessionsReply,
) -> Result<Vec<(Transcript, PathBuf)>> {
    let (mut opened, mut errors) = (Vec::new(), Vec::new());
    for path in files {
        match open_named(cx, working_copy, path) {
            Ok(found) if found.is_empty() => reply.empty += 1,
            Ok(found) => opened.extend(found.into_iter().map(|it| (it, working_copy.checkout.root.clone()))),
            Err(error) => errors.push(error),
        }
    }
    reply.unread = errors.iter().map(|error| error.message.clone()).collect();
    match errors.into_iter().next().filter(|_| opened.is_empty() && reply.empty == 0) {
        Some(first) => Err(Error { message: text::listed(&reply.unread, 5), ..first }),
        None => Ok(opened),
    }
}

/// Of a file that holds the sessions of several projects, only this repo's are meant.
fn open_named(cx: &Context, working_copy: &WorkingCopy, path: &Path) -> Result<Vec<Transcript>> {
    let path = real_path(path).map_or_else(|| path.canonicalize().doing("read", path), Ok)?;
    let mut all = Vec::new();
    for session in sessions_in(&path)?.unwrap_or_else(|| vec![path.clone()]) {
        all.extend(Transcript::open(&session)?);
    }
    if all.iter().all(|transcript| transcript.header.folder == all[0].header.folder) {
        return Ok(all);
    }
    let mut own = Vec::new();
    for transcript in all {
        own.extend(found::root_in(cx, &working_copy.repo, &transcript)?.map(|_| transcript));
    }
    if own.is_empty() {
        let message = format!("{} holds the sessions of several folders, and none is this repo's", path.display());
        return Err(Error::bad_input(message, "name one session, as FILE/SESSION"));
    }
    Ok(own)
}
