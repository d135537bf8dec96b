//! Putting records in the store, each thing once.

use scholion_model::{Anchor, Code, Error, EventKind, Record, Result, Step, Task, text};

use crate::context::Context;
use crate::records::anchors::Snippets;
use crate::records::{corrections, dead_ends, lookup};
use crate::workspaces::fence;

/// Stores them in one transaction, as the task's owner if there is a task. Returns the task and the records as stored.
pub(crate) fn write_records(
    cx: &Context,
    task: Option<&Task>,
    records: &[Record],
    snippets: &Snippets,
) -> Result<(Option<Task>, Vec<Record>)> {
    let store = || store_records(cx, records, snippets);
    let Some(task) = task else { return Ok((None, cx.store.write(store)?)) };
    let write = |task: &mut Task| {
        let stored = store()?;
        match &*records.iter().zip(&stored).filter(|(given, stored)| given.id == stored.id).collect::<Vec<_>>() {
            [] => {}
            [(only, _)] => {
                fence::log_event(cx, task, EventKind::Recorded, &format!("{}: {}", only.kind, only.summary))?
            }
            several => fence::log_event(cx, task, EventKind::Recorded, &text::counted(several.len(), "record"))?,
        }
        Ok(stored)
    };
    let (task, stored) = fence::write_as_owner(cx, task, Step::Write, write).map_err(keep_text_hint)?;
    Ok((Some(task), stored))
}

/// Returns each as stored, which for one that says nothing new is the earlier record. Call it inside a transaction.
pub(crate) fn store_records(cx: &Context, records: &[Record], snippets: &Snippets) -> Result<Vec<Record>> {
    store_snippets(cx, snippets)?;
    let store = |record: &Record| {
        let Some(earlier) = said_before(cx, record)? else {
            return add_record(cx, record).map(|_| record.clone());
        };
        cx.warn(format!("{} says this already, so no second one was added", cx.store.record_label(&earlier.id)?));
        let code = |anchors: &[Anchor]| {
            let mut prints: Vec<_> =
                anchors.iter().map(|anchor| anchor.written.as_ref().map(|form| form.fingerprint.clone())).collect();
            prints.sort();
            prints
        };
        // Saying it again of code that has changed is saying that it still holds.
        if code(&earlier.anchors) != code(&record.anchors) {
            corrections::add_confirmation(cx, &earlier, record.anchors.clone(), true)?;
        }
        Ok(Record { anchors: record.anchors.clone(), ..earlier })
    };
    records.iter().map(store).collect()
}

fn said_before(cx: &Context, record: &Record) -> Result<Option<Record>> {
    for earlier in cx.store.records_like(record)?.into_iter().map(|found| found.record) {
        let is_in_view = earlier.branch == record.branch || earlier.base.is_none();
        if record.is_lesson()
            && earlier.is_lesson()
            && !earlier.is_unconfirmed()
            && is_in_view
            && lookup::is_current(cx, &earlier, record.task_id.as_deref())?
        {
            return Ok(Some(earlier));
        }
    }
    Ok(None)
}

/// Returns whether it was new.
pub(crate) fn add_record(cx: &Context, record: &Record) -> Result<bool> {
    Ok(cx.store.add_record(record)? && dead_ends::add_lookup_keys(cx, record).map(|()| true)?)
}

pub(crate) fn store_snippets(cx: &Context, snippets: &Snippets) -> Result<()> {
    for (hash, text) in snippets {
        if !cx.store.is_erased(hash)? {
            cx.store.add_snippet(hash, text)?;
        }
    }
    Ok(())
}

/// Agents rarely retry, so a refused write says how to keep its text.
pub(crate) fn keep_text_hint(error: Error) -> Error {
    match error.code {
        Code::ClaimLost | Code::WrongState => {
            Error { hint: format!("to keep this text, run it again with --no-task; {}", error.hint), ..error }
        }
        _ => error,
    }
}
