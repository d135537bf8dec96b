//! A task as replies show it.

use schemars::JsonSchema;
use scholion_model::{Result, Task, TaskState, Time};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::repos::location;
use crate::workspaces::fence;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TaskView {
    pub id: String,
    pub slug: String,
    pub repo: String,
    pub title: String,
    pub goal: String,
    pub state: TaskState,
    pub owner: Option<String>,
    pub generation: i64,
    /// Its folder on this machine.
    pub workspace: Option<String>,
    pub here: bool,
    /// Its owner's lease has run out, so anyone may claim it.
    pub lapsed: bool,
    pub needs: Vec<String>,
    /// Who has approved the files as they were at the last checkpoint.
    pub approved_by: Option<String>,
    pub conflicts: Vec<String>,
    /// Its commit on trunk, once merged and where that is one commit.
    pub commit: Option<String>,
    /// This is the slug of the task that it builds on, until that one ends.
    #[serde(default)]
    pub parent: Option<String>,
    /// Its merge was refused for a fault that its owner must mend, and it has not been submitted since.
    #[serde(default)]
    pub merge_failed: bool,
    /// These are the slugs of the tasks that must merge before this queued one is offered.
    #[serde(default)]
    pub waits_on: Vec<String>,
    pub created_at: Time,
    pub active_at: Time,
}

impl TaskView {
    /// Returns text such as `open, codex`.
    pub fn standing(&self) -> String {
        let approved = self.approved_by.as_ref().filter(|_| self.state == TaskState::InReview).map(|_| "approved");
        let approved = if self.merge_failed { Some("merge failed") } else { approved };
        let on = self.parent.as_ref().map(|slug| format!("on {slug}"));
        let parts = [
            Some(self.state.as_str()),
            self.owner.as_deref(),
            self.lapsed.then_some("lapsed"),
            approved,
            on.as_deref(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

pub(crate) fn task_view(cx: &Context, task: &Task) -> Result<TaskView> {
    let task = fence::with_lease(cx, task.clone());
    let parent = task.parent.as_ref().map_or(Ok(None), |id| cx.store.task(id))?;
    let mut waits_on = Vec::new();
    for id in task.after.iter().filter(|_| task.state == TaskState::Queued) {
        waits_on
            .extend(cx.store.task(id)?.filter(|before| before.state != TaskState::Merged).map(|before| before.slug));
    }
    Ok(TaskView {
        waits_on,
        merge_failed: task.state == TaskState::InReview && task.is_returned,
        repo: location::repo_of(cx, &task)?.name,
        workspace: cx.store.workspace(&cx.machine, &task.id)?.map(|row| row.path),
        parent: parent.filter(|parent| parent.has_files() && task.has_files()).map(|parent| parent.slug),
        lapsed: task.is_lapsed(cx.store.now()),
        id: task.id,
        slug: task.slug,
        title: task.title,
        goal: task.goal,
        state: task.state,
        owner: task.owner,
        generation: task.generation,
        here: task.here,
        needs: task.needs,
        approved_by: task.approval.map(|approval| approval.reviewer),
        conflicts: task.conflicts.map(|conflicts| conflicts.paths).unwrap_or_default(),
        commit: task.landed,
        created_at: task.created_at,
        active_at: task.active_at,
    })
}
