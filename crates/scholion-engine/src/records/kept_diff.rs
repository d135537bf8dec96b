//! Choosing the part of some work that a dead end keeps as its failed change.

use scholion_code::Printed;
use scholion_model::{Anchor, Check, FailedPart, Kind, Record, Result, limits, text};
use scholion_pack::ChangedFile;

use crate::context::Context;
use crate::records::{dead_ends, lookup};
use crate::repos::changes::{changed_files, changed_since};
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;

/// Returns the change that `record` is about. If there is none to keep, it warns of the reason and returns no parts.
pub(crate) fn failed_change(
    cx: &Context,
    working_copy: &WorkingCopy,
    disk: &Files<'_>,
    record: &Record,
) -> Result<Vec<FailedPart>> {
    let mut changed = latest_changes(working_copy, disk, &record.anchors)?;
    if changed.is_empty() {
        let elsewhere =
            if working_copy.task.is_some() { ", and pass --no-task for edits outside the task" } else { "" };
        cx.warn(format!(
            "no diff was kept, since nothing is changed in {}; record a dead end before undoing it{elsewhere}",
            working_copy.checkout.root.display()
        ));
        return Ok(Vec::new());
    }
    let mut checks = working_copy.task.as_ref().map_or(Ok(Vec::new()), |task| cx.store.checks(&task.id))?;
    checks.retain(|check| !check.on_merge);
    if let Some(failed) = mended_failure(cx, disk, &checks, record, &changed)? {
        let command = text::cut_at_word(&text::one_line(&failed.command), 100).into_owned();
        let is_about_it = |own: &Record| !own.diff.is_empty() && own.created_at >= failed.created_at;
        let attempts = cx.store.current_records(working_copy.written_here(), Kind::Attempt, lookup::MOST_OWN)?;
        changed = dead_ends::checked_changes(cx, disk, failed)?;
        if changed.is_empty() || attempts.iter().any(|own| is_about_it(&own.record)) {
            cx.warn(format!("no diff was kept, since these files have passed `{command}`, which failed before"));
            return Ok(Vec::new());
        }
        let number = failed.checkpoint;
        cx.warn(format!(
            "these files have passed `{command}`, so the diff of checkpoint {number}, which failed it, was kept"
        ));
    } else if record.anchors.is_empty() {
        leave_out_what_passed(cx, disk, &checks, &mut changed)?;
    }
    let kept = within_limit(cx, &changed, &record.anchors);
    if kept.is_empty() {
        cx.warn("no diff was kept, since it is not text or is over 256 KiB; anchor the record on the part that failed");
    }
    Ok(kept)
}

/// Returns all of these changes, or if that is too much those under the anchors, or else nothing.
pub(crate) fn within_limit(cx: &Context, changed: &[ChangedFile], anchors: &[Anchor]) -> Vec<FailedPart> {
    let fits =
        |parts: &[FailedPart]| parts.iter().map(|part| part.diff.len()).sum::<usize>() <= limits::KEPT_DIFF_BYTES;
    let mut parts = parts_of(changed);
    if !fits(&parts) {
        parts.retain(|part| dead_ends::is_under(anchors, part));
    }
    if !fits(&parts) {
        parts.clear();
    }
    parts.iter_mut().for_each(|part| part.diff = cx.redacted(&part.diff));
    parts
}

/// What was committed before the edit that failed is taken to be sound.
fn latest_changes(working_copy: &WorkingCopy, disk: &Files<'_>, anchors: &[Anchor]) -> Result<Vec<ChangedFile>> {
    if let Some(head) = working_copy.status.head.as_deref()
        && working_copy.base()? != Some(head)
    {
        let uncommitted = changed_since(working_copy, head, disk)?;
        let may_have_failed = |part: &FailedPart| {
            if anchors.is_empty() { dead_ends::is_product(part) } else { dead_ends::is_under(anchors, part) }
        };
        if parts_of(&uncommitted).iter().any(may_have_failed) {
            return Ok(uncommitted);
        }
    }
    changed_files(working_copy, disk)
}

/// Returns the check that failed last, if the files have passed it since and the record is not about another error.
fn mended_failure<'c>(
    cx: &Context,
    disk: &Files<'_>,
    checks: &'c [Check],
    record: &Record,
    changed: &[ChangedFile],
) -> Result<Option<&'c Check>> {
    let Some(at) = checks.iter().rposition(|check| !check.passed()) else { return Ok(None) };
    let failed = &checks[at];
    let Some(passed) = checks[at + 1..].iter().rfind(|check| check.command == failed.command) else { return Ok(None) };
    let is_other_error = record.error.as_ref().is_some_and(|error| {
        let shows = |check: &Check| Printed::new(&check.output).shows(error);
        !failed.output.trim().is_empty() && !checks.iter().any(shows)
    });
    let now = parts_of(changed);
    let then = dead_ends::checked_changes(cx, disk, passed)?;
    let is_as_it_passed = |part: &FailedPart| text_of(changed, part) == text_of(&then, part);
    let has_passed = dead_ends::at_fault(&now, &record.anchors).into_iter().all(is_as_it_passed);
    Ok((has_passed && !is_other_error).then_some(failed))
}

/// Drops the symbols that are as they were when the check that now fails last passed.
fn leave_out_what_passed(
    cx: &Context,
    disk: &Files<'_>,
    checks: &[Check],
    changed: &mut Vec<ChangedFile>,
) -> Result<()> {
    let Some(failed) = checks.last().filter(|check| !check.passed()) else { return Ok(()) };
    let Some(passed) = checks.iter().rfind(|check| check.passed() && check.command == failed.command) else {
        return Ok(());
    };
    let then = dead_ends::checked_changes(cx, disk, passed)?;
    let mut since = changed.clone();
    for file in &mut since {
        let parts_then = then.iter().filter(|old| old.path == file.path).flat_map(|old| &old.parts);
        file.parts
            .retain(|part| !parts_then.clone().any(|old| old.symbol == part.symbol && old.texts[1] == part.texts[1]));
    }
    if parts_of(&since).iter().any(dead_ends::is_product) {
        *changed = since;
    }
    Ok(())
}

fn text_of<'a>(changed: &'a [ChangedFile], part: &FailedPart) -> Option<&'a str> {
    let file = changed.iter().find(|file| file.path == part.path)?;
    let found = file.parts.iter().find(|other| other.symbol == part.symbol && !other.diff.is_empty())?;
    Some(&found.texts[1])
}

fn parts_of(changed: &[ChangedFile]) -> Vec<FailedPart> {
    let parts = changed.iter().flat_map(|file| file.parts.iter().map(move |part| (file, part)));
    parts
        .filter(|(_, part)| !part.diff.is_empty())
        .map(|(file, part)| FailedPart {
            path: file.path.clone(),
            symbol: part.symbol.clone(),
            is_new: part.is_new,
            is_test: part.is_test,
            diff: part.diff.clone(),
        })
        .collect()
}
