//! Which handoffs still stand for a task, a branch or a checkout.
//!
//! A branch's name is used again and again, so git's log of the branch decides which handoffs are its own.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use scholion_code::fingerprint_bytes;
use scholion_model::{Handoff, Kind, Record, Result, Session};
use scholion_store::Written;
use scholion_vcs::{BranchLog, Checkout};

use crate::context::Context;
use crate::repos::trunk::trunk_tip;
use crate::repos::working_copy::WorkingCopy;

/// So many of the repo's latest handoffs outside tasks are looked through.
pub(crate) const MOST_READ: usize = 200;
const MOST_BESIDE: usize = 3;

pub(crate) fn last_handoff(cx: &Context, working_copy: &WorkingCopy) -> Result<Option<Record>> {
    Ok(standing(cx, working_copy)?.into_iter().next())
}

/// Returns the latest handoff, and then those of other sessions that it did not replace.
pub(crate) fn standing(cx: &Context, working_copy: &WorkingCopy) -> Result<Vec<Record>> {
    let Some(task) = &working_copy.task else {
        let on_changes = on_jj_changes(cx, working_copy)?;
        if !on_changes.is_empty() || (!working_copy.jj_changes.is_empty() && !working_copy.is_on_trunk()) {
            return Ok(on_changes);
        }
        return on_branch(cx, working_copy, working_copy.status.branch.as_deref());
    };
    let recent = cx.store.current_records(Written::InTask(&task.id), Kind::Handoff, 16)?;
    Ok(recent.into_iter().map(|found| found.record).filter(|record| record.handoff.is_some()).take(1).collect())
}

/// Like [`standing`], for any local branch. With no branch, it is for this checkout's detached `HEAD`.
pub(crate) fn on_branch(cx: &Context, working_copy: &WorkingCopy, branch: Option<&str>) -> Result<Vec<Record>> {
    let (checkout, all) = (&working_copy.checkout, cx.store.branch_handoffs(&working_copy.repo.id, MOST_READ)?);
    let log = branch.filter(|_| !all.is_empty()).map(|name| checkout.branch_log(name)).transpose()?.unwrap_or_default();
    let trunk = LazyCell::new(|| trunk_tip(checkout, &working_copy.repo));
    for record in &all {
        let Some(parts) = &record.handoff else { continue };
        let is_own = match branch {
            None => {
                record.branch.is_none()
                    && parts.checkout.as_ref().is_none_or(|own| *own == checkout_id(cx, checkout))
                    && !is_from_elsewhere(cx, parts)
            }
            Some(name) if !is_named(record, name, &log) => false,
            Some(name) => {
                (!is_from_elsewhere(cx, parts) && is_in_life_of(record, &log))
                    || is_on_its_commits(checkout, record, name)?
            }
        };
        if !is_own {
            continue;
        }
        if let Some((name, base)) = branch.zip(record.base.as_deref())
            && let Some(trunk) = trunk.clone()?
            && is_merged(checkout, record, name, &log, [base, &trunk])?
        {
            return Ok(Vec::new());
        }
        return Ok(with_those_beside(record, &all));
    }
    Ok(Vec::new())
}

/// In the user's own jj repo, a handoff stands on its change and on all that builds on it, until trunk has that change.
fn on_jj_changes(cx: &Context, working_copy: &WorkingCopy) -> Result<Vec<Record>> {
    if working_copy.jj_changes.is_empty() {
        return Ok(Vec::new());
    }
    let all = cx.store.branch_handoffs(&working_copy.repo.id, MOST_READ)?;
    let is_here = |id: &String| working_copy.jj_changes.iter().any(|change| change.id == *id);
    let is_own = |record: &&Record| {
        let changes = record.handoff.as_ref().map_or(&[][..], |parts| &parts.changes);
        // Its own change may have been squashed into another of its bookmark's.
        changes.first().is_some_and(is_here)
            || (record.branch == working_copy.status.branch && changes.iter().any(is_here))
    };
    Ok(all.iter().find(is_own).map_or(Vec::new(), |record| with_those_beside(record, &all)))
}

fn with_those_beside(record: &Record, all: &[Record]) -> Vec<Record> {
    let is_beside = |other: &&Record| record.handoff.as_ref().is_some_and(|parts| parts.beside.contains(&other.id));
    [record].into_iter().chain(all.iter().filter(is_beside)).cloned().collect()
}

