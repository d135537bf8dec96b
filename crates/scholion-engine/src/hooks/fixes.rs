//! Naming the form of a command that got past this error before.

use std::cmp::Reverse;

use scholion_model::{Repo, Result, secrets, text};
use scholion_pack::count_tokens;
use scholion_store::{LookupKey, Usage};
use scholion_transcript::{Run, error_key, errors_of};

use crate::context::Context;
use crate::packs::ledger;
use crate::records::{corrections, lookup};
use crate::transcripts::lessons;

/// The most telling errors come first, and a later one is often only an effect.
const MOST_ERRORS: usize = 2;

pub(crate) fn name_fix(cx: &Context, repo: &Repo, run: &Run) -> Result<String> {
    if cx.store.lookup_keys(&repo.id, LookupKey::Fix, 1)?.is_empty() {
        return Ok(String::new());
    }
    let errors = errors_of(run);
    let mut found = Vec::new();
    for key in errors.iter().take(MOST_ERRORS).map(|line| error_key(&secrets::redact(line))) {
        for number in cx.store.records_with_key(&repo.id, LookupKey::Fix, &key)? {
            let Some(record) = cx.store.record_at(&repo.id, number as u32)?.map(|found| found.record) else { continue };
            if !lookup::is_current(cx, &record, None)? {
                continue;
            }
            let is_disputed =
                corrections::shown_disputes(cx, &record)?.last().is_some_and(|it| it.answered_by.is_none());
            let fix = lessons::fix_in(&record).filter(|fix| !is_disputed && fix.suits(&run.command));
            found.extend(fix.map(|fix| (record, fix, key.clone())));
        }
    }
    found.sort_by_key(|(record, ..)| Reverse(record.captured.as_ref().map(|it| (it.count, it.seen_at))));
    let Some((record, fix, key)) = found.first() else { return Ok(String::new()) };
    let origin = if record.is_unconfirmed() { "captured" } else { "recorded" };
    let label = cx.store.record_label(&record.id)?;
    let line = format!(
        "Scholion: this error has come before ({label}, {origin} {}, unverified). `{}` failed with it, and `{}` worked",
        record.observed_at.date(),
        text::cut_at_word(&fix.failed, 60),
        text::cut_at_word(&fix.worked, 200),
    );
    let item = format!("fix:{}:{}", record.id, scholion_code::fingerprint_bytes(key.as_bytes()));
    let told = ledger::tell_once(cx, repo, item, text::one_line(&line) + "\n")?;
    if !told.is_empty() && cx.ledger_name().is_some() {
        let usage = Usage { note_tokens: count_tokens(&told), alarms: 1, ..Usage::default() };
        let _ = cx.store.write_lightly(|| ledger::count_sent(cx, repo, usage, &[(label, String::new())]));
    }
    Ok(told)
}
