//! Storing what waits in a workspace's spool.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use scholion_model::{Code, Error, IoContext, Kind, Result, Writer, limits, text};
use scholion_vcs::{Checkout, FileLock, SPOOL};

use crate::context::caller::{Caller, Route};
use crate::context::{Context, open};
use crate::ops::handoff;
use crate::ops::transfer::import_line;
use crate::records::spool::{Entry, entries_in};
use crate::records::{lookup, storing};
use crate::repos::location;
use crate::workspaces::prepare;

const PUSH_PAUSE: Duration = Duration::from_secs(60);

/// Stores what waits in any checkout or workspace. What cannot be stored now stays, with a warning.
pub(crate) fn store_spooled(cx: &Context) {
    // A remote that hangs must not hold up every hook and request.
    let age = || push_mark(cx).metadata().and_then(|mark| mark.modified()).ok()?.elapsed().ok();
    if cx.is_read_only || (cx.caller.route != Route::Shell && age().is_some_and(|age| age < PUSH_PAUSE)) {
        return;
    }
    let known = cx.store.folders(&cx.machine).unwrap_or_default().into_iter().map(|(path, _)| PathBuf::from(path));
    let roots: BTreeSet<PathBuf> = known.chain(location::folder_checkout(cx).map(|own| own.root)).collect();
    for root in roots.into_iter().filter(|root| !entries_in(root).is_empty()) {
        if let Err(error) = store_spool_of(cx, &root) {
            cx.warn(format!("what is spooled in {} was not stored: {error}", root.display()));
        }
    }
}

fn store_spool_of(cx: &Context, root: &Path) -> Result<()> {
    let location = location::locate_checkout(cx, Checkout::at(root))?;
    let (Some(repo), Some(checkout)) = (&location.repo, &location.checkout) else { return Ok(()) };
    let _lock = FileLock::acquire(&cx.settings.home.join("locks/spool"))?;
    // A tracked file came with the repo, from anyone at all.
    let tracked = checkout.tracked(SPOOL)?;
    let is_tracked = |path: &PathBuf| {
        tracked.iter().any(|file| Path::new(file).file_name() == path.file_name() || !file.contains('/'))
    };
    let mut unpushed: Option<Error> = None;
    for path in entries_in(root).into_iter().filter(|path| !is_tracked(path)) {
        let store = |entry: Entry| match repo.upstream.is_some() && entry.hands_task_off() {
            true => unpushed.clone().map_or_else(|| push_entry(cx, root, entry), Err),
            false => store_entry(cx, root, entry),
        };
        // The entry before this one was stored through another connection.
        cx.store.forget_answers();
        match read_entry(cx, &path, &repo.id).and_then(store) {
            // The records behind a handoff need not wait for the remote.
            Err(error) if matches!(error.code, Code::RemoteFailed | Code::ReadOnly) => unpushed = Some(error),
            Err(error) if error.code.exit_code() == Code::BadInput.exit_code() => {
                fs::rename(&path, path.with_extension("rejected")).doing("rename", &path)?;
                cx.warn(format!("{} was set aside: {error}", path.display()));
            }
            stored => stored.and_then(|()| fs::remove_file(&path).doing("remove", &path))?,
        }
    }
    unpushed.map_or(Ok(()), Err)
}

fn push_entry(cx: &Context, root: &Path, entry: Entry) -> Result<()> {
    let mark = push_mark(cx);
    fs::write(&mark, "").doing("write", &mark)?;
    store_entry(cx, root, entry)?;
    fs::remove_file(&mark).doing("remove", &mark)
}

/// It is there from when a spooled handoff starts to be pushed until that has worked.
fn push_mark(cx: &Context) -> PathBuf {
    cx.settings.home.join("locks/spool-push")
}

fn read_entry(cx: &Context, path: &Path, repo_id: &str) -> Result<Entry> {
    let bad = |reason: &str| Error::bad_input(reason, "record it again");
    if path.metadata().doing("read", path)?.len() > limits::INPUT_BYTES as u64 {
        return Err(bad("it is over the limit of 256 MiB"));
    }
    let mut entry: Entry =
        serde_json::from_slice(&fs::read(path).doing("read", path)?).map_err(|error| bad(&error.to_string()))?;
    for record in &mut entry.records {
        // Whoever can write in the workspace could have made the file.
        record.authenticated = false;
        record.supersedes = match record.supersedes.as_deref().map(|name| lookup::record_named(cx, name)).transpose() {
            Err(error) if error.code.exit_code() != Code::Failed.exit_code() => {
                cx.warn(format!("a spooled record supersedes nothing: {error}"));
                None
            }
            found => found?.map(|old| old.record).filter(|old| old.repo_id == repo_id).map(|old| old.id),
        };
    }
    for record in &entry.records {
        import_line::check_foreign(cx, record).and(text::check_name("an agent's name", &record.author))?;
        let task = record.task_id.as_ref().map(|id| cx.store.task(id)).transpose()?.flatten();
        let is_of_repo = record.repo_id == repo_id && task.is_none_or(|task| task.repo_id == repo_id);
        if !is_of_repo || record.task_id != entry.records[0].task_id || record.verdict.is_some() {
            return Err(bad("no `record` or `handoff` in this repo wrote it"));
        }
    }
    Ok(entry)
}

/// Stores an entry as the agent that wrote it, so that its claim is checked.
fn store_entry(cx: &Context, root: &Path, Entry { generation, mut records, snippets, needs }: Entry) -> Result<()> {
    let Some(first) = records.first().cloned() else { return Ok(()) };
    if !cx.store.records_with_prefix(&first.id)?.is_empty() {
        return Ok(());
    }
    let writer = Writer { agent: first.author.clone(), session: first.session.clone(), generation };
    let route = Some(cx.caller.route).filter(|route| *route != Route::Network).unwrap_or_default();
    let caller = Caller { writer, folder: Some(root.to_owned()), route, ..Caller::default() };
    let author = open::open_context(cx.settings.clone(), caller)?;
    let task = first.task_id.as_ref().map(|id| cx.store.task(id)).transpose()?.flatten();
    let stored = match &task {
        Some(_) if first.handoff.is_some() => prepare::and_read(&author, &location::locate(&author)?, task.clone())
            .and_then(|mut working_copy| handoff::write_handoff(&author, &mut working_copy, first, needs)),
        _ => storing::write_records(&author, task.as_ref(), &records, &snippets).map(drop),
    };
    let Err(refusal @ Error { code: Code::ClaimLost | Code::WrongState | Code::SecretFound, .. }) = stored else {
        return stored;
    };
    // Nobody is left to try again, so the text is kept as `--no-task` would keep it.
    for record in &mut records {
        record.task_id = None;
        if record.handoff.take().is_some() {
            (record.kind, record.supersedes) = (Kind::Note, None);
        }
    }
    cx.warn(format!("what {} spooled went to the repo and not to its task: {refusal}", author.agent()));
    storing::write_records(&author, None, &records, &snippets).map(drop)
}
