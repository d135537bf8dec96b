//! Bringing up a file's records and conventions when it is opened or changed.

use std::collections::BTreeMap;
use std::path::Path;

use scholion_code::{Query, TextView};
use scholion_model::{Freshness, Kind, Record, Result, Session, text};
use scholion_pack::{Note, ShownRecord, count_tokens, note};

use crate::context::Context;
use crate::hooks::named_files::NamedFile;
use crate::packs::alerts::BUDGET;
use crate::packs::{build, ledger, sessions};
use crate::records::index::Indexes;
use crate::records::moved_here::{Effort, records_on_folders};
use crate::records::reader::Reader;
use crate::records::{index, lookup};
use crate::repos::files::Files;
use crate::repos::globs::glob_matches;
use crate::repos::working_copy::WorkingCopy;

/// This is more than fit in the budget.
const MOST_SHOWN: usize = 16;
/// So many captured records come with one file.
const MOST_CAPTURED: usize = 2;
/// How many of a file's best records are tried for one that has not been sent.
const MOST_TRIED: usize = 400;
/// A record on the whole file or its folder counts as this many lines away: after those on the very lines.
const WHOLE_FILE: u32 = 1;

/// The part of a file that the agent has read or written.
#[derive(Clone, Copy)]
pub(crate) enum FilePart<'a> {
    Whole,
    Lines([u32; 2]),
    /// This is the text that an edit has put there.
    Text(&'a str),
    Unknown,
}

pub(crate) fn recall_for_files(cx: &Context, files: &[NamedFile], part: FilePart<'_>) -> Result<String> {
    let mut text = String::new();
    for file in files {
        let (repo, room) = (&file.working_copy.repo, BUDGET.saturating_sub(count_tokens(&text)));
        let note =
            index::with_indexes(cx, repo, |indexes| cx.store.read(|| recall_for_file(cx, indexes, file, part, room)))?;
        ledger::enter_note(cx, repo, &note, 0);
        text += &note.text;
    }
    Ok(text)
}

