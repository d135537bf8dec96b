//! Noting what a session does, so that it is later asked about its own changes and no others.

use scholion_model::{Result, Session};

use crate::context::Context;
use crate::hooks::named_files;
use crate::packs::sessions;
use crate::records::index;
use crate::repos::changes::compare;
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;

const KEPT_PATHS: usize = 200;

/// Notes that the session is at work, and returns it as it was before.
pub(crate) fn note_tool_use(cx: &Context, quick: &WorkingCopy) -> Result<Option<Session>> {
    let before = sessions::own_session(cx, &quick.repo.id)?;
    let has_switched = |session: &&Session| {
        quick.checkout.root.as_os_str() == session.root.as_str() && session.branch != quick.status.branch
    };
    if let Some(session) = before.as_ref().filter(has_switched) {
        note_switch(cx, &named_files::with_status(cx, quick, &quick.checkout)?, session)?;
    }
    sessions::update_session(cx, quick, |session| session.has_used_tools = true);
    Ok(before)
}

pub(crate) fn note_edits(cx: &Context, working_copy: &WorkingCopy, paths: &[String]) {
    sessions::update_session(cx, working_copy, |session| {
        session.edited.retain(|known| !paths.contains(known));
        session.edited.extend_from_slice(paths);
        session.edited.drain(..session.edited.len().saturating_sub(KEPT_PATHS));
        (session.has_handed_off, session.has_used_tools) = (false, true);
    });
}

/// What is committed on a branch that the session has only now come to is someone else's work.
fn note_switch(cx: &Context, working_copy: &WorkingCopy, session: &Session) -> Result<()> {
    let mut found = Vec::new();
    if let Some((base, head)) = working_copy.base()?.zip(working_copy.status.head.as_deref()) {
        let index = index::outline_cache(cx, &working_copy.repo);
        let files = Files::on_disk(&working_copy.checkout, index.as_ref());
        let mut changes = working_copy.checkout.changes(base, head)?;
        // One command may have made the branch and committed the session's edits on it.
        changes.retain(|change| session.edited.iter().all(|path| path != change.path()));
        found.extend(sessions::marks(&compare(changes, &files.at(base), &files.at(head))?));
    }
    sessions::update_session(cx, working_copy, |session| {
        session.found.extend(found);
        session.found.sort();
        session.found.dedup();
        (session.branch, session.head) = (working_copy.status.branch.clone(), working_copy.status.head.clone());
    });
    Ok(())
}
