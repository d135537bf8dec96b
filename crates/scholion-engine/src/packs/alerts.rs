//! Telling an agent that it has come to a known dead end, or that a record which it was given is disputed.

use scholion_model::{Freshness, Record, Result};
use scholion_pack::{ShownRecord, note};

use crate::context::Context;
use crate::packs::ledger;
use crate::records::reader::Reader;
use crate::records::{dead_ends, index, lookup};
use crate::repos::changes::changed_files;
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;

pub(crate) const BUDGET: usize = 400;
const REPEATED: &str = "this change was tried before, and failed";
const DISPUTED: &str = "a record that you were given has since been disputed";

/// Warns once each time that the working copy's files come to hold a failed change.
pub(crate) fn warn_of_repeats(cx: &Context, working_copy: &WorkingCopy) -> Result<String> {
    if !dead_ends::has_kept_diffs(cx, &working_copy.repo)? {
        return Ok(String::new());
    }
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let repeated = dead_ends::repeated_in(cx, working_copy, &disk, &changed_files(working_copy, &disk)?)?;
    let prefix = format!("held:{}:", working_copy.checkout.root.display());
    if let Some(name) = cx.ledger_name() {
        let is_over =
            |item: &&String| item.strip_prefix(&prefix).is_some_and(|id| repeated.iter().all(|record| record.id != id));
        for item in cx.store.ledger(cx.agent(), &name, &working_copy.repo.id)?.keys().filter(is_over) {
            let _ = cx.store.write_lightly(|| cx.store.remove_from_ledger(cx.agent(), &name, item));
        }
    }
    alert(cx, working_copy, REPEATED, &prefix, repeated)
}

pub(crate) fn recall_for_output(cx: &Context, working_copy: &WorkingCopy, output: &str) -> Result<String> {
    alert(
        cx,
        working_copy,
        "this error has been seen before",
        "error:",
        dead_ends::errors_in(cx, working_copy, output)?,
    )
}

/// Tells a session once of each dispute that has come since it was sent the record.
pub(crate) fn tell_of_disputes(cx: &Context, working_copy: &WorkingCopy) -> Result<String> {
    let Some(name) = cx.ledger_name() else { return Ok(String::new()) };
    let mut records = Vec::new();
    for (label, version, count) in cx.store.disputed_in_ledger(cx.agent(), &name, &working_copy.repo.id)? {
        if ShownRecord::disputes_in(&version) < count {
            records.extend(lookup::record_named(cx, &label).ok().map(|found| found.record));
        }
    }
    show(cx, working_copy, DISPUTED, &records)
}

/// Shows the records that the ledger does not have under `prefix`, even those that were sent for another reason.
fn alert(cx: &Context, working_copy: &WorkingCopy, reason: &str, prefix: &str, records: Vec<Record>) -> Result<String> {
    let (mut new, mut sent) = (Vec::new(), Vec::new());
    for record in records {
        let key = format!("{prefix}{}", record.id);
        if !ledger::was_sent(cx, &working_copy.repo, &key)? {
            sent.push((key, String::new()));
            new.push(record);
        }
    }
    let text = show(cx, working_copy, reason, &new)?;
    ledger::enter_in_ledger(cx, &working_copy.repo, &sent);
    Ok(text)
}

fn show(cx: &Context, working_copy: &WorkingCopy, reason: &str, records: &[Record]) -> Result<String> {
    if records.is_empty() {
        return Ok(String::new());
    }
    tracing::info!(records = records.len(), "{reason}");
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let reader = Reader::new(cx, working_copy, &disk);
    let mut shown: Vec<ShownRecord> = records.iter().map(|record| reader.show(record)).collect::<Result<_>>()?;
    // Repeating the change is what changed the code, so that is no reason to doubt the record.
    for record in shown.iter_mut().filter(|record| reason == REPEATED && record.freshness == Freshness::Changed) {
        record.freshness = Freshness::Fresh;
    }
    let is_alarm = reason != DISPUTED;
    let is_unexplained = reason == REPEATED && shown.iter().all(ShownRecord::is_revert_without_reason);
    let reason = if is_unexplained { "this change was made before, and reverted" } else { reason };
    let note = note(reason, &[], &shown, BUDGET, None);
    ledger::enter_note(cx, &working_copy.repo, &note, usize::from(is_alarm));
    Ok(note.text)
}
