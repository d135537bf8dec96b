//! The captured records that wait for a decision, each with the turns that it came from.

use std::path::Path;

use scholion_model::{Record, Repo, Result};
use scholion_pack::ShownRecord;
use scholion_store::RecordFilter;
use scholion_transcript::{Event, Step, Transcript, errors_of};

use crate::context::Context;
use crate::dashboard::details::{DetailReader, Details};
use crate::dashboard::paged::Paged;
use crate::records::index;
use crate::records::reader::Reader;
use crate::repos::files::Files;
use crate::repos::location;
use crate::repos::working_copy::WorkingCopy;
use crate::transcripts::{consent, lessons};
use crate::workspaces::read;

const RECORDS: usize = 20;
/// A longer stretch keeps half of these from its start, and half from its end.
const MOST_TURNS: usize = 8;
const TURN_CHARS: usize = 400;
/// A session may have had many subagents, and each transcript takes a reading.
const MOST_TRANSCRIPTS: usize = 8;

pub struct InboxPage {
    /// The newest comes first.
    pub records: Paged<InboxItem>,
    pub details: Details,
    /// The caller's token does not show that they are this machine's user, so nothing is listed.
    pub is_withheld: bool,
}

pub struct InboxItem {
    pub record: ShownRecord,
    /// There are none if the transcript is gone, or may no longer be read.
    pub turns: Vec<Turn>,
}

#[derive(Debug, PartialEq)]
pub struct Turn {
    /// This says who spoke or what was done, in a word or two.
    pub label: &'static str,
    pub text: String,
}

/// Returns the numbers of the records that wait.
pub(crate) fn waiting(cx: &Context, repo: &Repo) -> Result<Vec<usize>> {
    cx.store.record_numbers(&repo.id, &RecordFilter { is_captured: true, ..RecordFilter::default() })
}

pub(crate) fn inbox_page(cx: &Context, page: usize) -> Result<InboxPage> {
    let working_copy = read::working_copy(cx, &location::locate(cx)?, None)?;
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let reader = Reader::new(cx, &working_copy, &disk);
    let details = DetailReader::new(&reader);
    let Paged { items: numbers, page, pages, total } = Paged::of(waiting(cx, &working_copy.repo)?, page, RECORDS, Ok)?;
    let (mut items, is_on) = (Vec::new(), consent::is_on(cx, &working_copy.repo, &working_copy.checkout)?);
    for number in numbers {
        let Some(found) = cx.store.record_at(&working_copy.repo.id, number as u32)? else { continue };
        details.add(&found.record)?;
        let turns = turns_of(cx, &working_copy, &found.record, is_on)?;
        items.push(InboxItem { record: reader.show(&found.record)?, turns });
    }
    Ok(InboxPage {
        records: Paged { items, page, pages, total },
        details: details.take(),
        is_withheld: cx.role.is_some(),
    })
}

/// The turns are read from the transcript each time, since no copy of one is ever kept.
fn turns_of(cx: &Context, working_copy: &WorkingCopy, record: &Record, is_capture_on: bool) -> Result<Vec<Turn>> {
    let Some(captured) = &record.captured else { return Ok(Vec::new()) };
    let rows = cx.store.transcripts_of(&cx.machine, &record.repo_id, &captured.session)?;
    for row in rows.iter().filter(|row| is_capture_on || row.is_named).take(MOST_TRANSCRIPTS) {
        let Ok(Some(transcript)) = Transcript::open(Path::new(&row.path)) else { continue };
        let events = transcript.events_around(captured.lines).unwrap_or_default();
        // A subagent's lines have the same session, so the time tells which transcript is meant.
        if rows.len() > 1 && events.iter().all(|event| event.at != record.observed_at) {
            continue;
        }
        let mut events_shown = Vec::new();
        for event in events {
            if let Step::User(words) | Step::Refusal { reason: words, .. } = &event.step
                && lessons::are_purged_words(cx, &working_copy.repo, words)?
            {
                continue;
            }
            events_shown.push(event);
        }
        let folder = transcript.header.folder.unwrap_or_default();
        return Ok(turns(&events_shown, captured.lines[0], &folder));
    }
    Ok(Vec::new())
}

/// Returns the turns from the line `first` on, after the one that led to them.
fn turns(events: &[Event], first: u32, folder: &str) -> Vec<Turn> {
    let (before, own): (Vec<&Event>, Vec<&Event>) = events.iter().partition(|event| event.line < first);
    let mut turns = Vec::from_iter(own.into_iter().filter_map(|event| turn(event, folder)));
    if turns.is_empty() {
        return turns;
    }
    turns.splice(0..0, before.into_iter().rev().find_map(|event| turn(event, folder)));
    turns.dedup();
    if turns.len() > MOST_TURNS + 1 {
        let left_out = MOST_TURNS / 2..turns.len() - MOST_TURNS / 2;
        let gap = Turn { label: "…", text: format!("{} more steps", left_out.len()) };
        turns.splice(left_out, [gap]);
    }
    turns
}

/// An edit is only named, and of an output only its error is given, since either may hold a private file's text.
fn turn(event: &Event, folder: &str) -> Option<Turn> {
    let (label, text) = match &event.step {
        Step::User(words) => ("User", words.clone()),
        Step::Refusal { reason, .. } => ("User refused", reason.clone()),
        Step::Agent(words) => ("Agent", words.clone()),
        Step::Edit(edit) => (
            "Edited",
            Path::new(&edit.path).strip_prefix(folder).map_or(edit.path.clone(), |path| path.display().to_string()),
        ),
        Step::Run(run) => match errors_of(run).first() {
            Some(error) => ("Failed", format!("{}: {error}", run.command)),
            None if run.exit_code != 0 => ("Failed", run.command.clone()),
            None => ("Ran", run.command.clone()),
        },
        Step::Read(_) | Step::Todos(_) | Step::Rewind(_) => return None,
    };
    Some(Turn { label, text: lessons::quote(&text, TURN_CHARS) })
}

#[cfg(test)]
mod tests {
    use scholion_model::Time;

    use super::*;

    #[test]
    fn a_long_stretch_keeps_its_ends_and_the_turn_that_led_to_it() {
        let said = |line: u32| Event { line, at: Time(0), session: String::new(), step: Step::Agent(line.to_string()) };
        let events: Vec<Event> = (1..=20).map(said).collect();
        let texts: Vec<String> = turns(&events, 5, "").into_iter().map(|turn| turn.text).collect();
        assert_eq!(texts, ["4", "5", "6", "7", "9 more steps", "17", "18", "19", "20"]);
        assert_eq!(turns(&events, 21, ""), []);
    }
}
