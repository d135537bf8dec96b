//! Knowing a dead end when it comes back: by its change, or by its error.

use std::collections::BTreeSet;

use scholion_code::{HeldPart, Printed, failure_key, repeats};
use scholion_model::record::FIX_WORKED;
use scholion_model::{Anchor, Check, FailedPart, Kind, Record, Repo, Result, secrets};
use scholion_pack::{ChangedFile, PathRole, ShownRecord};
use scholion_store::LookupKey;
use scholion_transcript::error_key;

use crate::context::Context;
use crate::records::lookup;
use crate::records::reader::Reader;
use crate::repos::changes::{changed_since, compare};
use crate::repos::files::Files;
use crate::repos::parts::own_text;
use crate::repos::working_copy::WorkingCopy;

/// A record that was given no anchor gets so many of the changed symbols.
pub(crate) const MOST_AUTOMATIC_ANCHORS: usize = 8;
/// Of the kept diffs on the changed code, the newest so many are compared.
const MOST_COMPARED: usize = 200;
const MOST_ERRORS: usize = 20_000;
const MOST_FOUND: usize = 3;

/// Call it inside the transaction that stores the record.
pub(crate) fn add_lookup_keys(cx: &Context, record: &Record) -> Result<()> {
    lookup_keys_of(record.diff.iter().map(|part| (&part.path, &part.symbol)))
        .into_iter()
        .try_for_each(|key| cx.store.add_lookup_key(record, LookupKey::Change, key))?;
    // A fix has an answer of its own, which names the command that worked.
    if let Some(error) = record.error.as_ref().filter(|_| record.kind == Kind::Note && record.body.contains(FIX_WORKED))
    {
        return cx.store.add_lookup_key(record, LookupKey::Fix, &error_key(error));
    }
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

/// Returns the dead ends whose failed change is among `changed`, newest first. `files` are the changed ones.
pub(crate) fn repeated_in(
    cx: &Context,
    working_copy: &WorkingCopy,
    files: &Files<'_>,
    changed: &[ChangedFile],
) -> Result<Vec<Record>> {
    if !has_kept_diffs(cx, &working_copy.repo)? {
        return Ok(Vec::new());
    }
    let places = changed.iter().flat_map(|file| file.parts.iter().map(|part| (&file.path, &part.symbol)));
    let mut uncommitted = None;
    lessons_by_key(cx, working_copy, LookupKey::Change, lookup_keys_of(places), |record| {
        let mut is_held = holds(files, changed, record)?;
        // The work's earlier commits may have changed the same lines in other ways.
        if let Some(head) = working_copy.status.head.as_deref().filter(|_| !is_held)
            && working_copy.base()? != Some(head)
        {
            if uncommitted.is_none() {
                uncommitted = Some(changed_since(working_copy, head, files)?);
            }
            is_held = holds(files, uncommitted.as_deref().unwrap_or_default(), record)?;
        }
        Ok(is_held && !has_passed_since(cx, working_copy, files, record)?)
    })
}

/// Returns the parts of a kept diff that failed, without the tests and the sound work around them.
pub(crate) fn at_fault<'a>(diff: &'a [FailedPart], anchors: &[Anchor]) -> Vec<&'a FailedPart> {
    let product: Vec<&FailedPart> = diff.iter().filter(|part| is_product(part)).collect();
    let anchored: Vec<&FailedPart> = product.iter().copied().filter(|part| is_under(anchors, part)).collect();
    let symbols = diff.iter().filter(|part| part.symbol.is_some()).take(MOST_AUTOMATIC_ANCHORS);
    // Anchors on the first changed symbols may be ours, and then they do not say which part failed.
    let may_be_automatic =
        symbols.map(|part| (&part.path, &part.symbol)).eq(anchors.iter().map(|it| (&it.path, &it.symbol)));
    let is_on_tests = anchored.is_empty() && diff.iter().any(|part| is_under(anchors, part));
    if product.is_empty() || (is_on_tests && !may_be_automatic) {
        Vec::from_iter(diff)
    } else if anchored.is_empty() || may_be_automatic {
        product
    } else {
        anchored
    }
}

pub(crate) fn is_product(part: &FailedPart) -> bool {
    !part.is_test && !matches!(PathRole::of(&part.path), PathRole::Test | PathRole::Docs)
}

pub(crate) fn is_under(anchors: &[Anchor], part: &FailedPart) -> bool {
    anchors.iter().any(|anchor| anchor.covers(&part.path, part.symbol.as_deref()) || is_on_detail_of(anchor, part))
}

