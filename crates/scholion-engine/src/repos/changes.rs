//! What a piece of work has changed, file by file.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use scholion_model::{Anchor, Record, Result};
use scholion_pack::{ChangedFile, ChangedPart, PathRole};
use scholion_vcs::FileChange;
use serde::{Deserialize, Serialize};

use crate::repos::files::{File, Files};
use crate::repos::parts::changed_parts;
use crate::repos::working_copy::WorkingCopy;

/// Past this many files, a change is a sweep and its files are only named.
const MOST_COMPARED: usize = 150;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChangeView {
    pub path: String,
    /// Each changed symbol with its lines added and removed, or a remark on the whole file.
    pub parts: Vec<String>,
}

/// Returns the files that differ between the working copy's base and its disk.
pub(crate) fn changed_files(working_copy: &WorkingCopy, disk: &Files<'_>) -> Result<Vec<ChangedFile>> {
    working_copy.base()?.map_or(Ok(Vec::new()), |base| changed_since(working_copy, base, disk))
}

/// Returns the files that differ between a commit and the working copy's disk.
pub(crate) fn changed_since(working_copy: &WorkingCopy, commit: &str, disk: &Files<'_>) -> Result<Vec<ChangedFile>> {
    let (status, head) = (&working_copy.status, working_copy.head()?);
    let committed = if commit == head { Vec::new() } else { working_copy.checkout.changes(commit, head)? };
    let mut changes: BTreeMap<String, FileChange> =
        committed.into_iter().map(|change| (change.path().to_owned(), change)).collect();
    for path in working_copy.dirty_paths() {
        let change = changes.entry(path.to_owned()).or_insert_with(|| FileChange::edit(path));
        // A file that `git rm --cached` has deleted is still on disk.
        let is_deleted = status.deleted.binary_search(&path.into()).is_ok();
        if is_deleted && change.old_path.as_deref() == Some(path) {
            change.new_path = None;
        } else {
            change.new_path = Some(path.to_owned());
        }
        // The edits on disk may have undone the committed ones.
        change.has_other_bytes = false;
        if let Some([in_head, on_disk]) = status.modes.get(Path::new(path)).cloned() {
            change.modes = Some([change.modes.take().map_or(in_head, |[first, _]| first), on_disk]);
        }
    }
    compare(changes.into_values().collect(), &disk.at(commit), disk)
}

/// Product code first. Files that turn out to be the same are dropped.
pub(crate) fn compare(mut changes: Vec<FileChange>, old: &Files<'_>, new: &Files<'_>) -> Result<Vec<ChangedFile>> {
    changes.sort_by_cached_key(|change| {
        (!scholion_code::has_symbols(change.path()), PathRole::of(change.path()), change.path().to_owned())
    });
    changes.dedup_by(|a, b| a.path() == b.path());
    let compared = &changes[..changes.len().min(MOST_COMPARED)];
    old.preload(&compared.iter().filter_map(|change| change.old_path.as_deref()).collect::<Vec<_>>())?;
    new.preload(&compared.iter().map(FileChange::path).collect::<Vec<_>>())?;
    let mut files = Vec::new();
    for (at, change) in changes.iter().enumerate() {
        let parts = if at < MOST_COMPARED { parts_of(change, old, new)? } else { vec![remark(in_a_word(change))] };
        if !parts.is_empty() {
            files.push(ChangedFile { path: change.path().to_owned(), parts });
        }
    }
    Ok(files)
}

