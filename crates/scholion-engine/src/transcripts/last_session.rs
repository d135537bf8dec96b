//! Which sessions have worked in a working copy, as the hooks and the transcripts know them.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use scholion_model::{Result, Session, Time};
use scholion_transcript::{Transcript, real_path};

use crate::context::Context;
use crate::context::names::session_id;
use crate::repos::working_copy::WorkingCopy;
use crate::transcripts::{consent, found};

const MOST_STORED: usize = 5000;
/// So many of this machine's newest transcripts are opened to see whose they are.
const MOST_OPENED: usize = 1000;
/// The search ends once so many of them are from this working copy.
const MOST_FOUND: usize = 4;

pub(crate) struct PastSession {
    pub(crate) agent: String,
    /// This is the client's id for it, which the hooks keep only as part of a digest.
    pub(crate) name: Option<String>,
    /// It is set only for a transcript that may be read.
    pub(crate) transcript: Option<PathBuf>,
    pub(crate) from_hooks: Option<Session>,
    pub(crate) active_at: Time,
}

/// Which sessions are wanted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Search<'a> {
    /// The latest of this working copy that the store knows. A hook has no time for more.
    Known,
    /// These are the same, and those in the clients' folders.
    Everywhere,
    /// This is the one whose id starts so, in any checkout of the repo.
    Named(&'a str),
}

impl PastSession {
    /// A file says nothing of whether its session has ended, however new it is.
    pub(crate) fn may_be_running(&self, cx: &Context) -> bool {
        self.from_hooks.as_ref().is_some_and(|session| session.is_live(cx.store.now()))
    }
}

/// Returns the latest first. Unless a session is named, the caller's own is left out.
pub(crate) fn sessions(cx: &Context, working_copy: &WorkingCopy, search: Search<'_>) -> Result<Vec<PastSession>> {
    let (repo, checkout) = (&working_copy.repo, &working_copy.checkout);
    let may_read = consent::is_on(cx, repo, checkout)?;
    let is_here = |root: &Path| matches!(search, Search::Named(_)) || root == checkout.root;
    let mut all = Vec::new();
    for session in cx.store.recent_sessions(&cx.machine, &repo.id)? {
        let is_on_task = working_copy.task.as_ref().map(|task| session.task_id.as_ref() == Some(&task.id));
        let is_wanted =
            matches!(search, Search::Named(_)) || is_on_task.unwrap_or_else(|| is_here(session.root.as_ref()));
        let transcript = session.transcript.as_ref().filter(|_| may_read).map(PathBuf::from);
        let (agent, active_at) = (session.agent.clone(), session.active_at);
        all.push((PastSession { agent, name: None, transcript, from_hooks: Some(session), active_at }, is_wanted));
    }

    let limit = if search == Search::Known { 16 } else { MOST_STORED };
    for row in cx.store.latest_transcripts(&cx.machine, &repo.id, limit)? {
        if may_read || (row.is_named && cx.role.is_none()) {
            add(
                cx,
                working_copy,
                &mut all,
                (&row.client, row.session, row.path.into(), row.active_at),
                is_here(row.root.as_ref()),
            );
        }
    }
    let mut count = 0;
    for (path, written_at) in if may_read && search != Search::Known { found::all_transcripts(cx) } else { Vec::new() }
        .into_iter()
        .take(MOST_OPENED)
    {
        let Some(transcript) = Transcript::open(&path).ok().flatten().filter(|it| !it.header.is_subagent) else {
            continue;
        };
        if found::root_in(cx, repo, &transcript)?.is_some_and(|root| is_here(&root)) {
            add(
                cx,
                working_copy,
                &mut all,
                (transcript.header.client, transcript.header.session, path, written_at),
                true,
            );
            count += 1;
        }
        if count == MOST_FOUND && search == Search::Everywhere {
            break;
        }
    }

    let is_named = |past: &PastSession, name: &str| {
        past.name.as_deref() == Some(name)
            || past.from_hooks.as_ref().is_some_and(|it| it.id == session_id(&cx.machine, &repo.id, &it.agent, name))
    };
    let mut all: Vec<PastSession> = all.into_iter().filter(|(_, is_wanted)| *is_wanted).map(|(past, _)| past).collect();
    all.sort_by_key(|past| Reverse(past.active_at));
    match (search, &cx.caller.writer.session) {
        (Search::Named(name), _) => {
            all.retain(|past| is_named(past, name) || past.name.as_ref().is_some_and(|it| it.starts_with(name)))
        }
        (_, Some(own)) => all.retain(|past| !is_named(past, own)),
        // Some clients give their shell no session id. The caller is then the agent's latest, if that has not edited yet.
        (_, None) => {
            let is_own = |past: &PastSession| {
                past.agent == cx.agent()
                    && past.may_be_running(cx)
                    && past.from_hooks.as_ref().is_some_and(|it| it.edited.is_empty())
            };
            if all.len() > 1 && is_own(&all[0]) {
                all.remove(0);
            }
        }
    }
    Ok(all)
}

/// Adds a transcript, which is its client, session, path and time, to the session that it belongs to.
fn add(
    cx: &Context,
    working_copy: &WorkingCopy,
    all: &mut Vec<(PastSession, bool)>,
    (client, name, path, active_at): (&str, String, PathBuf, Time),
    is_wanted: bool,
) {
    let id = session_id(&cx.machine, &working_copy.repo.id, client, &name);
    let is_same = |past: &PastSession| {
        past.transcript.as_ref() == Some(&path) || past.from_hooks.as_ref().is_some_and(|it| it.id == id)
    };
    match all.iter_mut().find(|(past, _)| is_same(past)) {
        Some((past, _)) => {
            past.name.get_or_insert(name);
            past.transcript = past.transcript.take().filter(|known| real_path(known).is_some()).or(Some(path));
        }
        None => {
            let (agent, name, transcript) = (client.to_owned(), Some(name), Some(path));
            all.push((PastSession { agent, name, transcript, from_hooks: None, active_at }, is_wanted));
        }
    }
}