/// A diff is split only by symbols, so a change to a field or a key is part of the change to what holds it.
fn is_on_detail_of(anchor: &Anchor, part: &FailedPart) -> bool {
    let Some(own) = anchor.symbol.as_ref().filter(|_| anchor.path == part.path) else { return false };
    let own_name = own.rsplit('.').next().unwrap_or(own);
    let is_edited = |line: &str| line.starts_with(['+', '-']) && line.contains(own_name);
    let is_in_part = part.symbol.as_ref().is_none_or(|name| Anchor::holds(name, own));
    !scholion_code::has_symbols(&part.path) || (is_in_part && part.diff.lines().any(is_edited))
}

/// Returns what the task had changed in the files that a check ran on. It is empty if git no longer has them.
pub(crate) fn checked_changes(cx: &Context, files: &Files<'_>, check: &Check) -> Result<Vec<ChangedFile>> {
    let checkpoints = cx.store.checkpoints(&check.task_id)?;
    let Some(checkpoint) = checkpoints.iter().find(|saved| saved.number == check.checkpoint) else {
        return Ok(Vec::new());
    };
    let changes = files.checkout.changes_since(&checkpoint.base, Some(&check.tree))?;
    compare(changes, &files.at(&checkpoint.base), &files.at(&check.tree))
}

fn holds(files: &Files<'_>, changed: &[ChangedFile], record: &Record) -> Result<bool> {
    // Nobody chose the anchors of an import or of a captured record, so they do not say which part failed.
    let at_fault = at_fault(
        &record.diff,
        if record.source.is_none() && record.captured.is_none() { &record.anchors } else { &[] },
    );
    let mut held = Vec::new();
    for file in changed {
        for part in file.parts.iter().filter(|part| !part.diff.is_empty()) {
            // The kept diff was redacted, so what it is compared with must be too.
            let is_compared = at_fault.iter().any(|failed| {
                failed.path == file.path
                    || (failed.is_new && part.is_new)
                    || (part.symbol.is_some() && failed.symbol == part.symbol)
            });
            let [before, after] = part
                .texts
                .each_ref()
                .map(|text| if is_compared { secrets::redact(text).into_owned() } else { text.clone() });
            held.push(HeldPart {
                path: file.path.clone(),
                symbol: part.symbol.clone(),
                is_new: part.is_new,
                before,
                after,
            });
        }
    }
    for failed in &at_fault {
        if held.iter().all(|part| (&part.path, &part.symbol) != (&failed.path, &failed.symbol)) {
            let file = files.get(&failed.path)?;
            let Some(text) = own_text(files.parsed(&failed.path, &file), failed.symbol.as_deref()) else { continue };
            let (path, symbol, text) =
                (failed.path.clone(), failed.symbol.clone(), secrets::redact(&text).into_owned());
            held.push(HeldPart { path, symbol, is_new: false, before: text.clone(), after: text });
        }
    }
    Ok(repeats(&record.diff, &at_fault, &held))
}

/// Returns whether the check that the dead end failed has since passed in this task, with the change in place.
fn has_passed_since(cx: &Context, working_copy: &WorkingCopy, files: &Files<'_>, record: &Record) -> Result<bool> {
    let Some(task) = &working_copy.task else { return Ok(false) };
    let own_checks = cx.store.checks(&task.id)?;
    let writers_checks = record.task_id.as_ref().map_or(Ok(Vec::new()), |id| cx.store.checks(id))?;
    let last_before = writers_checks.iter().rfind(|check| check.created_at <= record.created_at);
    let shows_error = |check: &&Check| {
        !check.passed() && record.error.as_ref().is_some_and(|error| Printed::new(&check.output).shows(error))
    };
    let Some(failed) = last_before.filter(|check| !check.passed()).or_else(|| own_checks.iter().rfind(shows_error))
    else {
        return Ok(false);
    };
    match own_checks.iter().rfind(|check| check.command == failed.command && !check.on_merge) {
        Some(latest) if latest.passed() => holds(&files.at(&latest.tree), &checked_changes(cx, files, latest)?, record),
        _ => Ok(false),
    }
}

/// Returns the records whose error this output shows, newest first.
pub(crate) fn errors_in(cx: &Context, working_copy: &WorkingCopy, output: &str) -> Result<Vec<Record>> {
    let keys = cx.store.lookup_keys(&working_copy.repo.id, LookupKey::Error, MOST_ERRORS)?;
    if keys.is_empty() {
        return Ok(Vec::new());
    }
    let printed = Printed::new(&secrets::redact(output));
    let keys = keys.iter().map(String::as_str).filter(|key| printed.may_show(key)).collect();
    lessons_by_key(cx, working_copy, LookupKey::Error, keys, |record| {
        Ok(record.error.as_ref().is_some_and(|error| printed.shows(error)))
    })
}

