//! What a reviewer needs to judge a task.

use schemars::JsonSchema;
use scholion_model::{Result, Task, TaskState, limits};
use scholion_pack::{BundleInput, Pack};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::packs::{build, bundles, check_results};
use crate::records::index;
use crate::repos::changes::compare;
use crate::repos::files::Files;
use crate::repos::location;
use crate::repos::location::Location;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{approvals, current_task, fence, machines, prepare, saved, task_view};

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

/// Returns what a reviewer needs. It reads the task's checkpoint, so it needs no workspace.
pub(crate) fn bundle(cx: &Context, request: &BundleRequest) -> Result<BundleReply> {
    let budget = limits::check_budget(request.budget.unwrap_or(limits::BUNDLE_BUDGET))?;
    let location = location::locate(cx)?;
    let task = current_task::require_task(cx, &location, request.task.as_deref())?;
    Ok(BundleReply {
        bundle: review_bundle(cx, &location, &task, budget)?,
        task: task_view::task_view(cx, &fence::reload(cx, &task)?)?,
    })
}

pub(crate) fn review_bundle(cx: &Context, location: &Location, task: &Task, budget: usize) -> Result<Pack> {
    if task.state == TaskState::InReview && !task.here && !cx.is_read_only && machines::is_on_another_machine(cx, task)?
    {
        // The reviewer gets a copy in which to read and run it.
        prepare::workspace(cx, location, Some(task.clone()))?;
    }
    let (working_copy, checkpoint) = saved::save(cx, location, task)?;
    let changes = working_copy.checkout.changes(&checkpoint.base, &checkpoint.tree)?;
    let input = index::with_indexes(cx, &working_copy.repo, |indexes| {
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let (before, after) = (disk.at(&checkpoint.base), disk.at(&checkpoint.tree));
        let files = compare(changes.clone(), &before, &after)?;
        let paths: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
        Ok(BundleInput {
            stale: bundles::made_stale(cx, indexes, &working_copy, &changes, &before, &after)?,
            conventions: build::conventions_for(cx, &working_copy, &paths)?,
            checks: check_results::check_lines(cx, &checkpoint)?,
            ..bundles::bundle_input(cx, &working_copy, &after, files.clone(), budget)?
        })
    })?;
    if task.state == TaskState::InReview && !cx.is_read_only {
        approvals::note_read(cx, task, &checkpoint)?;
    }
    build::keep_receipt(cx, &working_copy, scholion_pack::bundle(&input), None)
}
