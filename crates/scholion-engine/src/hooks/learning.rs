//! When the hooks read transcripts. A little is read at once, and the rest is left to another process.

use std::path::Path;

use scholion_model::{Result, Session};
use scholion_transcript::{Transcript, real_path};

use crate::context::Context;
use crate::hooks::named_files;
use crate::packs::sessions;
use crate::repos::location::Location;
use crate::transcripts::capture::{Capture, row_id};
use crate::transcripts::consent;

/// Reading this much takes a few milliseconds.
pub(crate) const QUICK_BYTES: u64 = 2 << 20;

/// Reads the caller's own session at the end of a turn, since the reminder quotes from it. Returns whether it is left
/// for the background.
pub(crate) fn after_turn(cx: &Context, location: &Location, last_words: &str) -> Result<bool> {
    let Some(repo) = &location.repo else { return Ok(false) };
    let mut own = sessions::own_session(cx, &repo.id)?.unwrap_or_default();
    if cx.caller.transcript.is_some() && own.transcript != cx.caller.transcript {
        let Some(quick) = named_files::quick_working_copy(cx, location)? else { return Ok(false) };
        sessions::update_session(cx, &quick, |session| own.clone_from(session));
    }
    let most_bytes = if own.was_reminded { 0 } else { QUICK_BYTES };
    read_sessions(cx, location, &[own], most_bytes, last_words)
}

/// Reads the repo's recent sessions, of which one may have been killed. Returns whether any is left unread.
pub(crate) fn catch_up(cx: &Context, location: &Location, is_in_background: bool) -> Result<bool> {
    let Some(repo) = &location.repo else { return Ok(false) };
    let mut recent = cx.store.recent_sessions(&cx.machine, &repo.id)?;
    recent.retain(|session| is_in_background || session.transcript != cx.caller.transcript);
    read_sessions(cx, location, &recent, if is_in_background { u64::MAX } else { QUICK_BYTES }, "")
}

fn read_sessions(
    cx: &Context,
    location: &Location,
    sessions: &[Session],
    mut most_bytes: u64,
    last_words: &str,
) -> Result<bool> {
    let (Some(repo), Some(checkout)) = (&location.repo, &location.checkout) else { return Ok(false) };
    if cx.is_read_only
        || sessions.iter().all(|session| session.transcript.is_none())
        || !consent::is_on(cx, repo, checkout)?
    {
        return Ok(false);
    }
    let (mut capture, mut is_any_left) = (Capture::new(cx, repo, checkout), false);
    for session in sessions {
        let Some(path) = session.transcript.as_ref().and_then(|path| real_path(Path::new(path))) else {
            continue;
        };
        let (size, row) = (Transcript::size_of(&path), cx.store.transcript(&row_id(cx, repo, &path)?)?);
        let [read, restart] = row.map_or([0, 0], |row| [row.read_bytes, row.restart_bytes].map(i64::cast_unsigned));
        let to_read = if size < read { size } else { size - restart };
        if size == read && last_words.is_empty() {
            continue;
        } else if to_read > most_bytes {
            is_any_left = true;
            continue;
        }
        most_bytes -= to_read;
        // A transcript that cannot be read must not cost the agent the rest of the hook's answer.
        let read = |transcript: Transcript| capture.read_session(&transcript, session.root.as_ref(), last_words);
        if let Err(error) = Transcript::open(&path).and_then(|opened| opened.map_or(Ok(()), read)) {
            tracing::warn!("nothing was captured: {}", error.message);
        }
    }
    tracing::info!(added = capture.added_ids.len(), is_any_left, "transcripts were read");
    Ok(is_any_left)
}
