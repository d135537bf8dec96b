//! What a change must not bring to trunk or to a branch.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use scholion_model::{Checkpoint, Code, Error, Result, short, text};
use scholion_vcs::{Checkout, Reason, Snapshot};

use crate::context::Context;
use crate::repos::config::{FILE, LocalRepo};
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::snapshot::{is_key_file, snapshot};

/// Refuses a change that would leak a file or break trunk. `workspace` is needed to look into submodules.
pub(crate) fn check_change(
    cx: &Context,
    local: &LocalRepo,
    workspace: Option<&Checkout>,
    checkpoint: &Checkpoint,
    tip: Option<&str>,
) -> Result<()> {
    let changes = local.home.tree_changes(&checkpoint.base, &checkpoint.tree)?;
    check_no_copies(local, changes.iter().filter(|change| !change.is_deleted()).map(|change| &*change.path))?;
    for change in changes.iter().filter(|change| change.is_submodule()) {
        let path = change.path.to_string_lossy();
        let word = text::shell_path(&path);
        if !local.home.submodules_in(&checkpoint.tree)?.contains(&change.path) {
            let message = format!("{path} is another git repo, so none of its files would land");
            let hint = format!("take it out with `git rm -f --cached {word}`, or make it a submodule");
            return Err(Error::new(Code::Conflict, message, hint));
        }
        if workspace.map_or(Ok(false), |workspace| workspace.is_unpushed_in_submodule(&change.path, &change.object))? {
            let message =
                format!("the submodule {path} is at {}, which its remote does not have", short(&change.object));
            let hint = format!("push that commit from {word}, or else nobody could check trunk out");
            return Err(Error::new(Code::Conflict, message, hint));
        }
    }
    match tip.filter(|tip| *tip != checkpoint.base) {
        Some(tip) => check_not_ignored(cx, &local.home, checkpoint, tip),
        None => Ok(()),
    }
}

/// Says which files go in although nobody added them, and refuses to go on without one that the change may need.
pub(crate) fn check_untracked(
    cx: &Context,
    local: &LocalRepo,
    working_copy: &WorkingCopy,
    snapshot: &Snapshot,
) -> Result<()> {
    check_not_written_again(working_copy, snapshot)?;
    let once_ignored = snapshot.left_out.iter().filter(|left| left.reason == Reason::IgnoredByUser);
    check_no_copies(local, once_ignored.map(|left| &*left.path))?;
    let mut secrets = Vec::new();
    for left in snapshot.left_out.iter().filter(|left| !is_key_file(&left.path)) {
        if let Reason::Secret { line } = left.reason {
            secrets.push(format!("{}:{line}", left.path.display()));
        }
    }
    if !secrets.is_empty() {
        return Err(Error::new(
            Code::SecretFound,
            format!("there seems to be a key, token or password in {}", text::listed(&secrets, 8)),
            "take it out, or have git ignore the file; if it is no secret, `git add` the file",
        ));
    }
    let generated = snapshot.left_out.iter().filter(|left| left.reason == Reason::Generated);
    let generated: Vec<&Path> = generated.map(|left| &*left.path).collect();
    if !generated.is_empty() {
        cx.warn(format!("left out as installed or built, unless you `git add` them: {}", listed(&generated)));
    }
    name_untracked(cx, snapshot);
    Ok(())
}

/// A file that was removed from git and now has other text may be a private copy, or the new version that should land.
fn check_not_written_again(working_copy: &WorkingCopy, snapshot: &Snapshot) -> Result<()> {
    let Some(base) = working_copy.base()? else { return Ok(()) };
    for left in snapshot.left_out.iter().filter(|left| left.reason == Reason::TakenOut && !is_key_file(&left.path)) {
        let path = left.path.to_string_lossy();
        let removed = working_copy.checkout.object_ids(&[format!("{base}:{path}")])?.pop().flatten();
        if removed.is_some() && removed != working_copy.checkout.id_on_disk(&left.path).ok() {
            let message = format!("{path} was removed from git, and is on disk with other text");
            let hint = format!(
                "to land that text, `git add {}`; to land the deletion, have git ignore it",
                text::shell_path(&path)
            );
            return Err(Error::new(Code::Conflict, message, hint));
        }
    }
    Ok(())
}

