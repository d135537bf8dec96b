//! The bundles that go with a handoff and with a review.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use scholion_model::{Freshness, Record, Result, Task, TaskState, limits};
use scholion_pack::{BundleInput, ChangedFile, HandoffNote, Pack, RankedRecord, ShownRecord};
use scholion_vcs::FileChange;
use serde::{Deserialize, Serialize};

use super::lessons::lead_with_repeats;
use crate::changes::{changed_files, compare};
use crate::files::Files;
use crate::index::Indexes;
use crate::memory::{Effort, Located, Reader};
use crate::place::Place;
use crate::site::Site;
use crate::{Engine, TaskView};

/// Of the records anchored in the changed files, the newest so many are tested for going stale.
const MOST_TESTED: usize = 500;
/// In so many of the changed files, records on code that was moved there are looked for too.
const MOST_SEARCHED: usize = 50;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BundleRequest {
    pub task: Option<String>,
    pub budget: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BundleReply {
    pub task: TaskView,
    #[serde(flatten)]
    pub bundle: Pack,
}

impl Engine {
    /// What a reviewer needs. It reads the task's checkpoint, so it needs no workspace.
    pub fn bundle(&self, request: &BundleRequest) -> Result<BundleReply> {
        let budget = limits::check_budget(request.budget.unwrap_or(limits::BUNDLE_BUDGET))?;
        let place = self.place()?;
        let task = self.require_task(&place, request.task.as_deref())?;
        Ok(BundleReply {
            bundle: self.review_bundle(&place, &task, budget)?,
            task: self.task_view(&self.reload(&task)?)?,
        })
    }

    pub(crate) fn review_bundle(&self, place: &Place, task: &Task, budget: usize) -> Result<Pack> {
        if task.state == TaskState::InReview && !task.here && !self.is_read_only && self.is_seated_elsewhere(task)? {
            // The reviewer gets a copy in which to read and run it.
            self.unread_site(place, Some(task.clone()))?;
        }
        let (site, checkpoint) = self.saved_site(place, task)?;
        let changes = site.checkout.changes(&checkpoint.base, &checkpoint.tree)?;
        let input = self.with_indexes(&site.repo, |indexes| {
            let disk = Files::on_disk(&site.checkout, Some(&indexes.code));
            let (before, after) = (disk.at(&checkpoint.base), disk.at(&checkpoint.tree));
            let files = compare(changes.clone(), &before, &after)?;
            let paths: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
            Ok(BundleInput {
                stale: self.made_stale(indexes, &site, &changes, &before, &after)?,
                conventions: self.conventions_for(&site, &paths)?,
                checks: self.check_lines(&checkpoint)?,
                ..self.bundle_input(&site, &after, files.clone(), budget)?
            })
        })?;
        if task.state == TaskState::InReview && !self.is_read_only {
            self.note_read(task, &checkpoint)?;
        }
        self.keep_receipt(&site, scholion_pack::bundle(&input), None)
    }

    /// For a task, call it right after a checkpoint. It stays out of the ledger: the next pack should still lead
    /// with the task's dead ends.
    pub(crate) fn handoff_bundle(&self, site: &Site, budget: usize) -> Result<Pack> {
        self.bundle_with(site, None, budget)
    }

    /// `spooled` is a handoff that is not in the store yet, and of whose files there is no checkpoint.
    pub(crate) fn bundle_with(&self, site: &Site, spooled: Option<&Record>, budget: usize) -> Result<Pack> {
        let index = self.outline_cache(&site.repo);
        let disk = Files::on_disk(&site.checkout, index.as_ref());
        // From the last checkpoint where there is one, since git finds renames only between trees.
        let task = site.task.as_ref().filter(|_| spooled.is_none());
        let files = match task.map(|task| self.store.last_checkpoint(&task.id)).transpose()?.flatten() {
            Some(last) => {
                compare(site.checkout.changes(&last.base, &last.tree)?, &disk.at(&last.base), &disk.at(&last.tree))?
            }
            None => changed_files(site, &disk)?,
        };
        let mut input = self.bundle_input(site, &disk, files, budget)?;
        if spooled.is_none() && (input.state.handoff.is_some() || site.was_remade) {
            input.state.alerts.extend(self.doubts(site)?);
        }
        if let Some(record) = spooled {
            let parts = record.handoff.clone().unwrap_or_default();
            input.state.handoff =
                Some(HandoffNote { record: Reader::show_new(self, record, site.task.as_ref())?, parts });
        }
        self.keep_receipt(site, scholion_pack::bundle(&input), None)
    }

    fn bundle_input(
        &self,
        site: &Site,
        now: &Files<'_>,
        files: Vec<ChangedFile>,
        budget: usize,
    ) -> Result<BundleInput> {
        let reader = Reader::new(self, site, now);
        let mut own = self.own_records(site)?;
        own.splice(0..0, site.task.as_ref().map(|task| self.addressed_to(task)).transpose()?.unwrap_or_default());
        own.retain(|own| own.record.handoff.is_none());
        own.sort_by_key(|own| own.record.verdict.is_none());
        let shown = |record| {
            Ok(RankedRecord { record: reader.show(record)?, leads: true, why: "recorded in this work".to_owned() })
        };
        let mut records = own.iter().map(|own| shown(&own.record)).collect::<Result<_>>()?;
        lead_with_repeats(&mut records, reader.repeats(&files)?);
        Ok(BundleInput { budget, state: self.state_of(site, &reader, now)?, records, files, ..BundleInput::default() })
    }

    /// Other work's records that hold before this change and not after it, newest first.
    fn made_stale(
        &self,
        indexes: &Indexes,
        site: &Site,
        changes: &[FileChange],
        before: &Files<'_>,
        after: &Files<'_>,
    ) -> Result<Vec<ShownRecord>> {
        let view = self.record_view(indexes, &site.repo)?;
        let (before, after) = (Reader::new(self, site, before), Reader::new(self, site, after));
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
            let Some(record) = self.store.record_at(&site.repo.id, number as u32)?.map(|found| found.record) else {
                continue;
            };
            if record.task_id.as_ref() == site.task.as_ref().map(|task| &task.id)
                || self.store.superseded_by(&record.id)?.is_some()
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
}
