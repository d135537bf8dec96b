//! Importing a file again: an edited note supersedes its earlier import, and a rules file's conventions follow it.

use std::path::Path;

use scholion_code::{edits_of, fingerprint_bytes};
use scholion_model::{Convention, Record, Result, Time, text};

use crate::context::Context;
use crate::context::names::new_id;
use crate::ops::transfer::notes::{Note, Reading};
use crate::records::corrections;
use crate::repos::globs::{any_of, matcher};

/// Every pack that shows a convention pays for all of it.
const CONVENTION_CHARS: usize = 400;

/// Returns those of a file's records that are new, each with the earlier import that it is an edit of.
pub(crate) fn new_and_edited(
    cx: &Context,
    root: &Path,
    source: &str,
    is_one_note: bool,
    mut records: Vec<Record>,
) -> Result<Vec<Record>> {
    let Some(first) = records.first() else { return Ok(records) };
    let mut earlier = cx.store.imported_from(&first.repo_id, source)?;
    // A file that is gone, and most of whose notes are in this one, is this one under its old name.
    let others = if root.join(source).is_file() { cx.store.sources(&first.repo_id)? } else { Vec::new() };
    for other in others
        .iter()
        .filter(|other| !other.starts_with("commit ") && !other.contains('#') && !root.join(other).exists())
    {
        let its = cx.store.imported_from(&first.repo_id, other)?;
        if 2 * its.iter().filter(|old| records.iter().any(|new| is_same(old, new))).count() > its.len() {
            earlier.extend(its);
        }
    }
    let earlier = latest(earlier);
    let missing: Vec<&Record> = earlier.iter().filter(|old| !records.iter().any(|new| is_same(old, new))).collect();
    records.retain(|new| !earlier.iter().any(|old| is_same(old, new)));

    let (old, new): (Vec<&str>, Vec<&str>) =
        (missing.iter().map(|it| &*it.summary).collect(), records.iter().map(|it| &*it.summary).collect());
    let edits = if is_one_note { vec![old.len().checked_sub(1); new.len()] } else { edits_of(&old, &new) };
    for (record, edit) in records.iter_mut().zip(&edits) {
        record.supersedes = edit.map(|at| missing[at].id.clone());
    }
    // Someone may have moved a note here for good and then tidied the file, so a deleted one is only named.
    let mut deleted = Vec::new();
    for (_, record) in missing.iter().enumerate().filter(|(at, _)| !edits.contains(&Some(*at))) {
        if cx.store.retirement_of(&record.id)?.is_none() && cx.store.superseded_by(&record.id, None)?.is_none() {
            deleted.push(cx.store.record_label(&record.id)?);
        }
    }
    if !deleted.is_empty() {
        cx.warn(format!(
            "{source} no longer has {}; if one is over: av retire ID --reason R",
            text::listed(&deleted, 8)
        ));
    }
    Ok(records)
}

/// Retires what was imported from a source that now says it is over. Returns how many records that is.
pub(crate) fn retire_ended(cx: &Context, repo_id: &str, source: &str, reason: &str) -> Result<usize> {
    let mut count = 0;
    for record in latest(cx.store.imported_from(repo_id, source)?) {
        // Whoever has brought it back since knows better than the file.
        if cx.store.retirements_of(&record.id)?.is_empty() {
            corrections::retire(cx, &record, cx.redacted(reason))?;
            count += 1;
        }
    }
    Ok(count)
}

fn is_same(a: &Record, b: &Record) -> bool {
    (a.kind, &a.summary, a.body.trim()) == (b.kind, &b.summary, b.body.trim())
}

fn latest(mut all: Vec<Record>) -> Vec<Record> {
    let replaced: Vec<String> = all.iter().filter_map(|record| record.supersedes.clone()).collect();
    all.retain(|record| !replaced.contains(&record.id));
    all
}

/// Makes a rules file's conventions those that it has now. Returns how many were added, and how many were there.
pub(crate) fn update_conventions(cx: &Context, repo_id: &str, source: &str, reading: &Reading) -> Result<[usize; 2]> {
    let glob = any_of(&reading.globs);
    if !reading.globs.is_empty() {
        matcher(&glob).map_err(|error| error.at(source))?;
    }
    let rule = |note: &Note| {
        let code_start = note.body.find("```").unwrap_or(note.body.len());
        let start = note.summary.trim_end_matches('…');
        let [with_code, without_code] = [&note.body[..], &note.body[..code_start]].map(|body| {
            let rest = body.lines().filter(|line| !line.trim_start().starts_with("```")).collect::<Vec<_>>().join(" ");
            let rest = text::one_line(&rest);
            let is_in_summary = note.summary.ends_with(&rest) || note.summary.ends_with('…');
            let whole = if rest.starts_with(start) {
                rest
            } else if is_in_summary {
                note.summary.clone()
            } else {
                format!("{} {rest}", note.summary)
            };
            text::one_line(&cx.redacted(&whole))
        });
        // A note that is nothing without its code starts with that code already.
        let code = with_code.strip_prefix(&without_code).unwrap_or("").trim();
        if !code.is_empty() && without_code.contains(code) {
            return without_code;
        }
        if with_code.chars().count() <= CONVENTION_CHARS && !with_code.contains('…') {
            return with_code;
        }
        format!("{} (more in {source})", text::cut_at_word(&without_code, CONVENTION_CHARS))
    };
    let rules: Vec<String> = reading.notes.iter().filter(|_| !reading.globs.is_empty()).map(rule).collect();
    let mut earlier = cx.store.conventions(repo_id)?;
    earlier.retain(|old| old.source.as_deref() == Some(source));
    let is_kept = |old: &Convention| old.glob == glob && rules.contains(&old.summary);
    let dropped: Vec<&Convention> = earlier.iter().filter(|old| old.removed_at.is_none() && !is_kept(old)).collect();
    dropped.iter().try_for_each(|old| cx.store.remove_convention(&old.id))?;

    let mut added = 0;
    for (summary, order) in rules.iter().zip(0..) {
        let mut same = earlier.iter().filter(|old| old.glob == glob && old.summary == *summary).peekable();
        let is_new = same.peek().is_none();
        // One that was removed by hand stays out, until an edit of the file brings its words back.
        if !is_new && (dropped.is_empty() || same.any(|old| old.removed_at.is_none())) {
            continue;
        }
        let id =
            if is_new { fingerprint_bytes([repo_id, source, &glob, summary].join("\0").as_bytes()) } else { new_id() };
        let (repo_id, author, created_at) = (repo_id.to_owned(), cx.agent().to_owned(), Time(cx.store.now().0 + order));
        let (glob, summary, source) = (glob.clone(), summary.clone(), Some(source.to_owned()));
        let new =
            Convention { id, repo_id, glob, summary, required: false, author, created_at, removed_at: None, source };
        added += usize::from(!cx.store.is_erased(&new.id)? && cx.store.add_convention(&new)?);
    }
    Ok([added, rules.len() - added])
}
