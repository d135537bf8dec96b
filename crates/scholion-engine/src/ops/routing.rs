//! Reading the board that routing goes by.

use std::collections::{BTreeMap, BTreeSet};

use scholion_model::routing::{Board, DEFAULT_RESERVE_SECS};
use scholion_model::{Result, Task, TaskState};

use crate::context::Context;
use crate::workspaces::{fence, machines};

/// `repos` says which repos offer jobs, and whether each merges here.
pub(crate) fn board(cx: &Context, repos: BTreeMap<String, bool>) -> Result<Board> {
    cx.store.read(|| {
        let mut tasks: Vec<Task> =
            cx.store.unfinished_tasks()?.into_iter().map(|task| fence::with_lease(cx, task)).collect();
        // Only where its files are can a task be given back to its owner.
        for task in tasks.iter_mut().filter(|task| task.is_returned && task.state.is_held()) {
            task.is_returned = !machines::is_on_another_machine(cx, task)?;
        }
        let mut awaited: BTreeSet<String> = tasks.iter().flat_map(|task| task.after.clone()).collect();
        tasks.iter().for_each(|task| _ = awaited.remove(&task.id));
        for id in awaited {
            tasks.extend(cx.store.task(&id)?);
        }
        let in_review = tasks.iter().filter(|task| task.state == TaskState::InReview);
        Ok(Board {
            now: cx.store.now(),
            reserve_secs: cx.settings.reserve_secs.unwrap_or(DEFAULT_RESERVE_SECS),
            profiles: cx.store.profiles()?,
            owners: in_review.map(|task| Ok((task.id.clone(), fence::owners(cx, task)?))).collect::<Result<_>>()?,
            known: cx.store.known_agents()?,
            tasks,
            repos,
        })
    })
}