fn parts_of(change: &FileChange, old: &Files<'_>, new: &Files<'_>) -> Result<Vec<ChangedPart>> {
    let (path, old_path) = (change.path(), change.old_path.as_deref().unwrap_or(change.path()));
    let before = change.old_path.as_deref().map_or_else(|| Ok(File::Missing.into()), |path| old.get(path))?;
    let after = change.new_path.as_deref().map_or_else(|| Ok(File::Missing.into()), |path| new.get(path))?;
    let mut parts = Vec::from_iter((old_path != path).then(|| remark(&format!("renamed from {old_path}"))));
    match (&*before, &*after) {
        (File::Opaque(a), File::Opaque(b)) if a == b => {}
        (File::Private(a), File::Private(b)) if a == b => {}
        (File::Missing, File::Missing) if new.checkout.root.join(path).is_dir() => {
            parts.push(remark("submodule changed"))
        }
        (File::Missing, File::Missing) => {}
        (_, File::Missing) => parts.push(remark("file deleted")),
        (File::Missing, File::Private(_)) => parts.push(remark("new private file")),
        (File::Private(_), _) | (_, File::Private(_)) => parts.push(remark("private file changed")),
        (File::Missing, File::Opaque(_)) => parts.push(remark("new binary or large file")),
        (File::Opaque(_), _) | (_, File::Opaque(_)) => parts.push(remark("binary or large file changed")),
        _ if before.text() == after.text() => {}
        _ => {
            let changed = changed_parts(old.parsed(old_path, &before), new.parsed(path, &after));
            if changed.is_empty() {
                parts.push(remark(if before.exists() { "order or blank lines changed" } else { "new empty file" }));
            }
            parts.extend(changed);
        }
    }
    parts.splice(0..0, notes_on_form(change, &before, &after).into_iter().map(remark));
    if parts.is_empty() && change.has_other_bytes {
        parts.push(remark(in_a_word(change)));
    }
    Ok(parts)
}

/// Names the changes of mode and line endings, which no line of a diff shows.
pub(crate) fn notes_on_form(change: &FileChange, before: &File, after: &File) -> Vec<&'static str> {
    let mut notes = Vec::from_iter(change.modes.as_ref().and_then(mode_note));
    // Git may convert the line endings of the files on disk, so only its own word shows that they have changed.
    if let (File::Text { has_crlf: was_crlf, .. }, File::Text { has_crlf, .. }) = (before, after)
        && change.has_other_bytes
    {
        if was_crlf != has_crlf {
            notes.push(if *has_crlf { "line endings changed to CRLF" } else { "line endings changed to LF" });
        } else if before.text() == after.text() {
            notes.push("encoding or line endings changed");
        }
    }
    notes
}

fn in_a_word(change: &FileChange) -> &'static str {
    match (&change.old_path, &change.new_path) {
        (None, _) => "new file",
        (_, None) => "file deleted",
        _ => "changed",
    }
}

fn mode_note([old, new]: &[String; 2]) -> Option<&'static str> {
    match (old.as_str(), new.as_str()) {
        _ if old == new => None,
        ("000000", "100755") => Some("executable"),
        ("000000", "120000") => Some("symbolic link"),
        (_, "120000") => Some("now a symbolic link"),
        ("120000", "100644" | "100755") => Some("no longer a symbolic link"),
        (_, "100755") => Some("mode changed: now executable"),
        ("100755", "100644") => Some("mode changed: no longer executable"),
        _ => None,
    }
}

fn remark(note: &str) -> ChangedPart {
    ChangedPart { note: note.to_owned(), ..ChangedPart::default() }
}

impl ChangeView {
    pub(crate) fn of(file: &ChangedFile) -> Self {
        let parts = file
            .parts
            .iter()
            .map(|part| part.symbol.as_ref().map_or(part.note.clone(), |name| format!("{name} ({})", part.note)));
        Self { path: file.path.clone(), parts: parts.collect() }
    }
}

/// Returns the changed symbols, as anchors, that no record covers. A change of layout or comments needs none.
pub(crate) fn unexplained(changed: &[ChangedFile], records: &[Record]) -> Vec<String> {
    let is_covered = |path: &str, name: &str| {
        // A type's own lines are its fields and constants, and a record may be on one of those.
        let is_inside =
            |anchor: &Anchor| anchor.path == path && anchor.symbol.as_ref().is_some_and(|own| Anchor::holds(name, own));
        records
            .iter()
            .flat_map(|record| &record.anchors)
            .any(|anchor| anchor.covers(path, Some(name)) || is_inside(anchor))
    };
    let parts = changed.iter().flat_map(|file| file.parts.iter().map(move |part| (&file.path, part)));
    let symbols =
        parts.filter(|(_, part)| !part.is_cosmetic).filter_map(|(path, part)| Some((path, part.symbol.as_ref()?)));
    symbols.filter(|(path, name)| !is_covered(path, name)).map(|(path, name)| format!("{path}:{name}")).collect()
}
