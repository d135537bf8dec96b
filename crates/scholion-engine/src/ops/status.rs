//! Where the caller stands, at a glance.

use schemars::JsonSchema;
use scholion_model::record::JJ_CHANGE;
use scholion_model::{Record, Result, claim, text};
use scholion_pack::ShownRecord;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::repo;
use crate::ops::repo::RepoView;
use crate::records::reader::Reader;
use crate::records::{index, lookup};
use crate::repos::changes::{ChangeView, changed_files, unexplained};
use crate::repos::files::Files;
use crate::repos::location;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{checkpoints, fence, landed, outside_edits, prepare, task_view, unlanded};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct StatusReply {
    pub agent: String,
    pub repo: RepoView,
    pub branch: Option<String>,
    /// In the user's own jj repo, this is the current change's id and the start of its description.
    #[serde(default)]
    pub jj_change: Option<String>,
    pub task: Option<TaskView>,
    /// The number of the task's last checkpoint.
    pub checkpoint: Option<i64>,
    /// These are the changes since the task's base, or since the branch left trunk.
    pub changes: Vec<ChangeView>,
    /// How many records the task or the branch has.
    pub records: usize,
    /// Changed symbols that none of those records is anchored on.
    pub unexplained: Vec<String>,
    /// The dead ends whose failed change is among the changes.
    pub repeats: Vec<ShownRecord>,
    /// The repo's other unfinished tasks.
    pub tasks: Vec<TaskView>,
}

pub(crate) fn status(cx: &Context) -> Result<StatusReply> {
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let working_copy = prepare::current(cx, &location)?;
    checkpoints::autosave(cx, &working_copy, "status")?;
    outside_edits::warn_of_outside_edits(cx, &working_copy)?;
    if let Some(task) = working_copy.task.as_ref().filter(|task| task.has_files())
        && let Err(lost) = claim::check_write(task, &cx.store.bindings(&task.id)?, &cx.caller.writer)
    {
        cx.warn(lost.message);
    }
    if let Some(task) = working_copy.task.as_ref().filter(|task| task.state.is_finished() && !task.here) {
        unlanded::warn_of_unlanded_work(cx, &location, task);
        if working_copy.checkout.task_id().is_some() && !checkpoints::is_saved(cx, task, &working_copy.status)? {
            cx.warn(format!("task {} is {}, so edits made here since are not on trunk", task.slug, task.state));
        }
    }
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let changed = changed_files(&working_copy, &disk)?;
    let repeats = Reader::new(cx, &working_copy, &disk).repeats(&changed)?;
    let records: Vec<Record> = lookup::own_records(cx, &working_copy)?.into_iter().map(|own| own.record).collect();
    let mut others = cx.store.unfinished_tasks()?;
    others.retain(|other| {
        other.repo_id == working_copy.repo.id && working_copy.task.as_ref().is_none_or(|task| task.id != other.id)
    });
    let last = working_copy.task.as_ref().map(|task| cx.store.last_checkpoint(&task.id)).transpose()?.flatten();
    Ok(StatusReply {
        agent: cx.agent().to_owned(),
        task: working_copy.task.as_ref().map(|task| task_view::task_view(cx, &fence::reload(cx, task)?)).transpose()?,
        checkpoint: last.map(|last| last.number),
        unexplained: unexplained(&changed, &records),
        changes: changed.iter().map(ChangeView::of).collect(),
        records: records.len(),
        repeats,
        tasks: others.iter().map(|task| task_view::task_view(cx, task)).collect::<Result<_>>()?,
        jj_change: working_copy.jj_change().map(|change| text::one_line(&format!("{} {}", change.id, change.subject))),
        branch: working_copy.status.branch.filter(|name| !name.starts_with(JJ_CHANGE)),
        repo: repo::repo_view(cx, working_copy.repo)?,
    })
}
