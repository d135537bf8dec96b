//! Finding records by their id, their number or the work that wrote them.

use scholion_model::{Code, Error, Kind, Record, Result, Task, is_hex, text};
use scholion_store::{Numbered, Written};

use crate::context::Context;
use crate::repos::working_copy::WorkingCopy;

/// So many of each kind are read. More would fit in no bundle that an agent could read.
pub(crate) const MOST_OWN: usize = 200;

impl WorkingCopy {
    pub(crate) fn task_id(&self) -> Option<&str> {
        self.task.as_ref().map(|task| &*task.id)
    }

    pub(crate) fn written_here(&self) -> Written<'_> {
        match &self.task {
            Some(task) => Written::InTask(&task.id),
            None => Written::OnBranch { repo_id: &self.repo.id, branch: self.status.branch.as_deref() },
        }
    }
}

/// Returns the current records: dead ends, then decisions, and the newest first within a kind.
pub(crate) fn own_records(cx: &Context, working_copy: &WorkingCopy) -> Result<Vec<Numbered>> {
    let mut own = records_written(cx, working_copy.written_here(), MOST_OWN)?;
    for name in working_copy.branch_names().iter().skip(1) {
        own.extend(records_written(
            cx,
            Written::OnBranch { repo_id: &working_copy.repo.id, branch: Some(name) },
            MOST_OWN,
        )?);
    }
    Ok(own)
}

pub(crate) fn records_written(cx: &Context, written: Written<'_>, of_each_kind: usize) -> Result<Vec<Numbered>> {
    let by_kind = || {
        Kind::ALL.iter().map(|&kind| cx.store.current_records(written, kind, of_each_kind)).collect::<Result<Vec<_>>>()
    };
    cx.store.read_ahead(|| by_kind().map(drop))?;
    Ok(by_kind()?.concat())
}

/// Returns the record with that number, unless it has ended, or is a handoff or a verdict and so no lesson.
pub(crate) fn lesson_at(cx: &Context, working_copy: &WorkingCopy, number: usize) -> Result<Option<Record>> {
    let Some(Numbered { record, .. }) = cx.store.record_at(&working_copy.repo.id, number as u32)? else {
        return Ok(None);
    };
    Ok((record.is_lesson() && is_current(cx, &record, working_copy.task_id())?).then_some(record))
}

/// Visits each of these records that is a current lesson, in order, with few trips and with few in memory at once.
pub(crate) fn each_lesson(
    cx: &Context,
    working_copy: &WorkingCopy,
    numbers: &[usize],
    mut visit: impl FnMut(usize, Record) -> Result<()>,
) -> Result<()> {
    const AT_ONCE: usize = 1000;
    for some in numbers.chunks(AT_ONCE) {
        let mut visit_all = || {
            cx.store.preload(&working_copy.repo.id, some.iter().copied())?;
            some.iter().try_for_each(|&it| lesson_at(cx, working_copy, it)?.map_or(Ok(()), |record| visit(it, record)))
        };
        cx.store.remembering(|| cx.store.read(&mut visit_all))?;
    }
    Ok(())
}

/// Returns whether the record is neither retired nor superseded, for a reader who works on that task or on none.
pub(crate) fn is_current(cx: &Context, record: &Record, task_id: Option<&str>) -> Result<bool> {
    Ok(cx.store.superseded_by(&record.id, task_id)?.is_none() && cx.store.retirement_of(&record.id)?.is_none())
}

/// Only its owner may write to a task, so others address it with a decision of the repo that starts with its name.
pub(crate) fn addressed_to(cx: &Context, task: &Task) -> Result<Vec<Numbered>> {
    cx.store.decisions_starting(&task.repo_id, &format!("{}:", task.slug), task.created_at)
}

/// Finds a record by its id or a unique start of it, with or without `rec:`.
pub(crate) fn record_named(cx: &Context, name: &str) -> Result<Numbered> {
    let prefix = name.trim().trim_start_matches("rec:").to_ascii_lowercase();
    if prefix.len() < 4 || !is_hex(&prefix) {
        let message = format!("`{}` is not a record's id", text::cut_at_word(&text::one_line(name), 60));
        return Err(Error::bad_input(message, "ids look like rec:3e5e25f5; find one with `av search`"));
    }
    let mut found = cx.store.records_with_prefix(&prefix)?;
    if found.len() > 1 {
        let labels = found.iter().map(|found| cx.store.record_label(&found.record.id)).collect::<Result<Vec<_>>>()?;
        return Err(Error::new(
            Code::Ambiguous,
            format!("rec:{prefix} could be {}", labels.join(", ")),
            "use one of those",
        ));
    }
    found.pop().ok_or_else(|| Error::not_found(format!("there is no record rec:{prefix}"), "find it with `av search`"))
}

/// Returns how many of the repo's sessions have passed since an unconfirmed record's lesson last came.
pub(crate) fn sessions_since_captured(cx: &Context, record: &Record) -> Result<Option<usize>> {
    let captured = record.captured.as_ref().filter(|captured| !captured.is_confirmed);
    captured.map(|captured| cx.store.sessions_since(&cx.machine, &record.repo_id, captured.seen_at)).transpose()
}
