//! Taking one thing out of the store, with all that quotes it.

use std::fs;
use std::path::PathBuf;

use scholion_model::{IoContext, Result, short};
use scholion_store::backups_of;
use scholion_vcs::FileLock;

use crate::context::Context;
use crate::ops::transfer::line::Line;
use crate::records::index;

pub(crate) const MASK: &str = "[purged]";

/// Applies a tombstone from elsewhere, and returns whether it was new.
///
/// After the last one, call [`close_gaps`] in the transaction and [`scrub_or_warn`] outside it.
pub(crate) fn erase(cx: &Context, id: &str) -> Result<bool> {
    erase_traces(cx, id).and_then(|_| cx.store.erase(id))
}

/// Returns the ids that the tombstones among these lines would erase, and that none has erased before.
pub(crate) fn newly_erased<'a>(cx: &Context, lines: impl Iterator<Item = &'a Line>) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    for line in lines {
        if let Line::Tombstone { id } = line
            && !cx.store.is_erased(id)?
        {
            ids.push(id.clone());
        }
    }
    Ok(ids)
}

pub(crate) fn close_gaps(cx: &Context) -> Result<()> {
    cx.store.repos()?.iter().try_for_each(|repo| cx.store.close_gaps(&repo.id))
}

/// What quotes the thing with this id, or is kept for it alone. Returns how many events and receipts that is.
pub(crate) fn erase_traces(cx: &Context, id: &str) -> Result<[usize; 2]> {
    let mut events = 0;
    if let Some(record) = cx.store.record(id)? {
        let quotes = [format!("{}: {}", record.kind, record.summary), record.summary.clone()];
        events = record.task_id.as_ref().map_or(Ok(0), |task| cx.store.mask_events(task, &quotes, MASK))?;
        let confirmations = cx.store.confirmations_of(id)?.into_iter().map(Line::Confirmation);
        for hash in confirmations.chain([Line::Record(record)]).flat_map(|line| line.snippets()) {
            cx.store.release_snippet(&hash, id)?;
        }
    }
    let record_id = cx.store.disputed_by(id)?;
    Ok([events, cx.store.remove_receipts(&format!(":{}", short(record_id.as_deref().unwrap_or(id))))?])
}

/// Clears the text that tombstones from elsewhere have erased, and warns of the copies that remain. Someone else's
/// purge never deletes a backup. Call it outside any transaction.
pub(crate) fn scrub_or_warn(cx: &Context, ids: &[String]) -> Result<()> {
    let holds_one = |backup: &PathBuf| {
        fs::read(backup).is_ok_and(|bytes| {
            let text = String::from_utf8_lossy(&bytes);
            ids.iter().any(|id| text.contains(id))
        })
    };
    let backups = backups_holding(cx, None).into_iter().filter(holds_one).map(|backup| backup.display().to_string());
    remove_fetched_memory(cx)?;
    scrub(cx, &[])?.into_iter().chain(backups).for_each(|copy| cx.warn(format!("purged text may remain in {copy}")));
    Ok(())
}

/// Clears deleted text from the store's free pages and log and from the indexes, and deletes these backups. Returns
/// where it could not.
pub(crate) fn scrub(cx: &Context, backups: &[PathBuf]) -> Result<Vec<String>> {
    cx.store.repos()?.iter().try_for_each(|repo| index::reset_indexes(cx, repo))?;
    scrub_store(cx, backups)
}

/// This folder has a copy of each remote's memory, so that a push or a pull moves only what is new.
pub(crate) fn fetched_memory(cx: &Context) -> PathBuf {
    cx.settings.home.join("memory")
}

pub(crate) fn remove_fetched_memory(cx: &Context) -> Result<()> {
    let copies = fetched_memory(cx).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    for copy in copies.filter(|copy| copy.is_dir()) {
        let _no_exchange = FileLock::acquire(&copy.with_extension("lock"))?;
        fs::remove_dir_all(&copy).doing("remove", &copy)?;
    }
    Ok(())
}

pub(crate) fn scrub_store(cx: &Context, backups: &[PathBuf]) -> Result<Vec<String>> {
    backups.iter().try_for_each(|backup| fs::remove_file(backup).doing("remove", backup))?;
    let mut remains = Vec::from_iter(cx.store.scrub()?.map(str::to_owned));
    let own = cx.settings.store_path();
    remains.extend((cx.is_shared() && own.exists()).then(|| format!("{}, which is not in use", own.display())));
    Ok(remains)
}

/// Returns all of them if there is no `needle`.
pub(crate) fn backups_holding(cx: &Context, needle: Option<&str>) -> Vec<PathBuf> {
    let all =
        backups_of(&cx.settings.store_path()).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let has =
        |path: &PathBuf, needle| fs::read(path).is_ok_and(|bytes| holds(&String::from_utf8_lossy(&bytes), needle));
    all.filter(|path| needle.is_none_or(|needle| has(path, needle))).collect()
}

pub(crate) fn holds(text: &str, needle: &str) -> bool {
    text.to_ascii_lowercase().contains(needle)
}
