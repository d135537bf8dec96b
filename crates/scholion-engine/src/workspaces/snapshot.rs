//! Which of the files that were never added to git go into a checkpoint, and so may land.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use scholion_model::{Result, Task, secrets, text};
use scholion_vcs::{Reason, Snapshot};

use crate::context::Context;
use crate::repos::globs::glob_matches;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::repos::{config, location};

/// Only so much of a file is searched for secrets.
const SEARCHED_BYTES: u64 = 8 << 20;
/// A binary file is left out once checkpoints hold this many versions of it, or one version if it is large.
const MOST_VERSIONS: usize = 3;
const LARGE_BYTES: u64 = 1 << 20;
/// Versions are counted in so many of the newest checkpoints.
const MOST_CHECKPOINTS: usize = 200;

/// Writes the working copy's files to git as a tree, as of the last look at them.
pub(crate) fn snapshot(cx: &Context, working_copy: &WorkingCopy) -> Result<Snapshot> {
    let mut status = working_copy.status.clone();
    if !status.untracked.is_empty() {
        for path in taken_out_by_a_commit(working_copy)? {
            status.leave_out(&path, Reason::TakenOut);
        }
        for path in ignored_by_user(cx, working_copy, &status.untracked)? {
            status.leave_out(&path, Reason::IgnoredByUser);
        }
    }
    let mut binaries = Vec::new();
    for path in status.untracked.clone() {
        match Content::of(&working_copy.checkout.root.join(&path)) {
            Content::Secret { line } if !is_allowed(cx, working_copy, &path) => {
                status.leave_out(&path, Reason::Secret { line })
            }
            // Certificates are `.pem` files too, and a private key in one is always recognised.
            _ if is_key_file(&path)
                && path.extension().is_none_or(|end| end != "pem")
                && !is_allowed(cx, working_copy, &path) =>
            {
                status.leave_out(&path, Reason::KeyFile)
            }
            Content::Binary { size } => binaries.push((path, size)),
            _ => {}
        }
    }
    if let Some(task) = working_copy.task.as_ref().filter(|_| !binaries.is_empty()) {
        for path in rewritten(cx, working_copy, task, binaries)? {
            status.leave_out(&path, Reason::Rewritten);
        }
    }
    working_copy.checkout.snapshot(&status, &cx.scratch())
}

/// Returns whether a file's name says that keys are all it is for, so that no change needs it.
pub(crate) fn is_key_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_public = [".example", ".sample", ".template", ".dist", ".pub"].iter().any(|end| name.ends_with(end));
    let starts = [".env.", "id_rsa", "id_ed25519", "id_ecdsa", ".netrc", ".pgpass"];
    let ends = [".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore"];
    !is_public && (starts.iter().any(|start| name.starts_with(start)) || ends.iter().any(|end| name.ends_with(end)))
}

enum Content {
    Plain,
    Secret { line: usize },
    Binary { size: u64 },
}

impl Content {
    fn of(file: &Path) -> Self {
        let Some(meta) = file.symlink_metadata().ok().filter(|meta| meta.is_file()) else { return Self::Plain };
        let mut bytes = Vec::new();
        // A file that cannot be read makes git fail, which then says why.
        let _ = std::fs::File::open(file).and_then(|file| file.take(SEARCHED_BYTES).read_to_end(&mut bytes));
        let is_text = text::decode(&bytes[..bytes.len().min(8000)]).is_some();
        let Some(text) = is_text.then(|| text::decode(&bytes)).flatten() else {
            return Self::Binary { size: meta.len() };
        };
        match secrets::find(&text).into_iter().map(|found| found.start).min() {
            Some(first) => Self::Secret { line: 1 + text[..first].matches('\n').count() },
            None => Self::Plain,
        }
    }
}

/// `git rm --cached` is a deletion after it has been committed too, although the file is then merely untracked.
fn taken_out_by_a_commit(working_copy: &WorkingCopy) -> Result<Vec<PathBuf>> {
    let (Some(base), Some(head)) = (working_copy.base()?, working_copy.status.head.as_deref()) else {
        return Ok(Vec::new());
    };
    if base == head {
        return Ok(Vec::new());
    }
    let deletions =
        working_copy.checkout.changes_since(base, Some(head))?.into_iter().filter(|it| it.new_path.is_none());
    let deleted: BTreeSet<PathBuf> = deletions.filter_map(|change| change.old_path.map(PathBuf::from)).collect();
    Ok(working_copy.status.untracked.iter().filter(|path| deleted.contains(*path)).cloned().collect())
}

/// A task may drop an ignore rule, which must not expose the files that were copied in under it.
fn ignored_by_user(cx: &Context, working_copy: &WorkingCopy, untracked: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let home = location::home_checkout(cx, &location_of(working_copy), &working_copy.repo)
        .ok()
        .filter(|home| *home != working_copy.checkout);
    let Some(home) = home else { return Ok(Vec::new()) };
    let in_both: Vec<PathBuf> = untracked.iter().filter(|path| home.root.join(path).exists()).cloned().collect();
    if in_both.is_empty() { Ok(in_both) } else { home.ignored_among(&in_both) }
}

fn is_allowed(cx: &Context, working_copy: &WorkingCopy, path: &Path) -> bool {
    let local = match &working_copy.task {
        Some(task) => config::local_repo_of(cx, &location_of(working_copy), task),
        None => config::local_repo(cx, &location_of(working_copy), working_copy.repo.clone()),
    };
    let path = path.to_string_lossy();
    local.is_ok_and(|local| local.config.allow_secrets.iter().any(|glob| glob_matches(glob, &[&path]).is_some()))
}

/// Those of the binary files, each given with its size, of which one more version would only fill the repo.
fn rewritten(
    cx: &Context,
    working_copy: &WorkingCopy,
    task: &Task,
    binaries: Vec<(PathBuf, u64)>,
) -> Result<Vec<PathBuf>> {
    let checkpoints = cx.store.checkpoints(&task.id)?;
    let trees: BTreeSet<&str> = checkpoints.iter().rev().take(MOST_CHECKPOINTS).map(|saved| &*saved.tree).collect();
    let name =
        |(path, _): &(PathBuf, u64)| trees.iter().map(|tree| format!("{tree}:{}", path.display())).collect::<Vec<_>>();
    let ids = working_copy.checkout.object_ids(&binaries.iter().flat_map(name).collect::<Vec<_>>())?;
    let mut found = Vec::new();
    for ((path, size), ids) in binaries.into_iter().zip(ids.chunks(trees.len().max(1))) {
        let versions: BTreeSet<&String> = ids.iter().flatten().collect();
        let most = if size > LARGE_BYTES { 1 } else { MOST_VERSIONS };
        if versions.len() >= most && !versions.contains(&working_copy.checkout.id_on_disk(&path)?) {
            found.push(path);
        }
    }
    Ok(found)
}

fn location_of(working_copy: &WorkingCopy) -> Location {
    Location { repo: Some(working_copy.repo.clone()), checkout: Some(working_copy.checkout.clone()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn key_files_are_told_from_files_that_a_change_may_need() {
        for name in [".env", "api/.env.local", "prod.env", "certs/server.KEY", "id_rsa", "release.keystore"] {
            assert!(is_key_file(Path::new(name)), "{name}");
        }
        for name in [".env.example", "tests/test_login.py", "compose.yml", "docs/keys.md"] {
            assert!(!is_key_file(Path::new(name)), "{name}");
        }
    }
}
