//! What a piece of work has changed, symbol by symbol.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use scholion_code::{Outline, SymbolKind};
use scholion_model::{Record, Result, text};
use scholion_pack::{ChangedFile, ChangedPart, PathRole};
use scholion_vcs::FileChange;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, ChangeTag, TextDiff};

use crate::repos::files::{File, Files};
use crate::repos::working_copy::WorkingCopy;

/// Past this many files, a change is a sweep and its files are only named.
const MOST_COMPARED: usize = 150;
/// Diffing takes quadratic time in the worst case, so longer parts are only counted.
const LONGEST_DIFFED: usize = 3000;
const CONTEXT_LINES: usize = 2;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChangeView {
    pub path: String,
    /// Each changed symbol with its lines added and removed, or a remark on the whole file.
    pub parts: Vec<String>,
}

/// Returns the files that differ between the working copy's base and its disk.
pub(crate) fn changed_files(working_copy: &WorkingCopy, disk: &Files<'_>) -> Result<Vec<ChangedFile>> {
    let (Some(base), Some(head)) = (working_copy.base()?, &working_copy.status.head) else { return Ok(Vec::new()) };
    let mut changes = if base == head { Vec::new() } else { working_copy.checkout.changes(base, head)? };
    let committed: BTreeSet<String> = changes.iter().flat_map(|change| change.new_path.clone()).collect();
    for path in working_copy.dirty_paths().filter(|path| !committed.contains(*path)) {
        // A file that `git rm --cached` has deleted is still on disk.
        let is_deleted = working_copy.status.deleted.binary_search(&path.into()).is_ok();
        changes.push(FileChange { old_path: Some(path.to_owned()), new_path: (!is_deleted).then(|| path.to_owned()) });
    }
    compare(changes, &disk.at(base), disk)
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
        let parts = if at < MOST_COMPARED { parts_of(change, old, new)? } else { vec![remark("changed")] };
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
            let (old_pieces, new_pieces) = (pieces(old.parsed(old_path, &before)), pieces(new.parsed(path, &after)));
            let names: BTreeSet<_> = old_pieces.keys().chain(new_pieces.keys()).collect();
            let has_symbols = names.iter().any(|name| name.is_some());
            let label = match (before.exists(), has_symbols) {
                (false, false) => "new file, ",
                (_, true) => "outside any symbol, ",
                (true, false) => "",
            };
            let mut changed: Vec<ChangedPart> = names
                .into_iter()
                .filter_map(|name| part(*name, old_pieces.get(name), new_pieces.get(name), label))
                .collect();
            changed.sort_by_key(|part| (part.symbol.is_none(), part.lines.is_none(), part.lines));
            parts.extend(changed);
            if parts.is_empty() {
                parts.push(remark(if before.exists() { "order or blank lines changed" } else { "new empty file" }));
            }
        }
    }
    Ok(parts)
}

/// A symbol's own lines, without those of its members.
#[derive(Default)]
struct Piece<'a> {
    lines: Vec<&'a str>,
    span: Option<[u32; 2]>,
    is_container: bool,
}

fn pieces<'a>(parsed: Option<(&'a str, &'a Outline)>) -> BTreeMap<Option<&'a str>, Piece<'a>> {
    let mut pieces: BTreeMap<_, Piece<'a>> = BTreeMap::new();
    let Some((text, outline)) = parsed else { return pieces };
    for (owner, line) in outline.owned_lines(text) {
        let symbol = owner.map(|position| &outline.symbols[position]);
        let piece = pieces.entry(symbol.map(|symbol| symbol.name.as_str())).or_default();
        piece.span = piece.span.or(symbol.map(|symbol| [symbol.line, symbol.end]));
        piece.is_container = symbol.map_or(!outline.symbols.is_empty(), |symbol| symbol.kind == SymbolKind::Type);
        // The blank lines around a new member are no change to what holds it.
        if !(piece.is_container && line.trim().is_empty()) {
            piece.lines.push(line);
        }
    }
    pieces
}

fn part(name: Option<&str>, old: Option<&Piece<'_>>, new: Option<&Piece<'_>>, label: &str) -> Option<ChangedPart> {
    let [before, after] = [old, new].map(|piece| piece.map_or(&[][..], |piece| &piece.lines));
    if before == after {
        return None;
    }
    let (diff, added, removed) = diff(before, after);
    let label = match (name, old, new) {
        (None, ..) => label,
        (_, None, _) => "new, ",
        (_, _, None) => "deleted, ",
        _ => "",
    };
    let counts = [(added, '+'), (removed, '-')].into_iter().filter(|(count, _)| *count > 0);
    let note = format!("{label}{}", counts.map(|(count, sign)| format!("{sign}{count}")).collect::<Vec<_>>().join(" "));
    Some(ChangedPart {
        symbol: name.map(str::to_owned),
        lines: new.and_then(|piece| piece.span),
        is_new: label.starts_with("new"),
        note,
        diff,
    })
}

/// Returns a unified diff without line numbers, and how many lines it adds and removes.
pub(crate) fn diff(before: &[&str], after: &[&str]) -> (String, usize, usize) {
    let same_start = before.iter().zip(after).take_while(|(a, b)| a == b).count();
    let same_end =
        before[same_start..].iter().rev().zip(after[same_start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let [removed, added] = [before, after].map(|lines| lines.len() - same_start - same_end);
    if removed.max(added) > LONGEST_DIFFED {
        return (String::new(), added, removed);
    }
    let diff = TextDiff::configure().algorithm(Algorithm::Patience).diff_slices(before, after);
    let (mut hunks, mut added, mut removed) = (Vec::new(), 0, 0);
    for group in diff.grouped_ops(CONTEXT_LINES) {
        let mut hunk = String::new();
        for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
            added += usize::from(change.tag() == ChangeTag::Insert);
            removed += usize::from(change.tag() == ChangeTag::Delete);
            hunk += &format!(
                "{}{}\n",
                change.tag(),
                text::printable(&text::cut_at_word(change.value(), 400)).replace('\n', " ")
            );
        }
        hunks.push(hunk);
    }
    (hunks.join("@@\n"), added, removed)
}

fn remark(note: &str) -> ChangedPart {
    ChangedPart { symbol: None, lines: None, is_new: false, note: note.to_owned(), diff: String::new() }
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

/// Returns the changed symbols, as anchors, that no record covers.
pub(crate) fn unexplained(changed: &[ChangedFile], records: &[Record]) -> Vec<String> {
    let is_covered = |path: &str, name: &str| {
        records.iter().flat_map(|record| &record.anchors).any(|anchor| anchor.covers(path, Some(name)))
    };
    let symbols =
        changed.iter().flat_map(|file| file.parts.iter().filter_map(|part| Some((&file.path, part.symbol.as_ref()?))));
    symbols.filter(|(path, name)| !is_covered(path, name)).map(|(path, name)| format!("{path}:{name}")).collect()
}
