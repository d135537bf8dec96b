//! Bringing up records when a file is opened or a prompt clearly matches them.

use scholion_code::Query;
use scholion_model::{Freshness, Kind, Record, Result, Session, text};
use scholion_pack::{Note, ShownRecord, clear_matches, count_tokens, note};

use crate::context::Context;
use crate::hooks::named_files::NamedFile;
use crate::packs::alerts::BUDGET;
use crate::packs::{ledger, sessions};
use crate::records::index::Indexes;
use crate::records::moved_here::Effort;
use crate::records::reader::Reader;
use crate::records::{index, lookup};
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;

/// This is more than fit in the budget.
const MOST_SHOWN: usize = 16;
/// How many of a file's best records are tried for one that has not been sent.
const MOST_TRIED: usize = 400;
const MOST_FOR_PROMPT: usize = 3;

pub(crate) fn recall_for_files(cx: &Context, files: &[NamedFile]) -> Result<String> {
    let mut text = String::new();
    for NamedFile { working_copy, path } in files {
        let room = BUDGET.saturating_sub(count_tokens(&text));
        let note = index::with_indexes(cx, &working_copy.repo, |indexes| {
            cx.store.read(|| recall_for_file(cx, indexes, working_copy, path, room))
        })?;
        ledger::enter_in_ledger(cx, &working_copy.repo, &note.sent);
        text += &note.text;
    }
    Ok(text)
}

fn recall_for_file(
    cx: &Context,
    indexes: &Indexes,
    working_copy: &WorkingCopy,
    path: &str,
    budget: usize,
) -> Result<Note> {
    let view = index::record_view(cx, indexes, &working_copy.repo)?;
    let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
    let reader = Reader::new(cx, working_copy, &disk);
    let mut numbers = reader.records_on_file(&view, path, Effort::Quick)?;
    if numbers.is_empty() {
        tracing::info!("no record is on the file");
        return Ok(Note::default());
    }
    let session = sessions::own_session(cx, &working_copy.repo.id)?;
    let query = match (&working_copy.task, &session) {
        (Some(task), _) => Query::new(&task.title, &task.goal),
        (None, session) => Query::new("", session.as_ref().map_or("", |session| &session.prompt)),
    };
    let scores = view.score_among(&query, &numbers)?;
    let score = |number: usize| scores.get(&number).copied().unwrap_or(0.0);
    numbers.sort_by(|&a, &b| score(b).total_cmp(&score(a)).then(b.cmp(&a)));
    let (mut found, untried) = unsent(cx, working_copy, session.as_ref(), &numbers, MOST_SHOWN)?;
    tracing::info!(on_file = numbers.len(), new_to_session = found.len(), "records for a file");
    // Among those that share no word with the work, dead ends come first.
    found.sort_by_key(|(number, record)| if score(*number) > 0.0 { Kind::Attempt } else { record.kind });

    let show = |(_, record): &(usize, Record)| {
        let places = reader.locate(record)?;
        let main_anchor = places.iter().position(|located| located.spec.path == path).unwrap_or(0);
        Ok(ShownRecord { main_anchor, ..reader.show_at(record, &places)? })
    };
    let mut shown = found.iter().map(show).collect::<Result<Vec<_>>>()?;
    shown.sort_by_key(|record| record.freshness == Freshness::Gone || record.is_disputed());
    let command = format!("av why {}", text::shell_word(path));
    Ok(note(&format!("recorded about {path}"), &shown, budget, Some((&command, untried))))
}

pub(crate) fn recall_for_prompt(cx: &Context, working_copy: &WorkingCopy, prompt: &str) -> Result<String> {
    let query = Query::new("", prompt);
    if query.word_count() < 2 {
        tracing::info!("the prompt is too short to match a record");
        return Ok(String::new());
    }
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let view = index::record_view(cx, indexes, &working_copy.repo)?;
        let mut numbers = clear_matches(&view, &query)?;
        numbers.truncate(MOST_FOR_PROMPT);
        let (found, _) = unsent(
            cx,
            working_copy,
            sessions::own_session(cx, &working_copy.repo.id)?.as_ref(),
            &numbers,
            MOST_FOR_PROMPT,
        )?;
        tracing::info!(clear_matches = numbers.len(), new_to_session = found.len(), "records for the prompt");
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let reader = Reader::new(cx, working_copy, &disk);
        let shown = found.iter().map(|(_, record)| reader.show(record)).collect::<Result<Vec<_>>>()?;
        let note = note("recorded earlier, and like this request", &shown, BUDGET, None);
        ledger::enter_in_ledger(cx, &working_copy.repo, &note.sent);
        Ok(note.text)
    })
}

/// Returns the first `limit` lessons that the session neither wrote nor was sent, and how many numbers were not tried.
fn unsent(
    cx: &Context,
    working_copy: &WorkingCopy,
    session: Option<&Session>,
    numbers: &[usize],
    limit: usize,
) -> Result<(Vec<(usize, Record)>, usize)> {
    let (mut found, mut tried) = (Vec::new(), 0);
    while found.len() < limit && tried < numbers.len().min(MOST_TRIED) {
        if let Some(record) = lookup::lesson_at(cx, &working_copy.repo, numbers[tried])?
            && !remembers_writing(cx, session, &record)
            && !ledger::was_sent(cx, &working_copy.repo, &cx.store.record_label(&record.id)?)?
        {
            found.push((numbers[tried], record));
        }
        tried += 1;
    }
    Ok((found, numbers.len() - tried))
}

fn remembers_writing(cx: &Context, session: Option<&Session>, record: &Record) -> bool {
    let is_own = match &record.session {
        Some(_) => record.session == cx.caller.writer.session,
        // Some clients give their shell no session id.
        None => record.author == cx.agent() && session.is_some_and(|session| record.created_at >= session.started_at),
    };
    let is_forgotten = session.and_then(|session| session.forgot_at).is_some_and(|at| record.created_at <= at);
    !is_forgotten && is_own && cx.caller.subagent.is_none()
}
