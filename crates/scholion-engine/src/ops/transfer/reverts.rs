//! The dead ends that git's history already holds.

use std::collections::BTreeMap;

use scholion_code::{has_symbols, share_of_change_kept};
use scholion_model::{Kind, Result, short};
use scholion_pack::{ChangedFile, ChangedPart, PathRole};
use scholion_vcs::LogEntry;

use crate::context::Context;
use crate::ops::transfer::draft::Draft;
use crate::ops::transfer::revert_message::{Revert, without_number};
use crate::ops::transfer::revert_reason::names_a_cause;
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
/// With less than this share of the lines that a diff applies to in today's code, nobody could make that change again.
const LEAST_LEFT: f32 = 0.7;
/// The name of a package manager's lock file ends in one of these.
const LOCK_FILES: [&str; 4] = [".lock", "-lock.json", "-lock.yaml", "go.sum"];
const IS_BACK: &str = "reapplied change";
const IS_ROUTINE: &str = "routine roll-back";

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
    // A project that copies code in from elsewhere may revert the same change after each copy.
    let latest: BTreeMap<(&str, &str), &str> =
        reverts.iter().rev().map(|(commit, revert)| ((&*revert.subject, &*revert.reason), &*commit.id)).collect();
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
        } else if latest.get(&(&*revert.subject, &*revert.reason)).is_some_and(|id| **id != commit.id) {
            found.left_out.push("repeated revert");
        } else if is_made_again || reverts.iter().any(|(_, other)| names(other, &commit.id)) {
            found.left_out.push(IS_BACK);
        } else if revert.is_routine() {
            found.left_out.push(IS_ROUTINE);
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
    let mut files: Vec<&ChangedFile> =
        changed.iter().filter(is_code).filter(|file| real_parts(file).next().is_some()).collect();
    if files.is_empty() {
        if changed.iter().any(|file| LOCK_FILES.iter().any(|ending| file.path.ends_with(ending))) {
            return Ok(Some(IS_ROUTINE));
        }
        // A change to settings is a lesson only with its cause, and one to docs or tests is none about the product.
        files.extend(changed.iter().filter(|file| {
            names_a_cause(&revert.reason) && !matches!(PathRole::of(&file.path), PathRole::Docs | PathRole::Test)
        }));
    }
    if files.is_empty() || revert.says_nothing() {
        return Ok(Some("minor revert"));
    }
    let (mut size, mut back, mut is_any_left) = (0.0, 0.0, false);
    let (mut lines, mut lines_left) = (0.0, 0.0);
    for file in files {
        let today = disk.get(&file.path)?;
        is_any_left |= today.exists();
        for line in real_parts(file).flat_map(lines_it_applies_to) {
            lines += 1.0;
            lines_left += f32::from(today.text().is_some_and(|text| text.contains(line)));
        }
        for part in real_parts(file).filter(|_| today.exists()) {
            let now = own_text(disk.parsed(&file.path, &today), part.symbol.as_deref());
            let weight = part.diff.lines().filter(|line| line.starts_with(['+', '-'])).count() as f32;
            size += weight;
            // Nothing says what was wrong with what it added, and something of that name has been added since.
            if !revert.gives_a_reason() && part.is_new && part.symbol.is_some() && now.is_some() {
                back += weight;
            // Code that is gone for other reasons has not had the change again, unless the change was to delete it.
            } else if let Some(now) = now.or_else(|| part.texts[1].is_empty().then(String::new)) {
                back += weight * share_of_change_kept(&file.path, [&part.texts[0], &part.texts[1], &now]);
            }
        }
    }
    if is_any_left && size > 0.0 && back >= MOST_BACK * size {
        return Ok(Some(IS_BACK));
    }
    // A reason outlives the lines that it was about. With none, all that a revert has to tell is its diff.
    let is_current = is_any_left && (revert.gives_a_reason() || lines_left >= LEAST_LEFT * lines);
    Ok((!is_current).then_some("outdated revert"))
}

fn real_parts(file: &ChangedFile) -> impl Iterator<Item = &ChangedPart> {
    file.parts.iter().filter(|part| !part.is_cosmetic && !part.is_test && !part.diff.is_empty())
}

/// Returns the lines that the change removed, and those around it.
fn lines_it_applies_to(part: &ChangedPart) -> impl Iterator<Item = &str> {
    let lines = part.diff.lines().filter_map(|line| line.strip_prefix([' ', '-']));
    lines.map(str::trim).filter(|line| line.len() > LEAST_TELLING_LINE)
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
