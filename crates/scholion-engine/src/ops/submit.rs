//! Putting a task up for review.

use schemars::JsonSchema;
use scholion_model::{Checkpoint, Code, Error, EventKind, Kind, Record, Result, Step, Task, TaskState, text};
use scholion_pack::ShownRecord;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::inline_record::parse_inline;
use crate::packs::sessions;
use crate::records::draft::NewRecord;
use crate::records::reader::Reader;
use crate::records::storing::keep_text_hint;
use crate::records::{draft, index, lookup, renewals, storing};
use crate::repos::changes::{compare, unexplained};
use crate::repos::files::Files;
use crate::repos::markers::marker_count;
use crate::repos::trunk::trunk_tip;
use crate::repos::working_copy::WorkingCopy;
use crate::repos::{config, location};
use crate::workspaces::checks::{check_change, check_untracked};
use crate::workspaces::gate::LockedTask;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{checkpoints, fence, outside_edits, prepare, sharing, task_view};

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

pub(crate) fn submit(cx: &Context, request: &SubmitRequest) -> Result<SubmitReply> {
    let inline: Vec<NewRecord> = request.records.iter().map(|typed| parse_inline(typed)).collect::<Result<_>>()?;
    let keep_records = |error: Error| match error.code {
        _ if inline.is_empty() => error,
        Code::ClaimLost | Code::WrongState => keep_text_hint(error),
        _ => Error { hint: format!("{}; the records given here were not stored", error.hint), ..error },
    };
    let (task, mut working_copy) = prepare::as_owner(cx, Step::Submit).map_err(keep_records)?;
    let location = location::locate(cx)?;
    let local = config::local_repo_of(cx, &location, &task).map_err(keep_records)?;
    let locked = LockedTask::acquire(cx, &location, &task).map_err(keep_records)?;
    let (checkpoint, snapshot) = checkpoints::save_now(cx, &locked.store, &mut working_copy, "submit")?;
    locked.require_settled(&working_copy).map_err(keep_records)?;
    outside_edits::warn_of_outside_edits(cx, &working_copy)?;
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let changes = working_copy.checkout.changes(&checkpoint.base, &checkpoint.tree)?;
    let paths: Vec<&str> = changes.iter().filter_map(|change| change.new_path.as_deref()).collect();
    check_untracked(cx, &local, &working_copy, &snapshot).map_err(keep_records)?;
    if changes.is_empty() {
        let hint =
            format!("its workspace is {}; to give it up, use `av abandon`", working_copy.checkout.root.display());
        return Err(keep_records(Error::new(Code::NoChanges, format!("task {} has changed nothing", task.slug), hint)));
    }
    let tip = trunk_tip(&local.home, &local.repo)?.filter(|_| !task.here);
    check_change(cx, &local, Some(&working_copy.checkout), &checkpoint, tip.as_deref()).map_err(keep_records)?;
    if !request.allow_markers {
        check_markers(&paths, &disk.at(&checkpoint.base), &disk).map_err(keep_records)?;
    }

    let (new, snippets) = draft::prepare_records(cx, &working_copy, &disk, &inline)?;
    let mut records: Vec<Record> =
        lookup::own_records(cx, &working_copy)?.into_iter().map(|own| own.record).chain(new.clone()).collect();
    records.retain(|record| matches!(record.kind, Kind::Decision | Kind::Attempt | Kind::Note));
    let changed = compare(changes, &disk.at(&checkpoint.base), &disk)?;
    let unexplained = unexplained(&changed, &records);
    if records.is_empty() {
        let files: Vec<String> = changed.iter().map(|file| file.path.clone()).collect();
        let places = if unexplained.is_empty() { &files } else { &unexplained };
        let message = format!("no decision, attempt or note says why it changes {}", text::listed(places, 20));
        let example = places.first().map_or("PATH", String::as_str);
        let record = text::shell_word(&format!("decision: WHY @ {example}"));
        return Err(Error::new(Code::NoRecords, message, format!("av submit --record {record}")));
    }
    warn_of_conflicts(cx, &working_copy, &task);
    let renewals = renewals::renewals(cx, &working_copy)?;
    let may_push = || fence::check_owner(cx, &fence::reload(cx, &task)?, Step::Submit);
    sharing::push_checkpoint(cx, &working_copy.repo, &checkpoint, &snapshot.left_out, may_push)
        .map_err(keep_records)?;
    let write = |task: &mut Task| {
        task.is_returned = false;
        renewals::store_renewals(cx, &renewals)?;
        sessions::note_handoff(cx, &task.repo_id)?;
        fence::log_event(cx, task, EventKind::Submitted, &format!("checkpoint {}", checkpoint.number))?;
        storing::store_records(cx, &new, &snippets)
    };
    let (task, new) = fence::write_as_owner(cx, &task, Step::Submit, write).map_err(keep_records)?;
    let records = new.iter().map(|record| Reader::show_new(cx, record, Some(&task))).collect::<Result<_>>()?;
    Ok(SubmitReply { task: task_view::task_view(cx, &task)?, checkpoint, records, unexplained })
}

fn warn_of_conflicts(cx: &Context, working_copy: &WorkingCopy, task: &Task) {
    let Some(conflicts) = task.conflicts.as_ref().filter(|_| task.state == TaskState::Conflicted) else { return };
    if !conflicts.is_synced && working_copy.base().ok().flatten() == Some(&conflicts.from) {
        cx.warn("trunk has not been brought in, so the merge may conflict again; `av sync` does that");
    } else if !conflicts.unmarked.is_empty() {
        cx.warn(format!(
            "these conflicts had no markers, and go in as they are now: {}",
            text::listed(&conflicts.unmarked, 8)
        ));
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
