//! The records that someone should look at again, each with the command that settles it.

use std::cmp::Reverse;

use schemars::JsonSchema;
use scholion_code::near_duplicates;
use scholion_model::{Freshness, Record, Result, named_enum, text};
use scholion_pack::ShownRecord;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::changed_since::change_since;
use crate::records::private::PrivatePaths;
use crate::records::reader::Reader;
use crate::records::{index, lookup};
use crate::repos::files::Files;
use crate::repos::location;
use crate::workspaces::{landed, prepare};

/// Only so many changed records get their change in words, since each takes a diff.
const MOST_DESCRIBED: usize = 200;
/// All records are counted, and so many of each sort are listed unless all are asked for.
const MOST_LISTED: usize = 10_000;
/// Near-duplicates are looked for among the newest so many records.
const MOST_COMPARED: usize = 50_000;
const QUOTE_CHARS: usize = 70;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AuditRequest {
    /// List every current record, in doubt or not.
    pub all: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct AuditReply {
    /// The disputed ones, then the gone, then the changed; the newest first within each.
    pub records: Vec<ShownRecord>,
    pub checked: usize,
    /// A record counts under the first of these that applies.
    pub disputed: usize,
    pub gone: usize,
    pub changed: usize,
    /// These are not in doubt, but each says nearly what a newer one does.
    #[serde(default)]
    pub duplicates: Vec<ShownRecord>,
    /// These are not in doubt, but were captured and wait for a decision.
    #[serde(default)]
    pub captured: Vec<ShownRecord>,
    /// There is one for each record that is in doubt, a duplicate or captured.
    #[serde(default)]
    pub advice: Vec<AuditAdvice>,
}

named_enum! {
    pub enum Concern {
        Disputed = "disputed",
        Gone = "gone",
        Changed = "changed",
        Duplicate = "duplicate",
        Captured = "captured",
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AuditAdvice {
    /// This is the record's id.
    pub id: String,
    pub concern: Concern,
    /// This says what has changed, where the record's own line does not.
    pub detail: String,
    /// This is the command that most likely settles it.
    pub command: String,
}

impl AuditReply {
    pub fn in_doubt(&self) -> usize {
        self.disputed + self.gone + self.changed
    }

    fn advise(&mut self, record: &ShownRecord, concern: Concern, detail: String, command: String) {
        self.advice.push(AuditAdvice { id: record.id.clone(), concern, detail, command });
    }
}

/// Judges every current record against the caller's files. Code that the caller cannot see is not in doubt.
pub(crate) fn audit(cx: &Context, request: &AuditRequest) -> Result<AuditReply> {
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let working_copy = prepare::current(cx, &location)?;
    let private = PrivatePaths::of(cx, Some(&working_copy.repo.id))?;
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let (reader, mut reply, mut sound) = (Reader::new(cx, &working_copy, &disk), AuditReply::default(), Vec::new());
        let numbers = Vec::from_iter((0..cx.store.record_count(&working_copy.repo.id)? as usize).rev());
        lookup::each_lesson(cx, &working_copy, &numbers, |number, record| {
            if number % 1000 == 0 {
                (cx.bulk_progress)(numbers.len() - number, numbers.len());
            }
            let (shown, advised) = (reader.show(&record)?, reply.advice.len());
            let (confirm, retire) = (format!("av confirm {}", shown.id), |reason: &str| retire_command(&shown, reason));
            reply.checked += 1;
            match shown.freshness {
                _ if let Some(dispute) = shown.disputes.last().filter(|_| shown.is_disputed()) => {
                    reply.disputed += 1;
                    reply.advise(
                        &shown,
                        Concern::Disputed,
                        String::new(),
                        retire(&text::cut_at_word(&dispute.reason, QUOTE_CHARS)),
                    );
                }
                Freshness::Gone => {
                    reply.gone += 1;
                    reply.advise(&shown, Concern::Gone, String::new(), retire("Its code is gone"));
                }
                Freshness::Changed => {
                    reply.changed += 1;
                    let described = (reply.changed <= MOST_DESCRIBED).then(|| what_changed(&reader, &private, &record));
                    let (detail, is_taken_back) = described.transpose()?.unwrap_or_default();
                    reply.advise(
                        &shown,
                        Concern::Changed,
                        detail,
                        if is_taken_back { retire("It was taken back") } else { confirm },
                    );
                }
                _ if shown.captured.is_some() => {
                    reply.advise(&shown, Concern::Captured, String::new(), confirm);
                    reply.captured.push(shown.clone());
                }
                _ => sound.extend((sound.len() < MOST_COMPARED).then(|| shown.clone())),
            }
            let listed = if shown.is_in_doubt() { reply.records.len() } else { reply.captured.len() };
            if !request.all && listed >= MOST_LISTED {
                reply.advice.truncate(advised);
                reply.captured.truncate(MOST_LISTED);
            } else if request.all || shown.is_in_doubt() {
                reply.records.push(shown);
            }
            Ok(())
        })?;
        (cx.bulk_progress)(numbers.len(), numbers.len());
        if reply.records.len() < reply.in_doubt() {
            cx.warn(format!(
                "only the newest {MOST_LISTED} that are in doubt are listed; `av records --freshness` pages them"
            ));
        }
        add_duplicates(&mut reply, &sound);
        reply.records.sort_by_key(|record| (!record.is_disputed(), Reverse(record.freshness)));
        Ok(reply)
    })
}

fn retire_command(record: &ShownRecord, reason: &str) -> String {
    format!("av retire {} --reason {}", record.id, text::shell_word(reason))
}

/// `records` come newest first, so of each pair the older one is listed.
fn add_duplicates(reply: &mut AuditReply, records: &[ShownRecord]) {
    let file = |anchor: &'_ String| anchor.split(':').next().unwrap_or("").to_owned();
    let may_pair = |a: usize, b: usize| {
        let [a, b] = [&records[a], &records[b]];
        let shares_a_file = a.anchors.iter().any(|own| b.anchors.iter().any(|other| file(own) == file(other)));
        // A task's record may yet be dropped, and so takes the place of none.
        (shares_a_file || a.anchors.is_empty() || b.anchors.is_empty())
            && (b.not_on_trunk.is_none() || a.not_on_trunk == b.not_on_trunk)
    };
    for [older, newer] in near_duplicates(&records.iter().map(|record| &*record.summary).collect::<Vec<_>>(), &may_pair)
    {
        let (older, newer) = (&records[older], &records[newer]);
        let detail = format!("{} says: {}", newer.id, newer.summary);
        reply.advise(older, Concern::Duplicate, detail, retire_command(older, &format!("{} says the same", newer.id)));
        reply.duplicates.push(older.clone());
    }
}

/// Returns the first change to the record's code in one line, and whether that took the record's own change back.
fn what_changed(reader: &Reader<'_>, private: &PrivatePaths, record: &Record) -> Result<(String, bool)> {
    let places = reader.locate(record)?;
    let Some((anchor, located)) = record.anchors.iter().zip(&places).find(|(_, it)| it.freshness > Freshness::Moved)
    else {
        return Ok(Default::default());
    };
    if located.freshness == Freshness::Gone {
        return Ok((format!("{} is gone", located.spec), false));
    }
    if private.contains(&anchor.path) || private.contains(&located.spec.path) {
        return Ok(Default::default());
    }
    let change = change_since(reader.cx, reader.files, anchor, &located.spec)?;
    let lines = |sign: char| {
        change.diff.lines().filter_map(move |line| line.strip_prefix(sign)).filter(|it| !it.trim().is_empty())
    };
    let quoted = |line: &str| format!("`{}`", text::cut_at_word(line.trim(), QUOTE_CHARS));
    let mut said = match [lines('-').next(), lines('+').next()].map(|line| line.map(quoted)) {
        [Some(old), Some(new)] => format!("{old} is now {new}"),
        [Some(old), None] => format!("{old} is gone"),
        [None, Some(new)] => format!("{new} is new"),
        [None, None] if change.is_of_context => "what encloses it, or a constant that it uses".to_owned(),
        [None, None] => String::new(),
    };
    let more = lines('-').count().max(lines('+').count()).saturating_sub(1);
    if more > 0 {
        said += &format!(", and {}", text::counted(more, "more line"));
    }
    Ok((said, change.is_taken_back))
}
