//! Putting a task up for review.

use schemars::JsonSchema;
use scholion_model::{Checkpoint, Code, Error, EventKind, Kind, Record, Result, Step, Task, TaskState, text};
use scholion_pack::ShownRecord;
use serde::{Deserialize, Serialize};

use super::inline::parse_inline;
use crate::changes::compare;
use crate::files::Files;
use crate::landing::{check_change, check_untracked, marker_count};
use crate::memory::{Reader, keep_text_hint};
use crate::site::Site;
use crate::tasks::{LockedTask, unexplained};
use crate::trunk::trunk_tip;
use crate::{Engine, NewRecord, TaskView};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SubmitRequest {
    /// Each as `KIND: SUMMARY @ ANCHOR`.
    pub records: Vec<String>,
    /// The conflict markers in it are meant to be there.
    pub allow_markers: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SubmitReply {
    pub task: TaskView,
    pub checkpoint: Checkpoint,
    pub records: Vec<ShownRecord>,
    /// Changed symbols that no record covers.
    pub unexplained: Vec<String>,
}

impl Engine {
    pub fn submit(&self, request: &SubmitRequest) -> Result<SubmitReply> {
        let inline: Vec<NewRecord> = request.records.iter().map(|typed| parse_inline(typed)).collect::<Result<_>>()?;
        let keep_records = |error: Error| match error.code {
            _ if inline.is_empty() => error,
            Code::ClaimLost | Code::WrongState => keep_text_hint(error),
            _ => Error { hint: format!("{}; the records given here were not stored", error.hint), ..error },
        };
        let (task, mut site) = self.owned_site(Step::Submit).map_err(keep_records)?;
        let place = self.place()?;
        let local = self.local_of(&place, &task).map_err(keep_records)?;
        let locked = LockedTask::acquire(self, &place, &task).map_err(keep_records)?;
        let (checkpoint, snapshot) = self.save_now(&locked.store, &mut site, "submit")?;
        locked.require_settled(&site).map_err(keep_records)?;
        self.warn_of_stray_edits(&site)?;
        let index = self.outline_cache(&site.repo);
        let disk = Files::on_disk(&site.checkout, index.as_ref());
        let changes = site.checkout.changes(&checkpoint.base, &checkpoint.tree)?;
        let paths: Vec<&str> = changes.iter().filter_map(|change| change.new_path.as_deref()).collect();
        check_untracked(self, &local, &site, &snapshot).map_err(keep_records)?;
        if changes.is_empty() {
            let hint = format!("its workspace is {}; to give it up, use `av abandon`", site.checkout.root.display());
            return Err(keep_records(Error::new(
                Code::NoChanges,
                format!("task {} has changed nothing", task.slug),
                hint,
            )));
        }
        let tip = trunk_tip(&local.home, &local.repo)?.filter(|_| !task.here);
        check_change(self, &local, Some(&site.checkout), &checkpoint, tip.as_deref()).map_err(keep_records)?;
        if !request.allow_markers {
            check_markers(&paths, &disk.at(&checkpoint.base), &disk).map_err(keep_records)?;
        }

        let (new, snippets) = self.prepare_records(&site, &disk, &inline)?;
        let mut records: Vec<Record> =
            self.own_records(&site)?.into_iter().map(|own| own.record).chain(new.clone()).collect();
        records.retain(|record| matches!(record.kind, Kind::Decision | Kind::Attempt | Kind::Note));
        let changed = compare(changes, &disk.at(&checkpoint.base), &disk)?;
        let unexplained = unexplained(&changed, &records);
        if records.is_empty() {
            let files: Vec<String> = changed.iter().map(|file| file.path.clone()).collect();
            let places = if unexplained.is_empty() { &files } else { &unexplained };
            let message = format!("no decision, attempt or note says why it changes {}", text::listed(places, 20));
            let example = places.first().map_or("PATH", String::as_str);
            return Err(Error::new(
                Code::NoRecords,
                message,
                format!("av submit --record \"decision: WHY @ {example}\""),
            ));
        }
        self.warn_of_conflicts(&site, &task);
        let renewals = self.renewals(&site)?;
        let may_push = || self.check_owner(&self.reload(&task)?, Step::Submit);
        self.push_checkpoint(&site.repo, &checkpoint, &snapshot.left_out, may_push).map_err(keep_records)?;
        let write = |task: &mut Task| {
            task.is_returned = false;
            self.store_renewals(&renewals)?;
            self.note_handoff(&task.repo_id)?;
            self.log_event(task, EventKind::Submitted, &format!("checkpoint {}", checkpoint.number))?;
            self.store_records(&new, &snippets)
        };
        let (task, new) = self.write_as_owner(&task, Step::Submit, write).map_err(keep_records)?;
        let records = new.iter().map(|record| Reader::show_new(self, record, Some(&task))).collect::<Result<_>>()?;
        Ok(SubmitReply { task: self.task_view(&task)?, checkpoint, records, unexplained })
    }

    fn warn_of_conflicts(&self, site: &Site, task: &Task) {
        let Some(conflicts) = task.conflicts.as_ref().filter(|_| task.state == TaskState::Conflicted) else { return };
        if !conflicts.is_synced && site.base().ok().flatten() == Some(&conflicts.from) {
            self.warn("trunk has not been brought in, so the merge may conflict again; `av sync` does that");
        } else if !conflicts.unmarked.is_empty() {
            self.warn(format!(
                "these conflicts had no markers, and go in as they are now: {}",
                text::listed(&conflicts.unmarked, 8)
            ));
        }
    }
}

/// Markers that the base already had are some test's data, and are left alone.
fn check_markers(paths: &[&str], base: &Files<'_>, disk: &Files<'_>) -> Result<()> {
    let mut marked = Vec::new();
    for path in paths {
        let now = marker_count(&*disk.get(path)?);
        if now > 0 && now > marker_count(&*base.get(path)?) {
            marked.push(*path);
        }
    }
    if marked.is_empty() {
        return Ok(());
    }
    let message = format!("conflict markers are left in {}", text::listed(&marked, 20));
    Err(Error::new(
        Code::Conflict,
        message,
        "resolve them and submit again; if they are meant to be there, add --allow-markers",
    ))
}
