//! Telling an agent that it has come to a known dead end.

use scholion_model::{Record, Result};
use scholion_pack::{ShownRecord, note};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::packs::ledger;
use crate::records::reader::Reader;
use crate::records::{dead_ends, index};
use crate::repos::changes::changed_files;
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::current_task;

pub(crate) const BUDGET: usize = 400;

/// Warns once each time that the files in `checkout` come to hold a failed change.
pub(crate) fn warn_of_repeats(cx: &Context, quick: &WorkingCopy, checkout: &Checkout) -> Result<String> {
    if !dead_ends::has_kept_diffs(cx, &quick.repo)? {
        return Ok(String::new());
    }
    let working_copy = WorkingCopy::new(
        quick.repo.clone(),
        current_task::task_at(cx, checkout)?,
        checkout.clone(),
        checkout.status()?,
    );
    let index = index::outline_cache(cx, &working_copy.repo);
    let repeated = dead_ends::repeated_in(
        cx,
        &working_copy.repo,
        &changed_files(&working_copy, &Files::on_disk(checkout, index.as_ref()))?,
    )?;
    let prefix = format!("held:{}:", checkout.root.display());
    if let Some(name) = cx.ledger_name() {
        let is_over =
            |item: &&String| item.strip_prefix(&prefix).is_some_and(|id| repeated.iter().all(|record| record.id != id));
        for item in cx.store.ledger(cx.agent(), &name, &working_copy.repo.id)?.keys().filter(is_over) {
            let _ = cx.store.write_lightly(|| cx.store.remove_from_ledger(cx.agent(), &name, item));
        }
    }
    alert(cx, &working_copy, "this change was tried before, and failed", &prefix, repeated)
}

pub(crate) fn recall_for_output(cx: &Context, working_copy: &WorkingCopy, output: &str) -> Result<String> {
    alert(
        cx,
        working_copy,
        "this error has been seen before",
        "error:",
        dead_ends::errors_in(cx, &working_copy.repo, output)?,
    )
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
    if !new.is_empty() {
        tracing::info!(records = new.len(), "{reason}");
    }
    let index = new.first().and_then(|_| index::outline_cache(cx, &working_copy.repo));
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let reader = Reader::new(cx, working_copy, &disk);
    let shown: Vec<ShownRecord> = new.iter().map(|record| reader.show(record)).collect::<Result<_>>()?;
    let note = note(reason, &shown, BUDGET, None);
    ledger::enter_in_ledger(cx, &working_copy.repo, &[sent, note.sent].concat());
    Ok(note.text)
}
