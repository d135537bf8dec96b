//! Asking an agent, once, to put a captured lesson in its own words, or to record why it changed what it did.

use std::collections::BTreeSet;

use scholion_model::{Kind, Record, Result, Session, text};
use scholion_pack::ChangedFile;
use scholion_store::{Numbered, Written};
use scholion_vcs::FileChange;

use crate::context::Context;
use crate::hooks::{edits, named_files};
use crate::packs::sessions;
use crate::packs::sessions::mark;
use crate::records::{index, lookup};
use crate::repos::changes::{changed_files, compare, unexplained};
use crate::repos::files::Files;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::{fence, prepare};

const MOST_NAMED: usize = 8;

pub(crate) fn remind(cx: &Context, location: &Location) -> Result<Option<String>> {
    let Some(repo) = &location.repo else { return Ok(None) };
    let session = sessions::own_session(cx, &repo.id)?.unwrap_or_default();
    let task = named_files::active_task(cx, location)?;
    if session.was_reminded {
        tracing::info!("the session has been reminded already");
        return Ok(None);
    }
    if let Some(task) = &task
        && (!fence::holds(cx, task) || edits::lost_claim(cx, task)?.is_some())
    {
        tracing::info!("the agent cannot write to its task, so it is not asked to");
        return Ok(None);
    }
    let working_copy = prepare::and_read(cx, location, task)?;
    let mut records = lookup::own_records(cx, &working_copy)?;
    if let Some(session) = &cx.caller.writer.session {
        records.extend(lookup::records_written(cx, Written::BySession { repo_id: &repo.id, session }, 200)?);
    }
    // Trunk's older records are about earlier work on the same code.
    records.retain(|own| !working_copy.is_on_trunk() || own.record.created_at >= session.started_at);
    let records: Vec<Record> = records.into_iter().map(|own| own.record).collect();
    let reminder = match captured_lesson(cx, &working_copy, &records)? {
        Some(lesson) => Some(about_lesson(cx, &lesson)?),
        None => about_changes(&unexplained(&changes_of(cx, &working_copy, &session)?, &records)),
    };
    let Some(reminder) = reminder else { return Ok(None) };

    // It is stored first: a reminder that is not remembered would come at every stop.
    let mut is_first = false;
    let is_stored = sessions::update_session(cx, &working_copy, |session| {
        is_first = !std::mem::replace(&mut session.was_reminded, true)
    });
    Ok((is_stored && is_first).then_some(reminder))
}

/// Returns the session's latest correction or dead end, unless the agent has written something down since.
fn captured_lesson(cx: &Context, working_copy: &WorkingCopy, written: &[Record]) -> Result<Option<Record>> {
    let Some(session) = &cx.caller.writer.session else { return Ok(None) };
    for Numbered { record, .. } in cx.store.captured_in(&working_copy.repo.id, session)? {
        let is_answered =
            |own: &Record| own.is_lesson() && record.captured.as_ref().is_some_and(|it| own.created_at >= it.seen_at);
        if record.is_unconfirmed()
            && record.kind != Kind::Note
            && !written.iter().any(is_answered)
            && lookup::is_current(cx, &record, working_copy.task_id())?
            && cx.store.disputes_of(&record.id)?.is_empty()
        {
            return Ok(Some(record));
        }
    }
    Ok(None)
}

fn about_lesson(cx: &Context, lesson: &Record) -> Result<String> {
    // A lesson that comes again keeps the words of the session that had it first.
    let is_own = lesson.captured.as_ref().map(|captured| &captured.session) == cx.caller.writer.session.as_ref();
    let whose = if is_own { "." } else { ", as an earlier session had. From that session:" };
    let quote = match lesson.kind {
        Kind::Attempt => {
            format!("you {}{whose} {}", lesson.summary, text::cut_at_word(&text::one_line(&lesson.body), 240))
        }
        _ => lesson.summary.clone(),
    };
    Ok(format!(
        "Scholion: in this session {}. If it holds beyond this task, keep it in words that make sense to the next agent, then finish: av confirm {} --summary \"the lesson and why\"",
        quote.trim_end_matches(['.', ' ']),
        cx.store.record_label(&lesson.id)?,
    ))
}

fn about_changes(symbols: &[String]) -> Option<String> {
    tracing::info!(count = symbols.len(), "changed symbols without a record");
    Some(format!(
        "Scholion: no record says why you changed {}. If there is a reason or a dead end that the code does not show, keep it for the next agent, then finish. For a dead end, the kind is attempt: av record --kind decision --anchor {} --summary \"what and why\"",
        text::listed(symbols, MOST_NAMED),
        text::shell_path(&text::printable(symbols.first()?).replace('\n', " ")),
    ))
}

/// Returns what the session has changed, committed or not, without what it found changed when it came.
fn changes_of(cx: &Context, working_copy: &WorkingCopy, session: &Session) -> Result<Vec<ChangedFile>> {
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let mut changed = changed_files(working_copy, &disk)?;
    if let Some(head) = session
        .head
        .as_ref()
        .filter(|head| working_copy.is_on_trunk() && working_copy.status.head.as_ref() != Some(head))
    {
        // It may have edited them in a workspace, and they are here because that task has merged.
        let edited = session.edited.iter().filter(|_| session.task_id.is_none());
        let committed =
            edited.filter(|path| changed.iter().all(|file| file.path != **path)).map(|path| FileChange::edit(path));
        changed.extend(compare(committed.collect(), &disk.at(head), &disk)?);
    }
    if session.has_used_tools || !session.prompt.is_empty() {
        changed.retain(|file| session.edited.contains(&file.path));
    } else {
        // Its client reports no tools, so only the edits of other sessions can be told from its own.
        let sessions = cx.store.recent_sessions(&cx.machine, &working_copy.repo.id)?;
        for other in sessions.iter().filter(|other| other.root == session.root && other.active_at >= session.started_at)
        {
            changed.retain(|file| !other.edited.contains(&file.path));
        }
    }
    let found: BTreeSet<&String> = session.found.iter().collect();
    for file in &mut changed {
        file.parts.retain(|part| !found.contains(&mark(&file.path, part)));
    }
    Ok(changed)
}
