//! The dead ends that git's history already holds.

use std::collections::BTreeMap;

use scholion_code::{has_symbols, share_of_change_kept};
use scholion_model::{Kind, Result, short};
use scholion_pack::{ChangedFile, ChangedPart, PathRole};
use scholion_vcs::LogEntry;

use crate::context::Context;
use crate::ops::transfer::draft::Draft;
use crate::ops::transfer::revert_message::{Revert, without_number};
use crate::records::draft::NewRecord;
use crate::records::{index, kept_diff};
use crate::repos::changes::compare;
use crate::repos::files::Files;
use crate::repos::parts::own_text;
use crate::repos::working_copy::WorkingCopy;

/// With this share of a reverted change in today's code, that change is back.
const MOST_BACK: f32 = 0.7;
/// A shorter line, such as a closing bracket, is in any file.
const LEAST_TELLING_LINE: usize = 10;
const IS_BACK: &str = "reapplied change";

#[derive(Default)]
pub(crate) struct Reverts {
    /// The oldest comes first.
    pub(crate) drafts: Vec<Draft>,
    /// So many were imported before.
    pub(crate) known: usize,
    /// There is a noun here for each that is no dead end, or none worth telling.
    pub(crate) left_out: Vec<&'static str>,
}

pub(crate) fn reverts(cx: &Context, working_copy: &WorkingCopy) -> Result<Reverts> {
    let (checkout, head) = (&working_copy.checkout, working_copy.head()?);
    let mut saying: Vec<LogEntry> = checkout.commits_saying("revert", Some(head))?;
    saying.retain(|commit| commit.parents.len() == 1);
    let reverts: Vec<(&LogEntry, Revert)> =
        saying.iter().filter_map(|commit| Some((commit, Revert::read(&commit.message)?))).collect();
    let subjects = if reverts.is_empty() { Vec::new() } else { checkout.subjects(head)? };
    let reverts: Vec<_> =
        reverts.into_iter().map(|(commit, revert)| (commit, revert.naming_its_change(&subjects))).collect();
    // How far from the head each commit is, and each subject at its latest.
    let ages: BTreeMap<&str, usize> = subjects
        .iter()
        .enumerate()
        .rev()
        .flat_map(|(age, (id, subject))| [(&**id, age), (without_number(subject), age)])
        .collect();
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(checkout, index.as_ref());
    let (mut found, known) = (Reverts::default(), cx.store.sources(&working_copy.repo.id)?);
    for (commit, revert) in reverts.iter().rev() {
        let names = |other: &Revert, id: &str| other.commits.iter().any(|named| id.starts_with(named));
        let undone =
            |revert: &Revert| reverts.iter().find(|(other, _)| names(revert, &other.id)).map(|(_, other)| other);
        let (by_subject, subject) = revert.unwrapped();
        let by_commits = std::iter::successors(Some(revert), |revert| undone(revert)).take(reverts.len()).count();
        // Undoing a revert brings the change back.
        if by_subject.max(by_commits) % 2 == 0 {
            continue;
        }
        let (parent, source) = (&commit.parents[0], format!("commit {}", short(&commit.id)));
        let is_made_again =
            revert.is_quoted && ages.get(without_number(subject)).is_some_and(|age| Some(age) < ages.get(&*commit.id));
        if known.contains(&source) {
            found.known += 1;
        } else if is_made_again || reverts.iter().any(|(_, other)| names(other, &commit.id)) {
            found.left_out.push(IS_BACK);
        } else if revert.is_routine() {
            found.left_out.push("routine roll-back");
        } else {
            let changed = compare(checkout.changes(&commit.id, parent)?, &disk.at(&commit.id), &disk.at(parent))?;
            match why_left_out(revert, &changed, &disk)? {
                Some(noun) => found.left_out.push(noun),
                None => found.drafts.push(draft(cx, commit, revert, source, &changed)),
            }
        }
    }
    if !checkout.shallow_mark().is_empty() {
        cx.warn("this clone is shallow, so older reverts are missing; `git fetch --unshallow` gets them");
    }
    Ok(found)
}

/// `changed` is the change that was reverted, and `disk` has the code of today.
fn why_left_out(revert: &Revert, changed: &[ChangedFile], disk: &Files<'_>) -> Result<Option<&'static str>> {
    let is_code = |file: &&ChangedFile| has_symbols(&file.path) && PathRole::of(&file.path) == PathRole::Product;
    let is_real = |part: &&ChangedPart| !part.is_cosmetic && !part.is_test && !part.diff.is_empty();
    let mut files: Vec<&ChangedFile> =
        changed.iter().filter(is_code).filter(|file| file.parts.iter().any(|part| is_real(&part))).collect();
    if files.is_empty() {
        // A change to settings is a lesson only with its reason, and one to docs or tests is none about the product.
        files.extend(changed.iter().filter(|file| {
            !revert.reason.is_empty() && !matches!(PathRole::of(&file.path), PathRole::Docs | PathRole::Test)
        }));
    }
    if files.is_empty() || revert.says_nothing() {
        return Ok(Some("minor revert"));
    }
    let (mut size, mut back, mut is_any_left) = (0.0, 0.0, false);
    for file in files {
        let today = disk.get(&file.path)?;
        // With no reason, all that it has to tell is its diff, which must be of code that is still there.
        let is_still_there =
            |line: &str| line.len() > LEAST_TELLING_LINE && today.text().is_some_and(|text| text.contains(line));
        let mut before = file.parts.iter().filter(is_real).flat_map(|part| part.texts[0].lines()).map(str::trim);
        is_any_left |= today.exists()
            && (!revert.reason.is_empty()
                || file.parts.iter().all(|part| part.texts[0].is_empty())
                || before.any(is_still_there));
        for part in file.parts.iter().filter(is_real).filter(|_| today.exists()) {
            let now = own_text(disk.parsed(&file.path, &today), part.symbol.as_deref());
            let weight = part.diff.lines().filter(|line| line.starts_with(['+', '-'])).count() as f32;
            // Code that is gone for other reasons has not had the change again, unless the change was to delete it.
            if let Some(now) = now.or_else(|| part.texts[1].is_empty().then(String::new)) {
                back += weight * share_of_change_kept(&file.path, [&part.texts[0], &part.texts[1], &now]);
            }
            size += weight;
        }
    }
    Ok(match is_any_left {
        false => Some("outdated revert"),
        true => (size > 0.0 && back >= MOST_BACK * size).then_some(IS_BACK),
    })
}

fn draft(cx: &Context, commit: &LogEntry, revert: &Revert, source: String, changed: &[ChangedFile]) -> Draft {
    let ((summary, body), observed_at) = (revert.summary_and_body(), Some(commit.time.min(cx.store.now())));
    Draft {
        new: NewRecord { kind: Kind::Attempt.to_string(), summary, body, observed_at, ..NewRecord::default() },
        source,
        mentions: vec![changed.iter().map(|file| &*file.path).collect::<Vec<_>>().join(" ")],
        diff: kept_diff::within_limit(cx, changed, &[]),
    }
}
