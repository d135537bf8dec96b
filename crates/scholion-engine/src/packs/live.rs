//! Other unfinished tasks that change the same code.

use std::collections::BTreeSet;

use scholion_code::Memo;
use scholion_model::{Checkpoint, Result, text};
use scholion_pack::ChangedFile;
use scholion_vcs::FileChange;

use crate::context::Context;
use crate::records::index;
use crate::repos::changes::compare;
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;

/// Naming the shared symbols takes a call to git for each new checkpoint.
const COMPARED_TASKS: usize = 3;
/// Only the tasks that were active last are compared. Older work is hardly live.
pub(crate) const MOST_TASKS: usize = 100;
const MOST_LIKELY: usize = 100;

/// Returns each task's slug and its line, going by its last checkpoint. `likely` are the files that this work may
/// touch.
pub(crate) fn live_work(
    cx: &Context,
    working_copy: &WorkingCopy,
    disk: &Files<'_>,
    changed: &[ChangedFile],
    likely: &[&str],
) -> Result<Vec<(String, String)>> {
    let mut others = Vec::new();
    let mut tasks = cx.store.recent_tasks(&working_copy.repo.id, MOST_TASKS)?;
    tasks.retain(|task| task.has_files() && working_copy.task.as_ref().is_none_or(|own| own.id != task.id));
    tasks.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
    for task in tasks {
        others.extend(cx.store.last_checkpoint(&task.id)?.map(|last| (task, last)));
    }
    if others.is_empty() || likely.is_empty() {
        return Ok(Vec::new());
    }
    let memo = Memo::open(&index::index_folder(cx, &working_copy.repo))?;
    let questions: Vec<String> = others.iter().map(|(_, last)| format!("paths {} {}", last.base, last.tree)).collect();
    let paths = memo.answers(&questions, |unknown| {
        working_copy
            .checkout
            .changed_paths(&Vec::from_iter(unknown.iter().map(|&at| (&*others[at].1.commit, &*others[at].1.base))))
    })?;
    let position = |path: &String| likely.iter().take(MOST_LIKELY).position(|likely| likely == path);
    let mut overlaps = Vec::new();
    for ((task, last), mut shared) in others.iter().zip(paths) {
        shared.retain(|path| position(path).is_some());
        shared.sort_by_key(position);
        overlaps.extend((!shared.is_empty()).then_some((task, last, shared)));
    }
    overlaps.sort_by_key(|(.., shared)| position(&shared[0]));

    let mut lines = Vec::new();
    for (task, last, mut shared) in overlaps {
        let ours: Vec<&ChangedFile> = changed.iter().filter(|file| shared.contains(&file.path)).collect();
        if lines.len() < COMPARED_TASKS {
            for (our, mut names) in ours.iter().zip(changed_symbols(&memo, disk, last, &ours)?) {
                let own: BTreeSet<&String> = our.parts.iter().flat_map(|part| &part.symbol).collect();
                names.retain(|name| own.contains(name));
                shared.retain(|path| *path != our.path || names.is_empty());
                shared.splice(0..0, names.iter().map(|name| format!("{}:{name}", our.path)));
            }
        }
        let owner = task.owner.as_deref().unwrap_or("nobody");
        let state = if task.state.is_held() { String::new() } else { format!(", {}", task.state) };
        lines.push((
            task.slug.clone(),
            format!("{} ({owner}{state}) also changes {}", task.slug, text::listed(&shared, 3)),
        ));
    }
    Ok(lines)
}

/// For each of `files`, the symbols that the checkpoint changes in it.
fn changed_symbols(
    memo: &Memo,
    disk: &Files<'_>,
    last: &Checkpoint,
    files: &[&ChangedFile],
) -> Result<Vec<Vec<String>>> {
    let questions: Vec<String> =
        files.iter().map(|file| format!("symbols {} {} {}", last.base, last.tree, file.path)).collect();
    memo.answers(&questions, |unknown| {
        let edits = unknown.iter().map(|&at| FileChange::edit(&files[at].path)).collect();
        let theirs = compare(edits, &disk.at(&last.base), &disk.at(&last.tree))?;
        let names = |path: &String| {
            let parts = theirs.iter().filter(|file| file.path == *path).flat_map(|file| &file.parts);
            parts.filter_map(|part| part.symbol.clone()).collect()
        };
        Ok(unknown.iter().map(|&at| Some(names(&files[at].path))).collect())
    })
}
