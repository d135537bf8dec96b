//! Tying a captured lesson to the code that was being edited.

use scholion_code::Outline;
use scholion_model::{AnchorSpec, FailedPart, Record, Result};
use scholion_pack::{ChangedFile, PathRole};
use scholion_transcript::{Edit, Finding};

use crate::context::Context;
use crate::records::anchors::{Resolver, Snippets};
use crate::records::private::PrivatePaths;
use crate::records::{index, kept_diff};
use crate::repos::files::Files;
use crate::repos::parts::changed_parts;
use crate::repos::working_copy::WorkingCopy;

const MOST_ANCHORS: usize = 3;

/// Gives the record its anchors, and a dead end its diff. Returns `None` if it would quote a private file.
pub(crate) fn attach(
    cx: &Context,
    working_copy: &WorkingCopy,
    finding: &Finding,
    record: &mut Record,
) -> Result<Option<Snippets>> {
    let (Finding::Correction { edits, .. } | Finding::DeadEnd { edits, .. }) = finding else {
        return Ok(Some(Snippets::new()));
    };
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let mut specs = Vec::new();
    if matches!(finding, Finding::DeadEnd { .. }) {
        let private = PrivatePaths::of(cx, Some(&working_copy.repo.id))?;
        if edits.iter().any(|edit| private.contains(&edit.path)) {
            return Ok(None);
        }
        record.diff = failed_change(cx, working_copy, &disk, edits)?;
        for FailedPart { path, symbol, .. } in &record.diff {
            specs.extend(existing(&disk, path, symbol.as_deref())?);
        }
    }
    if specs.is_empty() {
        for edit in edits {
            specs.extend(existing(&disk, &edit.path, symbol_of(&disk, edit)?.as_deref())?);
        }
    }
    // An anchor on a whole file goes stale at any edit, and a test is seldom what a lesson is about.
    specs.sort_by_key(|spec| (PathRole::of(&spec.path) == PathRole::Test, spec.symbol.is_none()));
    let mut resolver = Resolver::new(cx, working_copy, &disk)?;
    for spec in &specs {
        let is_covered = |anchor: &scholion_model::Anchor| {
            anchor.path == spec.path && (spec.symbol.is_none() || anchor.symbol == spec.symbol)
        };
        if record.anchors.len() < MOST_ANCHORS && !record.anchors.iter().any(is_covered) {
            record.anchors.push(resolver.anchor(spec)?);
        }
    }
    Ok(Some(resolver.snippets))
}

/// Returns the symbol if the file still has it, or else the file if that is still there.
fn existing(disk: &Files<'_>, path: &str, symbol: Option<&str>) -> Result<Option<AnchorSpec>> {
    let file = disk.get(path)?;
    let has = |name: &&str| {
        disk.parsed(path, &file).is_some_and(|(_, outline)| outline.symbols.iter().any(|it| it.name == *name))
    };
    Ok(file.text().map(|_| AnchorSpec {
        path: path.to_owned(),
        symbol: symbol.filter(has).map(str::to_owned),
        line: None,
    }))
}

/// Returns the symbol that now holds a line which the edit changed, or else a line next to it.
fn symbol_of(disk: &Files<'_>, edit: &Edit) -> Result<Option<String>> {
    let file = disk.get(&edit.path)?;
    let Some((text, outline)) = disk.parsed(&edit.path, &file).filter(|_| !edit.is_whole_file) else { return Ok(None) };
    let changed = edit.new.lines().filter(|line| !edit.old.contains(line));
    let only_line = |wanted: &str| {
        let mut numbers =
            text.lines().zip(1_u32..).filter(|(line, _)| line.contains(wanted.trim())).map(|(_, number)| number);
        numbers.next().filter(|_| numbers.next().is_none())
    };
    let position = changed.chain(edit.old.lines()).filter_map(only_line).find_map(|line| outline.position_at(line));
    Ok(position.map(|at| outline.symbols[at].name.clone()))
}

/// Makes the edits again on the files as they were, to get the same diff that `--keep-diff` would have kept.
fn failed_change(
    cx: &Context,
    working_copy: &WorkingCopy,
    disk: &Files<'_>,
    edits: &[Edit],
) -> Result<Vec<FailedPart>> {
    let mut changed: Vec<ChangedFile> = Vec::new();
    for first in edits {
        if changed.iter().any(|file| file.path == first.path) {
            continue;
        }
        let before = text_before(working_copy, disk, first)?;
        let same_file = edits.iter().filter(|edit| edit.path == first.path);
        let after =
            same_file.fold(before.clone(), |text, edit| edit.applied_to(&text).unwrap_or(text)).replace("\r\n", "\n");
        let before = before.replace("\r\n", "\n");
        let [old, new] = [&before, &after].map(|text| Outline::of(&first.path, text));
        changed.push(ChangedFile {
            path: first.path.clone(),
            parts: changed_parts(Some((&before, &old)), Some((&after, &new))),
        });
    }
    Ok(kept_diff::within_limit(cx, &changed, &[]))
}

/// Returns a version of the file that the edit fits. If there is none, the edit's own lines stand for the file.
fn text_before(working_copy: &WorkingCopy, disk: &Files<'_>, edit: &Edit) -> Result<String> {
    if let Some(original) = edit.original.as_ref().filter(|original| edit.applied_to(original).is_some()) {
        return Ok(original.clone());
    }
    let committed = working_copy.status.head.as_ref().map(|head| disk.at(head));
    for files in [disk].into_iter().chain(&committed) {
        if let Some(text) = files.get(&edit.path)?.text().filter(|text| edit.applied_to(text).is_some()) {
            return Ok(text.to_owned());
        }
    }
    Ok(edit.old.clone())
}
