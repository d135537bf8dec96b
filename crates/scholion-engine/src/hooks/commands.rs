//! What an agent is told after a command that may have changed any file.

use std::os::unix::fs::MetadataExt;

use scholion_model::{Result, Session, Time};

use crate::context::Context;
use crate::hooks::recall::FilePart;
use crate::hooks::{activity, named_files, recall};
use crate::packs::alerts;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::folders;

/// A command that changes more files is a formatter or a sweep, and is about none of them.
const MOST_RECALLED: usize = 5;
/// The kernel stamps files from a clock that lags by a few milliseconds.
const CLOCK_LAG_MS: i64 = 10;
/// With no earlier word from the session, its command is taken to have run for at most this long.
const LONGEST_COMMAND_SECS: i64 = 600;

/// `before` is the session as the last hook left it.
pub(crate) fn after_command(
    cx: &Context,
    location: &Location,
    quick: &WorkingCopy,
    before: Option<&Session>,
) -> Result<String> {
    let workspace =
        quick.task.as_ref().map(|task| folders::find_workspace(cx, location, &quick.repo, task)).transpose()?;
    let working_copy = named_files::with_status(cx, quick, workspace.flatten().as_ref().unwrap_or(&quick.checkout))?;
    let mut text = alerts::warn_of_repeats(cx, &working_copy)?;

    let since = before.map_or(cx.store.now().plus_secs(-LONGEST_COMMAND_SECS), |session| session.active_at);
    let written = written_since(cx, &working_copy, before, since)?;
    if !written.is_empty() {
        activity::note_edits(cx, quick, &written);
    }
    if written.len() <= MOST_RECALLED {
        let paths: Vec<_> = written.iter().map(|path| working_copy.checkout.root.join(path)).collect();
        let files = named_files::locate_files(cx, &paths)?;
        text += &recall::recall_for_files(cx, &files, FilePart::Unknown)?;
    }
    Ok(text)
}

/// Returns the changed files that were written since then, apart from those that another session has just edited.
fn written_since(cx: &Context, working_copy: &WorkingCopy, own: Option<&Session>, since: Time) -> Result<Vec<String>> {
    let is_recent = |path: &&str| {
        // The time of the last change of state, unlike that of the content, is not carried along by a copy.
        let meta = working_copy.checkout.root.join(path).symlink_metadata();
        meta.is_ok_and(|meta| meta.ctime() * 1000 + meta.ctime_nsec() / 1_000_000 + CLOCK_LAG_MS >= since.0)
    };
    let mut paths: Vec<String> = working_copy.dirty_paths().filter(is_recent).map(str::to_owned).collect();
    if !paths.is_empty() {
        for other in cx.store.recent_sessions(&cx.machine, &working_copy.repo.id)? {
            if own.is_some_and(|own| own.id != other.id && own.root == other.root && other.active_at >= since) {
                paths.retain(|path| !other.edited.contains(path));
            }
        }
    }
    Ok(paths)
}
