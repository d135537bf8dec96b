//! What is known of an agent's session, which decides what it still needs to be told.

use scholion_code::fingerprint_bytes;
use scholion_model::{Record, Result, Session, short};
use scholion_pack::{ChangedFile, ChangedPart};

use crate::context::Context;
use crate::context::names::session_id;
use crate::records::index;
use crate::repos::changes::changed_files;
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;

/// Some clients tell only their hooks which session it is, so without one the agent's latest is meant.
pub(crate) fn own_session(cx: &Context, repo_id: &str) -> Result<Option<Session>> {
    match &cx.caller.writer.session {
        Some(name) => cx.store.session(&session_id(&cx.machine, repo_id, cx.agent(), name)),
        None => {
            Ok(cx.store.recent_sessions(&cx.machine, repo_id)?.into_iter().find(|session| session.agent == cx.agent()))
        }
    }
}

/// Returns whether it was stored. Advice is worth giving even if it was not.
pub(crate) fn update_session(cx: &Context, working_copy: &WorkingCopy, change: impl FnOnce(&mut Session)) -> bool {
    let update = || {
        let now = cx.store.now();
        let mut session = own_session(cx, &working_copy.repo.id)?.unwrap_or_else(|| Session {
            id: session_id(
                &cx.machine,
                &working_copy.repo.id,
                cx.agent(),
                cx.caller.writer.session.as_deref().unwrap_or(""),
            ),
            machine: cx.machine.clone(),
            repo_id: working_copy.repo.id.clone(),
            agent: cx.agent().to_owned(),
            root: working_copy.checkout.root.display().to_string(),
            branch: working_copy.status.branch.clone(),
            started_at: now,
            ..Session::default()
        });
        (session.active_at, session.ended_at) = (now, None);
        session.task_id = working_copy.task.as_ref().map(|task| task.id.clone()).or(session.task_id);
        session.transcript = cx.caller.transcript.clone().or(session.transcript);
        change(&mut session);
        cx.store.save_session(&session)
    };
    cx.store.write_lightly(update).is_ok()
}

/// The agent no longer knows what it was sent, what it wrote, or that it was reminded.
pub(crate) fn forget(cx: &Context, working_copy: &WorkingCopy) {
    // A subagent's compaction leaves its parent's memory as it is.
    if cx.caller.subagent.is_none() {
        update_session(cx, working_copy, |session| {
            (session.forgot_at, session.was_reminded) = (Some(session.active_at), false)
        });
    }
    if let Some(name) = cx.caller.ledger_name() {
        let _ = cx.store.write_lightly(|| cx.store.reset_ledger(cx.agent(), &name));
    }
}

/// Notes that the caller's session needs no stand-in for a handoff. Call it inside a transaction.
pub(crate) fn note_handoff(cx: &Context, repo_id: &str) -> Result<()> {
    let session = own_session(cx, repo_id)?;
    session.into_iter().try_for_each(|session| cx.store.save_session(&Session { has_handed_off: true, ..session }))
}

/// Notes the changes that were there when the caller's session came to the working copy.
pub(crate) fn note_found_changes(cx: &Context, working_copy: &WorkingCopy) -> Result<()> {
    if own_session(cx, &working_copy.repo.id)?.is_none() {
        return Ok(());
    }
    let index = index::outline_cache(cx, &working_copy.repo);
    let changed = changed_files(working_copy, &Files::on_disk(&working_copy.checkout, index.as_ref()))?;
    update_session(cx, working_copy, |session| session.found.extend(marks(&changed)));
    Ok(())
}

pub(crate) fn marks(changed: &[ChangedFile]) -> impl Iterator<Item = String> {
    changed
        .iter()
        .flat_map(|file| file.parts.iter().filter(|part| part.symbol.is_some()).map(|part| mark(&file.path, part)))
}

pub(crate) fn mark(path: &str, part: &ChangedPart) -> String {
    short(&fingerprint_bytes([path, part.symbol.as_deref().unwrap_or(""), &part.diff].join("\0").as_bytes())).to_owned()
}

/// Returns whether the caller wrote the record, and has not lost its context since.
pub(crate) fn remembers_writing(cx: &Context, session: Option<&Session>, record: &Record) -> bool {
    let is_own = match &record.session {
        Some(_) => record.session == cx.caller.writer.session,
        // Some clients give their shell no session id.
        None => record.author == cx.agent() && session.is_some_and(|session| record.created_at >= session.started_at),
    };
    let is_forgotten = session.and_then(|session| session.forgot_at).is_some_and(|at| record.created_at <= at);
    !is_forgotten && is_own && cx.caller.subagent.is_none()
}
