//! Starting a task.

use schemars::JsonSchema;
use scholion_model::{Error, EventKind, Repo, Result, Task, TaskState, limits, record, short, text};
use scholion_pack::Pack;
use scholion_store::WorkspaceRow;
use scholion_vcs::{Checkout, Status};
use serde::{Deserialize, Serialize};

use crate::config::Local;
use crate::place::Place;
use crate::site::Site;
use crate::trunk::no_commit;
use crate::{ContextRequest, Engine, TaskView, new_id, path_text};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StartRequest {
    /// Either of these stands in for the other.
    pub title: Option<String>,
    pub goal: Option<String>,
    /// Use the current checkout instead of a new workspace.
    pub here: bool,
    pub budget: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct StartReply {
    pub task: TaskView,
    /// Absent, with a warning, if the task started but its pack could not be made.
    pub pack: Option<Pack>,
}

impl Engine {
    pub fn start_task(&self, request: &StartRequest) -> Result<StartReply> {
        request.budget.map(limits::check_budget).transpose()?;
        let place = self.place()?;
        let local = self.local(&place, self.require_repo(&place)?)?;
        let Local { repo, home, .. } = &local;
        let mut task = self.draft_task(repo, request.title.as_deref(), request.goal.as_deref())?;
        let base = match request.here {
            true => home.commit_of("HEAD")?.ok_or_else(|| no_commit(repo))?,
            false => self.trunk_to_start_from(&place, &local)?,
        };
        (task.state, task.owner, task.generation) = (TaskState::Open, Some(self.agent().to_owned()), 1);
        (task.here, task.base, task.trunk) = (request.here, Some(base.clone()), Some(repo.trunk.clone()));

        self.store.write(|| {
            task.slug =
                self.free_slug(&repo.id, &task.slug, |slug| task.here || !self.workspace_path(repo, slug).exists())?;
            if task.here {
                self.check_checkout_is_free(place.checkout.as_ref().unwrap_or(home))?;
            }
            self.hold(&mut task)?;
            self.take_seat(&task)?;
            if task.here {
                let row = WorkspaceRow { path: path_text(&home.root)?.to_owned(), stamp: None, checkpoint: None };
                self.store.save_workspace(&self.machine, &task.id, &row)?;
            }
            self.log_event(&task, EventKind::Started, "")
        })?;
        let site = self.first_site(&place, &local, &task, &base).inspect_err(|_| {
            // Best effort: a task that is left makes its workspace on first use.
            let _ = self.store.write(|| self.store.discard_task(&task.id));
        })?;
        let pack = self.pack_or_warning(&site, &ContextRequest { budget: request.budget, ..ContextRequest::default() });
        Ok(StartReply { task: self.task_view(&task)?, pack })
    }

    pub(crate) fn first_site(&self, place: &Place, local: &Local, task: &Task, base: &str) -> Result<Site> {
        let (repo, home) = (local.repo.clone(), local.home.clone());
        if task.here {
            let status = home.status()?;
            let site = Site::new(repo, Some(task.clone()), home, status);
            self.autosave(&site, "start")?;
            return Ok(site);
        }
        let workspace = self.ensure_workspace_in(place, local, task)?;
        // Only a set-up command could have changed it already.
        let status = if local.config.setup.is_some() { workspace.refresh_status()? } else { Status::clean(base) };
        Ok(Site::new(repo, Some(task.clone()), workspace, status))
    }

    fn check_checkout_is_free(&self, checkout: &Checkout) -> Result<()> {
        let Some(Task { slug, .. }) = self.task_at(checkout)? else { return Ok(()) };
        let hint = format!("leave out --here to get a workspace, or end that task first: av task close {slug}");
        Err(Error::wrong_state(format!("task {slug} is already using this checkout"), hint))
    }

    /// A queued task with no owner, not yet stored.
    pub(crate) fn draft_task(&self, repo: &Repo, title: Option<&str>, goal: Option<&str>) -> Result<Task> {
        let goal = goal.unwrap_or("").trim();
        limits::check_text("the goal", goal).and(limits::check_text("the title", title.unwrap_or("")))?;
        let (title, goal) = (title.map(|title| self.redacted(title)), &self.redacted(goal));
        let first_line = text::one_line(goal.lines().next().unwrap_or(""));
        let stand_in = text::cut_at_word(&first_line, 72);
        let fitted = record::fit("title", title.as_deref().unwrap_or(&stand_in), goal, limits::TITLE_CHARS)?;
        limits::check_text("the goal", &fitted.body)?;
        if fitted.was_cut {
            self.warn("the title was cut to 200 characters; all of it is in the goal");
        }
        let (id, now) = (new_id(), self.store.now());
        let slug = Some(text::slug(&fitted.summary)).filter(|slug| !slug.is_empty());
        Ok(Task {
            slug: slug.unwrap_or_else(|| format!("task-{}", short(&id))),
            id,
            repo_id: repo.id.clone(),
            title: fitted.summary,
            goal: fitted.body,
            created_by: self.agent().to_owned(),
            created_at: now,
            active_at: now,
            state_at: now,
            ..Task::default()
        })
    }

    /// `slug`, or `slug-2` and so on if it is taken. Call it in the transaction that stores the task.
    pub(crate) fn free_slug(&self, repo_id: &str, slug: &str, is_usable: impl Fn(&str) -> bool) -> Result<String> {
        for slug in text::numbered(slug) {
            if self.store.tasks_with_slug(&slug)?.iter().all(|other| other.repo_id != repo_id) && is_usable(&slug) {
                return Ok(slug);
            }
        }
        Ok(slug.to_owned())
    }
}