fn lessons_by_key(
    cx: &Context,
    working_copy: &WorkingCopy,
    kind: LookupKey,
    lookup_keys: BTreeSet<&str>,
    mut is_wanted: impl FnMut(&Record) -> Result<bool>,
) -> Result<Vec<Record>> {
    let mut numbers = BTreeSet::new();
    for key in lookup_keys {
        numbers.extend(cx.store.records_with_key(&working_copy.repo.id, kind, key)?);
    }
    cx.store.preload(&working_copy.repo.id, numbers.iter().rev().take(MOST_COMPARED).copied())?;
    let mut found = Vec::new();
    for number in numbers.into_iter().rev().take(MOST_COMPARED) {
        if let Some(record) = lookup::lesson_at(cx, working_copy, number)?
            && is_wanted(&record)?
        {
            found.push(record);
        }
        if found.len() == MOST_FOUND {
            break;
        }
    }
    Ok(found)
}

impl Reader<'_> {
    pub(crate) fn repeats(&self, changed: &[ChangedFile]) -> Result<Vec<ShownRecord>> {
        let found = repeated_in(self.cx, self.working_copy, self.files, changed)?;
        found.iter().map(|record| Ok(ShownRecord { repeated: true, ..self.show(record)? })).collect()
    }
}

/// Each of `places` is a path and a symbol.
fn lookup_keys_of<'a>(places: impl Iterator<Item = (&'a String, &'a Option<String>)>) -> BTreeSet<&'a str> {
    places.flat_map(|(path, symbol)| [path].into_iter().chain(symbol)).map(String::as_str).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::records::draft::NewRecord;
    use crate::repos::changes::changed_files;
    use crate::testing::Scratch;

    fn total(body: &str) -> String {
        format!("def total(lines):\n    return {body}\n")
    }

    fn alarms(repo: &Scratch) -> usize {
        let cx = repo.context("codex");
        let working_copy = repo.working_copy(&cx);
        let files = Files::on_disk(&working_copy.checkout, None);
        repeated_in(&cx, &working_copy, &files, &changed_files(&working_copy, &files).unwrap()).unwrap().len()
    }

    fn dead_end(repo: &Scratch, anchors: &[&str]) -> Record {
        let (kind, summary) = ("attempt".into(), "Floats drift".into());
        let anchors = anchors.iter().map(|anchor| (*anchor).to_owned()).collect();
        repo.record(NewRecord { kind, summary, anchors, keep_diff: true, ..NewRecord::default() })
    }

    #[test]
    fn the_tests_and_the_sound_work_around_a_failed_change_are_no_part_of_it() {
        let (test, vat) = ("def test_total():\n    assert total([1]) == 1\n", "def vat(sum):\n    return sum / 5\n");
        for (anchors, needs_vat) in [(&[][..], true), (&["cart.py:total"], false)] {
            let repo = Scratch::with(&[("cart.py", &total("sum(lines)")), ("tax.py", ""), ("test_cart.py", "")]);
            repo.write(&[("cart.py", &total("float(sum(lines))")), ("tax.py", vat), ("test_cart.py", test)]);
            dead_end(&repo, anchors);
            repo.write(&[("cart.py", &total("Decimal(sum(lines))"))]);
            assert_eq!(alarms(&repo), 0);
            repo.write(&[("cart.py", &total("float(sum(lines))")), ("test_cart.py", "")]);
            assert_eq!(alarms(&repo), 1);
            repo.write(&[("tax.py", "")]);
            assert_eq!(alarms(&repo), usize::from(!needs_vat));
        }
    }

    #[test]
    fn a_branchs_earlier_commits_are_neither_kept_nor_in_the_way() {
        let repo = Scratch::with(&[("cart.py", &total("sum(lines)"))]);
        let checked = |body: &str| total(body).replace("    return", "    check(lines)\n    return");
        repo.git("switch -qc work");
        repo.commit(&[("cart.py", &checked("sum(lines)")), ("tax.py", "RATE = 5\n")]);
        repo.write(&[("cart.py", &checked("float(sum(lines))"))]);
        assert_eq!(dead_end(&repo, &[]).diff.len(), 1);
        assert_eq!(alarms(&repo), 1);
        repo.git("checkout -q .");
        assert_eq!(alarms(&repo), 0);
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
            assert_eq!(alarms(&repo), usize::from(is_repeat), "{body}");
        }
        for (output, is_known) in [
            ("1 failed\nAssertionError: total of cart differs from invoice at tests/cart.py:40", true),
            ("AssertionError: the cart is empty", false),
        ] {
            let found = errors_in(&cx, &repo.working_copy(&cx), output).unwrap();
            assert_eq!(found.len(), usize::from(is_known), "{output}");
        }
    }
}
