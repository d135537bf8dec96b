//! Knowing a dead end when it comes back: by its change, or by its error.

use std::collections::BTreeSet;

use scholion_code::{Printed, failure_key, repeats};
use scholion_model::{Anchor, FailedPart, Record, Repo, Result, limits, secrets};
use scholion_pack::{ChangedFile, ShownRecord};
use scholion_store::LookupKey;

use crate::context::Context;
use crate::records::lookup;
use crate::records::reader::Reader;

/// Of the kept diffs on the changed code, the newest so many are compared.
const MOST_COMPARED: usize = 200;
const MOST_ERRORS: usize = 20_000;
const MOST_FOUND: usize = 3;

/// Returns what a record keeps of these changes. If all of them are too much, it is those under its anchors.
pub(crate) fn diff_to_keep(cx: &Context, changed: &[ChangedFile], anchors: &[Anchor]) -> Option<Vec<FailedPart>> {
    let fits = |parts: &Vec<FailedPart>| {
        !parts.is_empty() && parts.iter().map(|part| part.diff.len()).sum::<usize>() <= limits::KEPT_DIFF_BYTES
    };
    let all = parts_of(changed);
    let anchored = under(anchors, &all);
    let mut parts = [all, anchored].into_iter().find(fits)?;
    parts.iter_mut().for_each(|part| part.diff = cx.redacted(&part.diff));
    Some(parts)
}

/// Call it inside the transaction that stores the record.
pub(crate) fn add_lookup_keys(cx: &Context, record: &Record) -> Result<()> {
    lookup_keys_of(&record.diff)
        .into_iter()
        .try_for_each(|key| cx.store.add_lookup_key(record, LookupKey::Change, key))?;
    record
        .error
        .as_deref()
        .and_then(failure_key)
        .iter()
        .try_for_each(|key| cx.store.add_lookup_key(record, LookupKey::Error, key))
}

pub(crate) fn has_kept_diffs(cx: &Context, repo: &Repo) -> Result<bool> {
    Ok(!cx.store.lookup_keys(&repo.id, LookupKey::Change, 1)?.is_empty())
}

/// Returns the dead ends whose failed change is among these, newest first.
pub(crate) fn repeated_in(cx: &Context, repo: &Repo, changed: &[ChangedFile]) -> Result<Vec<Record>> {
    if !has_kept_diffs(cx, repo)? {
        return Ok(Vec::new());
    }
    let mut held = parts_of(changed);
    held.iter_mut().for_each(|part| part.diff = secrets::redact(&part.diff).into_owned());
    lessons_by_key(cx, repo, LookupKey::Change, lookup_keys_of(&held), |record| {
        // A workspace may have held good work too, beside the change that the anchors name.
        let anchored = under(&record.anchors, &record.diff);
        repeats(&record.diff, &held) || (record.source.is_none() && repeats(&anchored, &held))
    })
}

/// Returns the records whose error this output shows, newest first.
pub(crate) fn errors_in(cx: &Context, repo: &Repo, output: &str) -> Result<Vec<Record>> {
    let keys = cx.store.lookup_keys(&repo.id, LookupKey::Error, MOST_ERRORS)?;
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let printed = Printed::new(&secrets::redact(output));
    let keys = keys.iter().map(String::as_str).filter(|key| printed.may_show(key)).collect();
    lessons_by_key(cx, repo, LookupKey::Error, keys, |record| {
        record.error.as_ref().is_some_and(|error| printed.shows(error))
    })
}

fn lessons_by_key(
    cx: &Context,
    repo: &Repo,
    kind: LookupKey,
    lookup_keys: BTreeSet<&str>,
    is_wanted: impl Fn(&Record) -> bool,
) -> Result<Vec<Record>> {
    let mut numbers = BTreeSet::new();
    for key in lookup_keys {
        numbers.extend(cx.store.records_with_key(&repo.id, kind, key)?);
    }
    let mut found = Vec::new();
    for number in numbers.into_iter().rev().take(MOST_COMPARED) {
        found.extend(lookup::lesson_at(cx, repo, number)?.filter(&is_wanted));
        if found.len() == MOST_FOUND {
            break;
        }
    }
    Ok(found)
}

impl Reader<'_> {
    pub(crate) fn repeats(&self, changed: &[ChangedFile]) -> Result<Vec<ShownRecord>> {
        let found = repeated_in(self.cx, &self.working_copy.repo, changed)?;
        found.iter().map(|record| Ok(ShownRecord { repeated: true, ..self.show(record)? })).collect()
    }
}

fn parts_of(changed: &[ChangedFile]) -> Vec<FailedPart> {
    let parts = changed.iter().flat_map(|file| file.parts.iter().map(move |part| (file, part)));
    parts
        .filter(|(_, part)| !part.diff.is_empty())
        .map(|(file, part)| FailedPart {
            path: file.path.clone(),
            symbol: part.symbol.clone(),
            is_new: part.is_new,
            diff: part.diff.clone(),
        })
        .collect()
}

fn under(anchors: &[Anchor], parts: &[FailedPart]) -> Vec<FailedPart> {
    parts
        .iter()
        .filter(|part| anchors.iter().any(|anchor| anchor.covers(&part.path, part.symbol.as_deref())))
        .cloned()
        .collect()
}

fn lookup_keys_of(parts: &[FailedPart]) -> BTreeSet<&str> {
    parts.iter().flat_map(|part| [&part.path].into_iter().chain(&part.symbol)).map(String::as_str).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::records::draft::NewRecord;
    use crate::repos::changes::changed_files;
    use crate::repos::files::Files;
    use crate::testing::Scratch;

    fn total(body: &str) -> String {
        format!("def total(lines):\n    return {body}\n")
    }

    #[test]
    fn a_dead_end_is_known_by_its_change_and_by_its_error() {
        let repo = Scratch::with(&[("cart.py", &total("sum(lines)"))]);
        repo.write(&[("cart.py", &total("round(float(sum(lines)), 2)"))]);
        let error = Some("AssertionError: total of cart differs from invoice at tests/cart.py:12".to_owned());
        let (kind, summary) = ("attempt".into(), "Floats drift".into());
        repo.record(NewRecord { kind, summary, error, keep_diff: true, ..NewRecord::default() });
        let cx = repo.context("codex");
        for (body, is_repeat) in [
            ("round(float(sum(lines)), 2)", true),
            ("round( float(sum(lines)),2 )", true),
            ("Decimal(sum(lines))", false),
            ("sum(lines)", false),
        ] {
            repo.write(&[("cart.py", &total(body))]);
            let working_copy = repo.working_copy(&cx);
            let changed = changed_files(&working_copy, &Files::on_disk(&working_copy.checkout, None)).unwrap();
            assert_eq!(repeated_in(&cx, &working_copy.repo, &changed).unwrap().len(), usize::from(is_repeat), "{body}");
        }
        for (output, is_known) in [
            ("1 failed\nAssertionError: total of cart differs from invoice at tests/cart.py:40", true),
            ("AssertionError: the cart is empty", false),
        ] {
            let found = errors_in(&cx, &repo.working_copy(&cx).repo, output).unwrap();
            assert_eq!(found.len(), usize::from(is_known), "{output}");
        }
    }
}
