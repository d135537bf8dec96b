//! Tasks as replies show them.

use schemars::JsonSchema;
use scholion_model::{Checkpoint, Event, EventKind, Result, Task, TaskState, Time};
use scholion_pack::ShownRecord;
use serde::{Deserialize, Serialize};

use crate::Engine;
use crate::files::Files;
use crate::memory::Reader;
use crate::site::Site;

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
    pub created_at: Time,
    pub active_at: Time,
}

impl TaskView {
    /// Such as `open, codex`.
    pub fn standing(&self) -> String {
        let approved = self.approved_by.as_ref().filter(|_| self.state == TaskState::InReview).map(|_| "approved");
        let parts = [Some(self.state.as_str()), self.owner.as_deref(), self.lapsed.then_some("lapsed"), approved];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TaskListRequest {
    /// Finished tasks too.
    pub all: bool,
    pub state: Option<TaskState>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TaskListReply {
    pub tasks: Vec<TaskView>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct TaskShowReply {
    pub task: TaskView,
    pub checkpoint: Option<Checkpoint>,
    pub records: Vec<ShownRecord>,
    pub history: Vec<Event>,
}

impl Engine {
    /// The tasks of the caller's repo, or of every repo from outside one. Oldest first.
    pub fn list_tasks(&self, request: &TaskListRequest) -> Result<TaskListReply> {
        let place = self.place()?;
        self.notice_landings(&place)?;
        let repos = self.repos_in_reach(&place)?;
        let tasks =
            if request.all || request.state.is_some() { self.store.tasks()? } else { self.store.unfinished_tasks()? };
        let is_wanted = |task: &&Task| {
            repos.iter().any(|repo| repo.id == task.repo_id) && request.state.is_none_or(|state| state == task.state)
        };
        Ok(TaskListReply {
            tasks: tasks.iter().filter(is_wanted).map(|task| self.task_view(task)).collect::<Result<_>>()?,
        })
    }

    /// It does not make a missing workspace again.
    pub fn show_task(&self, name: Option<&str>) -> Result<TaskShowReply> {
        let place = self.place()?;
        self.notice_landings(&place)?;
        let mut task = self.require_task(&place, name)?;
        if task.approval.is_some() && task.has_files() && self.saved_site(&place, &task).is_ok() {
            task = self.reload(&task)?;
        }
        self.warn_of_unlanded_work(&place, &task);
        let (repo, checkpoint) = (self.repo_of(&task)?, self.store.last_checkpoint(&task.id)?);
        let has_copy = self.has_copy(&task)?;
        let workspace = self.find_workspace(&place, &repo, &task)?.filter(|_| !has_copy);
        let saved = checkpoint.as_ref().filter(|_| workspace.is_none() && task.has_files());
        let mut records = Vec::new();
        match workspace.map_or_else(|| self.home_checkout(&place, &repo), Ok) {
            Ok(checkout) => {
                let site = Site::new(repo, Some(task.clone()), checkout, Default::default());
                let index = self.outline_cache(&site.repo);
                let disk = Files::on_disk(&site.checkout, index.as_ref());
                let is_at_hand = |saved: &&Checkpoint| !has_copy || site.checkout.tree_of(&saved.tree).is_ok();
                let files = saved.filter(is_at_hand).map(|saved| disk.at(&saved.tree));
                let reader = Reader::new(self, &site, files.as_ref().unwrap_or(&disk));
                records = self.own_records(&site)?.iter().map(|own| reader.show(&own.record)).collect::<Result<_>>()?;
            }
            Err(error) => self.warn(format!("its records are not shown: {error}")),
        }
        let mut history = self.store.events_of(&task.id)?;
        history.retain(|event| event.kind != EventKind::Recorded);
        Ok(TaskShowReply { task: self.task_view(&task)?, checkpoint, records, history })
    }

    pub(crate) fn task_view(&self, task: &Task) -> Result<TaskView> {
        let task = self.with_lease(task.clone());
        Ok(TaskView {
            repo: self.repo_of(&task)?.name,
            workspace: self.store.workspace(&self.machine, &task.id)?.map(|row| row.path),
            lapsed: task.is_lapsed(self.store.now()),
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
}
