//! The bundles that go with a handoff and with a review.

use std::collections::BTreeSet;

use scholion_model::{Freshness, Record, Result, limits};
use scholion_pack::{BundleInput, ChangedFile, HandoffNote, Pack, RankedRecord, ShownRecord};
use scholion_vcs::FileChange;

use crate::context::Context;
use crate::packs::chosen_records::lead_with_repeats;
use crate::packs::{build, drift, state};
use crate::records::index::Indexes;
use crate::records::moved_here::Effort;
use crate::records::questions;
use crate::records::reader::{Located, Reader};
use crate::records::{index, lookup};
use crate::repos::changes::{changed_files, compare};
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;
use crate::transcripts::resume;

/// Of the records anchored in the changed files, the newest so many are tested for going stale.
const MOST_TESTED: usize = 500;
/// In so many of the changed files, records on code that was moved there are looked for too.
const MOST_SEARCHED: usize = 50;

/// For a task, call it right after a checkpoint. It stays out of the ledger: the next pack should still lead
/// with the task's dead ends.
pub(crate) fn handoff_bundle(cx: &Context, working_copy: &WorkingCopy, budget: usize) -> Result<Pack> {
    let last_session = resume::instead_of_handoff(cx, working_copy, (budget / 3).min(limits::RESUME_BUDGET))?;
    bundle_with(cx, working_copy, None, last_session, budget)
}

/// `spooled` is a handoff that is not in the store yet, and of whose files there is no checkpoint.
pub(crate) fn bundle_with(
    cx: &Context,
    working_copy: &WorkingCopy,
    spooled: Option<&Record>,
    last_session: Option<String>,
    budget: usize,
) -> Result<Pack> {
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    // The changes are taken from the last checkpoint where there is one, since git finds renames only between trees.
    let task = working_copy.task.as_ref().filter(|_| spooled.is_none());
    let files = match task.map(|task| cx.store.last_checkpoint(&task.id)).transpose()?.flatten() {
        Some(last) => {
            compare(working_copy.checkout.changes(&last.base, &last.tree)?, &disk.at(&last.base), &disk.at(&last.tree))?
        }
        None => changed_files(working_copy, &disk)?,
    };
    let mut input = bundle_input(cx, working_copy, &disk, files, budget)?;
    if spooled.is_none() && (input.state.handoff.is_some() || working_copy.was_remade) {
        input.state.alerts.extend(drift::doubts(cx, working_copy)?);
    }
    input.last_session = last_session;
    if let Some(record) = spooled {
        let parts = record.handoff.clone().unwrap_or_default();
        input.state.questions.splice(0..0, questions::asked_in(record).into_iter().map(|it| (it.label(), it.text)));
        input.state.handoff =
            Some(HandoffNote { record: Reader::show_new(cx, record, working_copy.task.as_ref())?, parts });
    }
    build::keep_receipt(cx, working_copy, scholion_pack::bundle(&input), None)
}

pub(crate) fn bundle_input(
    cx: &Context,
    working_copy: &WorkingCopy,
    now: &Files<'_>,
    files: Vec<ChangedFile>,
    budget: usize,
) -> Result<BundleInput> {
    let reader = Reader::new(cx, working_copy, now);
    let mut own = lookup::own_records(cx, working_copy)?;
    own.splice(
        0..0,
        working_copy.task.as_ref().map(|task| lookup::addressed_to(cx, task)).transpose()?.unwrap_or_default(),
    );
    own.retain(|own| own.record.handoff.is_none() && own.record.answers.is_none());
    own.sort_by_key(|own| own.record.verdict.is_none());
    let shown = |record| {
        Ok(RankedRecord { record: reader.show(record)?, leads: true, why: "recorded in this work".to_owned() })
    };
    let mut records = own.iter().map(|own| shown(&own.record)).collect::<Result<_>>()?;
    lead_with_repeats(&mut records, reader.repeats(&files)?);
    Ok(BundleInput {
        budget,
        state: state::state_of(cx, working_copy, &reader, now)?,
        records,
        files,
        ..BundleInput::default()
    })
}

/// Other work's records that hold before this change and not after it, newest first.
pub(crate) fn made_stale(
    cx: &Context,
    indexes: &Indexes,
    working_copy: &WorkingCopy,
    changes: &[FileChange],
    before: &Files<'_>,
    after: &Files<'_>,
) -> Result<Vec<ShownRecord>> {
    let view = index::record_view(cx, indexes, &working_copy.repo)?;
    let (before, after) = (Reader::new(cx, working_copy, before), Reader::new(cx, working_copy, after));
    let mut numbers = BTreeSet::new();
    for (path, at) in changes.iter().filter_map(|change| change.old_path.as_deref()).zip(0..) {
        numbers.extend(if at < MOST_SEARCHED {
            before.records_on_file(&view, path, Effort::Quick)
        } else {
            view.anchored(path, None)
        }?);
    }

    let mut stale = Vec::new();
    for number in numbers.into_iter().rev().take(MOST_TESTED) {
        let Some(record) = cx.store.record_at(&working_copy.repo.id, number as u32)?.map(|found| found.record) else {
            continue;
        };
        if record.task_id.as_ref() == working_copy.task.as_ref().map(|task| &task.id)
            || !lookup::is_current(cx, &record, working_copy.task_id())?
        {
            continue;
        }
        let goes_stale =
            |(was, is): (&Located, &Located)| was.freshness <= Freshness::Moved && is.freshness > Freshness::Moved;
        let places = after.locate(&record)?;
        if let Some(main_anchor) = before.locate(&record)?.iter().zip(&places).position(goes_stale) {
            stale.push(ShownRecord { main_anchor, ..after.show_at(&record, &places)? });
        }
    }
    Ok(stale)
}