fn recall_for_file(
    cx: &Context,
    indexes: &Indexes,
    NamedFile { working_copy, path }: &NamedFile,
    part: FilePart<'_>,
    budget: usize,
) -> Result<Note> {
    let mut conventions = Vec::new();
    for convention in build::conventions_for(cx, working_copy, &[path])? {
        if glob_matches(&convention.glob, &[path]).is_some()
            && !ledger::was_sent(cx, &working_copy.repo, &convention.id)?
        {
            conventions.push(convention);
        }
    }
    let view = index::record_view(cx, indexes, &working_copy.repo)?;
    let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
    let reader = Reader::new(cx, working_copy, &disk);
    cx.store.read_ahead(|| reader.records_on_file(&view, path, Effort::Quick).map(drop))?;
    let mut numbers = reader.records_on_file(&view, path, Effort::Quick)?;
    numbers.extend(records_on_folders(&view, path)?);
    numbers.sort_unstable();
    numbers.dedup();
    if numbers.is_empty() && conventions.is_empty() {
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
    let distances = distances(&view, &disk, path, part)?;
    let distance = |number: usize| distances.get(&number).copied().unwrap_or(WHOLE_FILE);
    numbers.sort_by(|&a, &b| distance(a).cmp(&distance(b)).then(score(b).total_cmp(&score(a))).then(b.cmp(&a)));
    let Unsent { mut found, untried, known_dead_ends } =
        unsent(cx, working_copy, session.as_ref(), &numbers, MOST_SHOWN)?;
    // What did not fit the first time must not trickle in at each edit.
    let file_key = format!("file:{path}");
    if !matches!(part, FilePart::Whole) && ledger::was_sent(cx, &working_copy.repo, &file_key)? {
        let is_new = |record: &Record| session.as_ref().is_some_and(|session| record.created_at >= session.started_at);
        found.retain(|(number, record)| distance(*number) == 0 || is_new(record));
    }
    tracing::info!(on_file = numbers.len(), new_to_session = found.len(), "records for a file");
    // Among those that share no word with the work, dead ends come first.
    found.sort_by_key(|(number, record)| {
        (distance(*number), if score(*number) > 0.0 { Kind::Attempt } else { record.kind })
    });

    // What was only captured comes last, and the less of it the more sessions have passed without it.
    let mut with_age = Vec::new();
    for (number, record) in found {
        with_age.push((lookup::sessions_since_captured(cx, &record)?, (number, record)));
    }
    with_age.sort_by_key(|(sessions_since, (number, _))| sessions_since.map(|count| (distance(*number), count)));
    let (count, written) =
        (with_age.len(), with_age.iter().filter(|(sessions_since, _)| sessions_since.is_none()).count());
    let found: Vec<(usize, Record)> =
        with_age.into_iter().take(written + MOST_CAPTURED).map(|(_, found)| found).collect();
    let untried = untried + count - found.len();

    let show = |(_, record): &(usize, Record)| {
        let places = reader.locate(record)?;
        let main_anchor =
            places.iter().position(|located| Path::new(path).starts_with(&located.spec.path)).unwrap_or(0);
        Ok(ShownRecord { main_anchor, ..reader.show_at(record, &places)? })
    };
    let mut shown = found.iter().map(show).collect::<Result<Vec<_>>>()?;
    shown.sort_by_key(|record| {
        (
            record.captured.is_some(),
            record.freshness == Freshness::Gone || record.is_elsewhere() || record.is_disputed(),
        )
    });
    let all = shown.clone();
    shown.retain(|record| !record.is_quoted_in(&all));
    shown.retain(|record| !known_dead_ends.iter().any(|known| record.is_quoted_by(&known.body)));
    let command = format!("av why {}", text::shell_path(path));
    let mut note = note(&format!("recorded about {path}"), &conventions, &shown, budget, Some((&command, untried)));
    note.sent.extend((!note.sent.is_empty()).then_some((file_key, String::new())));
    Ok(note)
}

/// Returns, for each record on a symbol of the file, how many lines that symbol is from `part`.
fn distances(view: &TextView<'_>, disk: &Files<'_>, path: &str, part: FilePart<'_>) -> Result<BTreeMap<usize, u32>> {
    let (file, mut distances) = (disk.get(path)?, BTreeMap::new());
    let Some(text) = file.text() else { return Ok(distances) };
    let [first, last] = match part {
        FilePart::Whole | FilePart::Unknown => return Ok(distances),
        FilePart::Lines(lines) => lines,
        FilePart::Text(written) => {
            let Some(at) = text.find(written.trim()).filter(|_| !written.trim().is_empty()) else {
                return Ok(distances);
            };
            [at, at + written.trim().len()].map(|end| 1 + text[..end].matches('\n').count() as u32)
        }
    };
    let Some((_, outline)) = disk.parsed_for_anchors(path, &file) else { return Ok(distances) };
    let details = outline.details.iter().filter(|detail| detail.start <= last && first <= detail.end);
    for symbol in outline.symbols.iter().chain(details.take(MOST_TRIED)) {
        let gap = symbol.start.saturating_sub(last).max(first.saturating_sub(symbol.end));
        let distance = if gap == 0 { 0 } else { WHOLE_FILE + gap };
        for number in view.anchored(path, Some(&symbol.name))? {
            distances.entry(number).and_modify(|known: &mut u32| *known = distance.min(*known)).or_insert(distance);
        }
    }
    Ok(distances)
}

struct Unsent {
    found: Vec<(usize, Record)>,
    /// So many numbers were not tried.
    untried: usize,
    /// These were passed over, since the session has them.
    known_dead_ends: Vec<Record>,
}

/// Returns the first `limit` lessons that the session neither wrote nor was sent.
fn unsent(
    cx: &Context,
    working_copy: &WorkingCopy,
    session: Option<&Session>,
    numbers: &[usize],
    limit: usize,
) -> Result<Unsent> {
    let (mut found, mut known_dead_ends, mut tried) = (Vec::new(), Vec::new(), 0);
    while found.len() < limit && tried < numbers.len().min(MOST_TRIED) {
        // The first few are nearly always enough.
        if tried == 0 || tried == 2 * limit {
            let count = if tried == 0 { 2 * limit } else { MOST_TRIED };
            cx.store.preload(&working_copy.repo.id, numbers.iter().take(count).copied())?;
        }
        if let Some(record) = lookup::lesson_at(cx, working_copy, numbers[tried])? {
            let is_known = sessions::remembers_writing(cx, session, &record)
                || ledger::was_sent(cx, &working_copy.repo, &cx.store.record_label(&record.id)?)?;
            if !is_known {
                found.push((numbers[tried], record));
            } else if record.kind == Kind::Attempt {
                known_dead_ends.push(record);
            }
        }
        tried += 1;
    }
    Ok(Unsent { found, untried: numbers.len() - tried, known_dead_ends })
}
