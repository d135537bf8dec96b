//! How the code has moved on since a handoff.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use scholion_model::{AnchorSpec, Checkpoint, Record, Result, text};
use scholion_relay::{DEFAULT_MAX_AGE, Recency};
use scholion_vcs::FileChange;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::packs::acceptance;
use crate::records::code_now::excerpt;
use crate::records::handoffs;
use crate::records::{index, lookup};
use crate::repos::changes::compare;
use crate::repos::files::Files;
use crate::repos::trunk::trunk_tip;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::{checkpoints, machines, stack};

const MOST_ANCHORS: usize = 200;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Drift {
    /// The task's files differ from those at the handoff.
    pub workspace_edited: bool,
    pub edited_files: Vec<String>,
    /// They differ from the last checkpoint too.
    pub unsaved_edits: bool,
    /// The anchors of the task's records whose code differs from that at the handoff.
    pub changed_anchors: Vec<String>,
    /// These are the anchors whose code trunk has changed since the task's base.
    pub changed_on_trunk: Vec<String>,
    /// How many commits trunk has that the task's base lacks.
    pub trunk_commits: usize,
}

/// The files are the working copy's if it has looked at them, and else those of `last`.
pub(crate) fn drift(
    cx: &Context,
    working_copy: &WorkingCopy,
    last: &Checkpoint,
    handoff: Option<&Record>,
) -> Result<Drift> {
    let (checkout, index) = (&working_copy.checkout, index::outline_cache(cx, &working_copy.repo));
    let disk = Files::on_disk(checkout, index.as_ref());
    let saved = disk.at(&last.tree);
    let is_saved = working_copy
        .task
        .as_ref()
        .zip(working_copy.status.head.as_ref())
        .map_or(Ok(true), |(task, _)| checkpoints::is_saved(cx, task, &working_copy.status))?;
    let now = if is_saved { &saved } else { &disk };
    let edited_since = |tree: &str| -> Result<Vec<String>> {
        let to = working_copy.status.head.as_deref().filter(|_| !is_saved).unwrap_or(&last.tree);
        let changes = if tree == to { Vec::new() } else { checkout.changes_since(tree, Some(to))? };
        let paths =
            changes.iter().flat_map(|change| change.old_path.iter().chain(&change.new_path)).map(String::as_str);
        let suspects = paths.chain(working_copy.dirty_paths().filter(|_| !is_saved)).map(FileChange::edit).collect();
        Ok(compare(suspects, &disk.at(tree), now)?.into_iter().map(|file| file.path).collect())
    };
    let own = lookup::own_records(cx, working_copy)?;
    let mut seen = BTreeSet::new();
    let specs: Vec<AnchorSpec> = own
        .iter()
        .flat_map(|own| &own.record.anchors)
        .filter(|anchor| seen.insert(anchor.to_string()))
        // An overload's line differs from one version of a file to the next.
        .map(|anchor| AnchorSpec { line: anchor.line.filter(|_| anchor.symbol.is_none()), ..anchor.spec() })
        .take(MOST_ANCHORS)
        .collect();

    let mut drift = Drift { unsaved_edits: !is_saved && !edited_since(&last.tree)?.is_empty(), ..Drift::default() };
    if let Some(tree) = handoff.and_then(|handoff| handoff.handoff.as_ref()?.tree.as_ref()) {
        drift.edited_files = edited_since(tree)?;
        drift.workspace_edited = !drift.edited_files.is_empty();
        let in_edited: Vec<AnchorSpec> =
            specs.iter().filter(|spec| drift.edited_files.contains(&spec.path)).cloned().collect();
        drift.changed_anchors = differing(&in_edited, &disk.at(tree), now)?;
    }
    if let Some(tip) = trunk_tip(checkout, &working_copy.repo)?.filter(|tip| *tip != last.base) {
        // A task in the user's own checkout may have made trunk's commits itself.
        drift.trunk_commits =
            checkout.count_commits(&tip, working_copy.status.head.as_deref().unwrap_or(&last.head))?;
        drift.changed_on_trunk =
            if drift.trunk_commits > 0 { differing(&specs, &disk.at(&last.base), &disk.at(&tip))? } else { Vec::new() };
    }
    Ok(drift)
}

/// What someone who is about to act on a handoff must read before it. It gives dates and verdicts, never ages.
pub(crate) fn doubts(cx: &Context, working_copy: &WorkingCopy) -> Result<Vec<String>> {
    let mut doubts = Vec::from_iter(working_copy.was_remade.then(|| {
        "The workspace was missing and was made again from its last checkpoint, so later edits are lost.".to_owned()
    }));
    let Some(handoff) = handoffs::last_handoff(cx, working_copy)? else { return Ok(doubts) };
    let observed = handoff.observed_at.minute();
    doubts.extend(match Recency::of(Some(handoff.observed_at.into()), cx.store.now().into(), DEFAULT_MAX_AGE) {
        Recency::Stale => {
            Some(format!("The handoff is stale: it was observed {observed}. Check it before you act on it."))
        }
        Recency::Future => Some(format!("The handoff claims a time in the future, {observed}.")),
        Recency::WithinWindow | Recency::Unknown => None,
    });
    let Some((task, last)) = working_copy
        .live_task()
        .zip(working_copy.task.as_ref().map(|task| machines::checkpoint_here(cx, task)).transpose()?.flatten())
    else {
        return Ok(doubts);
    };
    let drift = self::drift(cx, working_copy, &last, Some(&handoff))?;
    if !drift.changed_anchors.is_empty() {
        doubts.push(format!("Changed since the handoff: {}", text::listed(&drift.changed_anchors, 4)));
    }
    if drift.trunk_commits > 0 && task.conflicts.is_none() && stack::followed(cx, task)?.is_none() {
        let changed = drift
            .changed_on_trunk
            .first()
            .map_or(String::new(), |_| format!(", and has changed {}", text::listed(&drift.changed_on_trunk, 4)));
        let advice = if task.here { "" } else { ": av sync" };
        doubts.push(format!("Trunk has moved by {}{changed}{advice}", text::counted(drift.trunk_commits, "commit")));
    }
    let standing = acceptance::standing(cx, task, Some(&last).filter(|_| !drift.unsaved_edits))?;
    let failed = standing.checks.iter().filter(|check| !check.passed).max_by_key(|check| check.current);
    doubts.extend(failed.map(|check| {
        let said =
            if check.current { "fails on these files" } else { "failed on earlier files, and has not run since" };
        format!("A check {said}: `{}`", text::cut_at_word(&check.command, 100))
    }));
    Ok(doubts)
}

fn differing(specs: &[AnchorSpec], then: &Files<'_>, now: &Files<'_>) -> Result<Vec<String>> {
    let paths: Vec<&str> = specs.iter().map(|spec| &*spec.path).collect::<BTreeSet<_>>().into_iter().collect();
    then.preload(&paths).and_then(|()| now.preload(&paths))?;
    let mut found = Vec::new();
    for spec in specs {
        let [then, now] = [then, now].map(|files| excerpt(files, spec).map(|code| code.map(|code| code.fingerprint)));
        found.extend((then? != now?).then(|| spec.to_string()));
    }
    Ok(found)
}
