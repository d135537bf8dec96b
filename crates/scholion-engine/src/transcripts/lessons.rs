//! From a lesson to the record that quotes it.

use scholion_code::fingerprint_bytes;
use scholion_model::record::{AGENT_AGREED, FIX_FAILED, FIX_WORKED};
use scholion_model::{Captured, CapturedKind, Kind, Record, Repo, Result, limits, secrets, text};
use scholion_transcript::{Finding, Fix, Lesson, Reason, plain_words};

use crate::context::Context;
use crate::records::draft::blank_record;
use crate::transcripts::paths::Paths;

const QUOTE_CHARS: usize = 1000;
/// A longer command holds a script of its own, and is of no use to another session.
const COMMAND_CHARS: usize = 400;
const MOST_ERROR_LINES: usize = 4;

/// Returns the record with no anchors yet, or `None` if it was purged or is not worth keeping.
pub(crate) fn record_of(
    cx: &Context,
    repo: &Repo,
    lesson: &Lesson,
    client: &str,
    paths: &Paths<'_>,
) -> Result<Option<Record>> {
    if is_purged(cx, repo, &lesson.finding)? {
        return Ok(None);
    }
    let shown = |text: &str, most: usize| quote(&paths.shortened(text), most);
    let (what, kind, summary, body, error) = match &lesson.finding {
        Finding::Correction { words, reply, .. } => {
            let summary = format!("the user said: \"{}\"", quote(words, limits::SUMMARY_CHARS - 17));
            let whole = Some(quote(words, QUOTE_CHARS)).filter(|whole| !summary.contains(whole));
            let reply = reply.as_ref().map(|reply| format!("{AGENT_AGREED}\"{}\"", quote(reply, QUOTE_CHARS)));
            (CapturedKind::Correction, Kind::Decision, summary, [whole, reply], None)
        }
        Finding::DeadEnd { tried, is_removal, reason: Reason { user_said, agent_said, failed }, .. } => {
            let summary = match is_removal {
                true => format!("took out `{}` and had to put it back", quote(tried, 100)),
                false => format!("tried `{}` and took it back", quote(tried, 100)),
            };
            let by_user = user_said.as_ref().map(|said| format!("The user said: \"{}\"", quote(said, QUOTE_CHARS)));
            let by_agent = agent_said.as_ref().map(|said| format!("The agent said: \"{}\"", quote(said, QUOTE_CHARS)));
            // Where the user objected, a check that failed meanwhile was not the reason.
            let failed = failed.as_ref().filter(|_| user_said.is_none());
            let by_check = failed.map(|(command, errors)| {
                let error = errors.first().map_or(String::new(), |error| format!(": {}", shown(error, 200)));
                format!("`{}` failed{error}", shown(command, 80))
            });
            let lines = failed.iter().flat_map(|(_, errors)| errors).take(MOST_ERROR_LINES);
            let error = lines.map(|line| shown(line, 300)).reduce(|all, line| all + "\n" + &line);
            (CapturedKind::DeadEnd, Kind::Attempt, summary, [by_user.or(by_agent), by_check], error)
        }
        Finding::Fix(Fix { failed, error, worked }) => {
            let [failed, worked] = [failed, worked].map(|command| shown(command, COMMAND_CHARS));
            if failed.ends_with('…') || worked.ends_with('…') {
                return Ok(None);
            }
            // Where it happened would fill the line, and leave no room for what did.
            let message =
                error.split_once(": ").filter(|(place, _)| place.contains('/')).map_or(error.as_str(), |(_, it)| it);
            let [short, error_line, works] =
                [(failed.as_str(), 45), (message, 50), (&worked, 75)].map(|(text, most)| shown(text, most));
            let summary = format!("`{short}` failed with \"{error_line}\"; `{works}` worked");
            let body = [Some(format!("{FIX_FAILED}{failed}")), Some(format!("{FIX_WORKED}{worked}"))];
            (CapturedKind::Fix, Kind::Note, summary, body, Some(shown(error, 300)))
        }
    };
    let record = blank_record(cx, repo, None, kind, summary, body.into_iter().flatten().collect::<Vec<_>>().join("\n"));
    let (session, observed_at) = (quote(&lesson.session, 200), lesson.at.min(record.created_at));
    let captured = Captured {
        what,
        session: session.clone(),
        lines: lesson.lines,
        count: 1,
        seen_at: observed_at,
        is_confirmed: false,
    };
    let [id, _] = ids(cx, repo, &key_of(&lesson.finding));
    let (author, session, captured) = (client.to_owned(), Some(session), Some(captured));
    Ok(Some(Record { id, author, session, observed_at, error, captured, authenticated: false, ..record }))
}

/// Returns the fix that a captured record holds.
pub(crate) fn fix_in(record: &Record) -> Option<Fix> {
    let line = |start: &str| record.body.lines().find_map(|line| line.strip_prefix(start)).map(str::to_owned);
    Some(Fix { failed: line(FIX_FAILED)?, error: record.error.clone()?, worked: line(FIX_WORKED)? })
}

/// A dead end that quotes a purged correction would bring its text back.
pub(crate) fn is_purged(cx: &Context, repo: &Repo, finding: &Finding) -> Result<bool> {
    if let Finding::DeadEnd { reason: Reason { user_said: Some(words), .. }, .. } = finding
        && are_purged_words(cx, repo, words)?
    {
        return Ok(true);
    }
    has_tombstone(cx, repo, &key_of(finding))
}

pub(crate) fn are_purged_words(cx: &Context, repo: &Repo, words: &str) -> Result<bool> {
    has_tombstone(cx, repo, &correction_key(words))
}

fn has_tombstone(cx: &Context, repo: &Repo, key: &str) -> Result<bool> {
    let [own, other] = ids(cx, repo, key);
    Ok(cx.store.is_erased(&own)? || cx.store.is_erased(&other)?)
}

/// An id comes from what the lesson says, so that it is stored once and stays purged. In a shared database each
/// machine has its own. The second id is the one that the other kind of store would give.
fn ids(cx: &Context, repo: &Repo, key: &str) -> [String; 2] {
    let machines = if cx.is_shared() { [cx.machine.as_str(), ""] } else { ["", cx.machine.as_str()] };
    machines.map(|machine| fingerprint_bytes([&repo.id, machine, key].join("\0").as_bytes()))
}

fn key_of(finding: &Finding) -> String {
    match finding {
        Finding::Correction { words, .. } => correction_key(words),
        Finding::DeadEnd { edits, tried, .. } => {
            format!("dead end\0{}\0{tried}", edits.first().map_or("", |edit| &edit.path))
        }
        Finding::Fix(fix) => format!("fix\0{}", fix.change()),
    }
}

fn correction_key(words: &str) -> String {
    format!("correction\0{}", plain_words(words))
}

/// Text is redacted before it is cut, since half a secret might not be recognised.
pub(crate) fn quote(text: &str, most_chars: usize) -> String {
    text::cut_at_word(&text::one_line(&secrets::redact(text)), most_chars).into_owned()
}