/// An edit after a submit can make a file that was handed in drop out of the checkpoints.
pub(crate) fn check_nothing_dropped(cx: &Context, working_copy: &WorkingCopy, submitted: &Checkpoint) -> Result<()> {
    let mut dropped = Vec::new();
    for left in snapshot(cx, working_copy)?.left_out {
        let is_new = matches!(left.reason, Reason::Secret { .. } | Reason::Rewritten);
        if is_new && working_copy.checkout.has_file(&submitted.tree, &left.path.to_string_lossy())? {
            dropped.push(left.to_string());
        }
    }
    if dropped.is_empty() {
        return Ok(());
    }
    let message = format!("files that were submitted would now be left out: {}", text::listed(&dropped, 8));
    Err(Error::new(Code::Conflict, message, "the task's owner must `git add` or delete them, and submit again"))
}

/// Says so if the task builds on commits that were fetched for trunk and are not on it, which would pass for its own.
pub(crate) fn upstream_commits_in(local: &LocalRepo, checkpoint: &Checkpoint) -> Result<Option<Error>> {
    let (home, trunk) = (&local.home, &local.repo.trunk);
    if checkpoint.head == checkpoint.base {
        return Ok(None);
    }
    let Some(upstream) = home.upstream_of(trunk)? else { return Ok(None) };
    let Some(fetched) = home.tip_of(&upstream)? else { return Ok(None) };
    let Some(shared) = home.merge_base(&checkpoint.head, &fetched)? else { return Ok(None) };
    if home.is_ancestor(&shared, &checkpoint.base)? {
        return Ok(None);
    }
    let message =
        format!("the task builds on commits of {upstream} that {trunk} lacks, and they would pass for its own");
    Ok(Some(Error::wrong_state(message, format!("bring {trunk} up to date with `git pull` first"))))
}

pub(crate) fn name_untracked(cx: &Context, snapshot: &Snapshot) {
    if !snapshot.untracked.is_empty() {
        cx.warn(format!("these were never added to git, and will land too: {}", listed(&snapshot.untracked)));
    }
}

/// A task that has stopped ignoring a copied file would commit it.
pub(crate) fn check_no_copies<'a>(local: &LocalRepo, paths: impl Iterator<Item = &'a Path>) -> Result<()> {
    let paths: BTreeSet<&Path> = paths.collect();
    let mut copies = Vec::new();
    for pattern in local.config.copy.iter().filter(|_| !paths.is_empty()) {
        copies.extend(local.home.ignored_files(pattern)?.into_iter().filter(|copy| paths.contains(Path::new(copy))));
    }
    if copies.is_empty() {
        return Ok(());
    }
    let message = format!("files that {FILE} copies in must never be committed: {}", text::listed(&copies, 8));
    Err(Error::new(Code::Conflict, message, "have git ignore them again, and `git rm --cached` any that were added"))
}

/// Trunk may have begun to ignore a file that the task has and never committed.
fn check_not_ignored(cx: &Context, home: &Checkout, checkpoint: &Checkpoint, tip: &str) -> Result<()> {
    let uncommitted = home.tree_changes(&checkpoint.head, &checkpoint.tree)?;
    let mut added: Vec<PathBuf> = uncommitted.into_iter().filter(|it| it.is_added()).map(|it| it.path).collect();
    if added.is_empty() || !home.tree_changes(&checkpoint.base, tip)?.iter().any(|it| it.path.ends_with(".gitignore")) {
        return Ok(());
    }
    let merged = home.merge(&checkpoint.base, tip, &checkpoint.commit)?.tree;
    let ignored = home.ignored_in(&merged, &cx.scratch())?;
    let forced = home.ignored_in(&checkpoint.tree, &cx.scratch())?;
    added.retain(|path| ignored.contains(path) && !forced.contains(path));
    if added.is_empty() {
        return Ok(());
    }
    let message = format!("trunk now ignores {}, which the task would add", listed(&added));
    Err(Error::new(Code::Conflict, message, "the task's owner must run `av sync`, which leaves it out, and submit"))
}

fn listed(paths: &[impl AsRef<Path>]) -> String {
    text::listed(&paths.iter().map(|path| path.as_ref().display().to_string()).collect::<Vec<_>>(), 20)
}