/// Stamps a new handoff with where it is left, and with which handoffs it replaces and which it leaves standing.
pub(crate) fn place(
    cx: &Context,
    working_copy: &WorkingCopy,
    session: Option<&Session>,
    record: &mut Record,
) -> Result<()> {
    let (mut replaced, mut beside) = (Vec::new(), Vec::new());
    for old in standing(cx, working_copy)? {
        let is_anothers = working_copy.task.is_none()
            && old.session.as_ref().zip(record.session.as_ref()).is_some_and(|(a, b)| a != b);
        // A session that began later was given that handoff, and carries its work on.
        match session.filter(|_| is_anothers).map(|own| own.started_at < old.created_at) {
            Some(true) if beside.len() < MOST_BESIDE => beside.push(old.id),
            was_at_work => {
                if is_anothers && was_at_work != Some(false) {
                    cx.warn(format!(
                        "this replaces {}, another session's handoff: {}",
                        cx.store.record_label(&old.id)?,
                        old.summary
                    ));
                }
                replaced.push(old.id);
            }
        }
    }
    record.supersedes = replaced.into_iter().next();
    let is_detached = record.task_id.is_none() && record.branch.is_none();
    if let Some(parts) = &mut record.handoff {
        parts.checkout = is_detached.then(|| checkout_id(cx, &working_copy.checkout));
        let from_current =
            working_copy.jj_changes.iter().skip_while(|change| Some(*change) != working_copy.jj_change());
        parts.changes = from_current.map(|change| change.id.clone()).collect();
        (parts.machine, parts.beside) = (Some(cx.machine.clone()), beside);
    }
    Ok(())
}

fn checkout_id(cx: &Context, checkout: &Checkout) -> String {
    fingerprint_bytes(&[cx.machine.as_bytes(), checkout.root.as_os_str().as_encoded_bytes()].concat())
}

/// An export that is read on a new machine is the same person's, and so counts as left here.
fn is_from_elsewhere(cx: &Context, parts: &Handoff) -> bool {
    parts
        .machine
        .as_ref()
        .is_some_and(|machine| machine == Handoff::PULLED || (cx.is_shared() && *machine != cx.machine))
}

/// Returns whether the branch had the handoff's name when that was left. Git keeps whole seconds.
fn is_named(record: &Record, name: &str, log: &BranchLog) -> bool {
    let Some(then) = &record.branch else { return false };
    then == name || log.old_names.iter().any(|(old, until)| old == then && record.created_at < until.plus_secs(1))
}

/// Returns whether the handoff was left on this branch, and not on an earlier one of its name.
fn is_in_life_of(record: &Record, log: &BranchLog) -> bool {
    // A clone's trunk is as old as the repo, however new the clone.
    let Some(created_at) = log.created_at.filter(|_| record.base.is_some()) else { return true };
    created_at <= record.created_at && record.head.as_ref().is_none_or(|head| log.tips.contains(head))
}

/// Returns whether the branch has the very commits that the handoff was about, as it has after a push and a fetch.
fn is_on_its_commits(checkout: &Checkout, record: &Record, name: &str) -> Result<bool> {
    let own_commit = record.head.as_ref().filter(|head| record.base.as_ref().is_some_and(|base| base != *head));
    own_commit.map_or(Ok(false), |head| checkout.is_ancestor(head, &format!("refs/heads/{name}")))
}

/// Returns whether trunk has the branch's work since the handoff, as its commits or after a squash.
fn is_merged(
    checkout: &Checkout,
    record: &Record,
    name: &str,
    log: &BranchLog,
    [base, trunk]: [&str; 2],
) -> Result<bool> {
    let later =
        log.last_commit.as_ref().filter(|(commit, time)| commit != base && record.created_at < time.plus_secs(1));
    let own: Vec<&String> =
        record.head.iter().filter(|head| *head != base).chain(later.map(|(commit, _)| commit)).collect();
    if trunk == base || own.is_empty() {
        return Ok(false);
    }
    for commit in own {
        if checkout.is_ancestor(commit, trunk)? {
            return Ok(true);
        }
    }
    let tip = format!("refs/heads/{name}");
    let paths = |from: &str, to: &str| -> Result<BTreeSet<_>> {
        Ok(checkout.tree_changes(from, to)?.into_iter().map(|it| it.path).collect())
    };
    let Some(fork) = checkout.merge_base(&tip, trunk)? else { return Ok(false) };
    let changed = paths(&fork, &tip)?;
    Ok(!changed.is_empty() && changed.is_disjoint(&paths(&tip, trunk)?))
}
