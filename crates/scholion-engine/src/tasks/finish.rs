//! Ending a task without a merge of ours: closing it, or abandoning it.

use schemars::JsonSchema;
use scholion_model::{Error, EventKind, Kind, Record, Result, Step, Task, claim, limits, record, text};
use serde::{Deserialize, Serialize};

use super::{LockedTask, tidy};
use crate::site::Site;
use crate::{Engine, TaskView};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AbandonRequest {
    pub task: Option<String>,
    /// It is kept as a dead end.
    pub reason: Option<String>,
    /// End it although another agent is at work on it.
    pub force: bool,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CloseRequest {
    pub task: Option<String>,
    /// End it although another agent has claimed it from the caller.
    pub force: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FinishReply {
    pub task: TaskView,
    /// The commit of its last checkpoint.
    pub checkpoint: Option<String>,
    /// Where to go, if the caller's own folder was the workspace that is now removed.
    pub go_to: Option<String>,
}

impl Engine {
    /// Says that the task's work has landed through git or a forge.
    pub fn close_task(&self, request: &CloseRequest) -> Result<FinishReply> {
        self.finish(
            &AbandonRequest { task: request.task.clone(), reason: None, force: request.force },
            Step::Close,
            EventKind::Closed,
        )
    }

    /// Gives the task up. Its records and its last checkpoint stay.
    pub fn abandon(&self, request: &AbandonRequest) -> Result<FinishReply> {
        self.finish(request, Step::Abandon, EventKind::Abandoned)
    }

    fn finish(&self, request: &AbandonRequest, step: Step, event: EventKind) -> Result<FinishReply> {
        let place = self.place()?;
        let task = self.require_task(&place, request.task.as_deref())?;
        let reason = request
            .reason
            .as_deref()
            .map(|reason| record::fit("reason", &self.redacted(reason), "", limits::SUMMARY_CHARS))
            .transpose()?;
        let repo = self.repo_of(&task)?;
        self.check_may_finish(&task, step, request.force)?;
        let locked = LockedTask::acquire(self, &place, &task)?;
        self.check_may_finish(&locked.task, step, request.force)?;
        let has_copy = self.has_copy(&task)?;
        let workspace = locked.workspace.clone().filter(|_| !has_copy);
        let mut site =
            workspace.map(|workspace| Site::new(repo.clone(), Some(task.clone()), workspace, Default::default()));
        site.iter_mut().try_for_each(|site| self.save_now(&locked.store, site, event.as_str()).map(drop))?;

        let renewals = site
            .as_ref()
            .filter(|_| step == Step::Close)
            .map(|site| self.renewals(site))
            .transpose()?
            .unwrap_or_default();
        let mut dead_end = None;
        if let Some(reason) = reason.as_ref().filter(|_| step == Step::Abandon) {
            let anchors = site.as_ref().map(|site| self.anchor_changes(site)).transpose()?.unwrap_or_default();
            // The reason alone rarely says what was tried, nor has the words by which similar work would find it.
            let goal = text::cut_at_word(&task.goal, 1000);
            let body = format!("{}\nThe abandoned task: {}\n{goal}", reason.body, task.title).trim().to_owned();
            limits::check_text("the reason", &body)?;
            let draft = self.blank_record(&repo, Some(&task), Kind::Attempt, reason.summary.clone(), body);
            dead_end = Some((Record { anchors: anchors.0, ..draft }, anchors.1));
        }
        let task = self.update_task(&task, |task| {
            self.check_may_finish(task, step, request.force)?;
            task.enter(task.state_after(step)?, self.store.now());
            dead_end.iter().try_for_each(|(record, snippets)| {
                self.store_records(std::slice::from_ref(record), snippets).map(drop)
            })?;
            self.store_renewals(&renewals)?;
            self.log_event(task, event, reason.as_ref().map_or("", |reason| &reason.summary))
        })?;
        let home = self.home_checkout(&place, &repo).ok();
        self.warn_of_unlanded_work(&place, &task);
        tidy(self, &place, &locked);
        Ok(FinishReply {
            checkpoint: self.store.last_checkpoint(&task.id)?.map(|last| last.commit),
            task: self.task_view(&task)?,
            go_to: home.and_then(|home| self.way_out(&home)),
        })
    }

    /// Anyone may say that work has landed, or give up a task that nobody holds. A holder who lost it may do neither.
    fn check_may_finish(&self, task: &Task, step: Step, force: bool) -> Result<()> {
        task.state_after(step)?;
        let (bindings, writer) = (self.store.bindings(&task.id)?, &self.caller.writer);
        let has_held = bindings.iter().any(|binding| binding.agent == writer.agent);
        let is_in_use = task.state.is_held() && !task.is_lapsed(self.store.now());
        if force || !task.has_files() || !(has_held || (is_in_use && step == Step::Abandon)) {
            return Ok(());
        }
        claim::check_write(task, &bindings, writer)
            .map_err(|error| Error { hint: "to end it all the same, add --force".into(), ..error })
    }
}
