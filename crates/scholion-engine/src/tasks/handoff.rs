//! Leaving a task, or a branch, for the next agent.

use schemars::JsonSchema;
use scholion_model::team::parse_tags;
use scholion_model::{Code, Error, EventKind, Handoff, Kind, Record, Result, Step, Task, Time, limits, text};
use scholion_pack::Pack;
use serde::{Deserialize, Serialize};

use crate::memory::{Snippets, keep_text_hint};
use crate::site::Site;
use crate::{Engine, TaskView};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct HandoffRequest {
    pub done: String,
    pub remaining: String,
    pub broken: String,
    pub questions: String,
    pub observed_at: Option<Time>,
    /// The tags that the next agent must have; the task's own by default.
    pub needs: Option<Vec<String>>,
    pub budget: Option<usize>,
    /// Also return it as a record for a standalone store.
    pub for_export: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct HandoffReply {
    /// `None` for a handoff that was left for a branch.
    pub task: Option<TaskView>,
    pub branch: Option<String>,
    pub record: String,
    /// It waits in the workspace, because of a sandbox or an outage.
    pub spooled: bool,
    pub bundle: Pack,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relay_record: Option<scholion_relay::Record>,
}

impl Engine {
    /// Leaves the current task for the next agent. Outside a task, leaves a handoff for the branch.
    pub fn handoff(&self, request: &HandoffRequest) -> Result<HandoffReply> {
        let budget = limits::check_budget(request.budget.unwrap_or(limits::BUNDLE_BUDGET))?;
        let [done, remaining, broken, questions] =
            [&request.done, &request.remaining, &request.broken, &request.questions]
                .map(|part| self.redacted(&part.trim().replace('\0', "")));
        let parts = Handoff { done, remaining, broken, questions, ..Handoff::default() };
        limits::check_text("the handoff", &parts.body())?;
        if text::one_line(&parts.remaining).is_empty() {
            return Err(Error::bad_input(
                "the handoff does not say what remains",
                "pass --remaining, even if only \"nothing\"",
            ));
        }
        let needs = request.needs.as_deref().map(parse_tags).transpose()?;
        let place = self.place()?;
        let task = self.current_task(&place)?;
        task.iter().try_for_each(|task| self.check_owner(task, Step::Handoff)).map_err(keep_text_hint)?;
        let mut site = self.unread_site(&place, task.clone())?;
        if task.is_none() || self.is_read_only || !site.checkout.can_write_objects() {
            site.look_again()?;
        }
        let summary = text::cut_at_word(&text::one_line(&parts.remaining), limits::SUMMARY_CHARS).into_owned();
        let mut record = self.draft_record(&site, Kind::Handoff, summary, parts.body(), request.observed_at)?;

        record.handoff = Some(parts);
        record.supersedes = self.last_handoff(&site)?.map(|last| last.id);
        let mut waiting = None;
        if self.is_read_only {
            self.spool(&site, std::slice::from_ref(&record), &Snippets::new(), needs)?;
            waiting = Some(&record);
        } else {
            self.write_handoff(&mut site, record.clone(), needs)?;
        }
        Ok(HandoffReply {
            bundle: self.bundle_with(&site, waiting, budget)?,
            task: site.task.as_ref().map(|task| self.task_view(task)).transpose()?,
            relay_record: request.for_export.then(|| self.record_to_export(&site, &record)).transpose()?,
            record: self.store.record_label(&record.id)?,
            branch: record.branch,
            spooled: self.is_read_only,
        })
    }

    /// Checkpoints the site's task, if it has one, and lets go of it.
    pub(crate) fn write_handoff(&self, site: &mut Site, mut record: Record, needs: Option<Vec<String>>) -> Result<()> {
        let task = site.task.clone();
        let lock = task.as_ref().map(|task| self.lock_checkpoints(task)).transpose()?;
        if let (Some(lock), Some(parts)) = (&lock, &mut record.handoff) {
            if site.checkout.can_write_objects() {
                let (checkpoint, snapshot) = self.save_now(lock, site, "handoff")?;
                self.warn_of_stray_edits(site)?;
                let may_push = || task.iter().try_for_each(|task| self.check_owner(&self.reload(task)?, Step::Handoff));
                self.push_checkpoint(&site.repo, &checkpoint, &snapshot.left_out, may_push).map_err(|error| Error {
                    hint: format!("{}. The task is still yours, and the handoff was not stored", error.hint),
                    ..error
                })?;
                (parts.tree, record.head) = (Some(checkpoint.tree), Some(checkpoint.head));
            } else if site.repo.upstream.is_some() {
                return Err(Error::new(
                    Code::ReadOnly,
                    "git's folder cannot be written from here, so the task's files cannot be pushed",
                    "use the MCP tool `handoff` instead, which runs outside the sandbox",
                ));
            } else {
                self.warn("git's folder cannot be written from here, so the next claim takes the checkpoint");
            }
        }
        let mut store = || {
            record.supersedes = self.last_handoff(site)?.map(|last| last.id);
            self.note_handoff(&site.repo.id)?;
            self.store.add_record(&record).map(drop)
        };
        site.task = match &task {
            Some(task) => {
                let write = |task: &mut Task| {
                    task.needs = needs.unwrap_or_else(|| task.needs.clone());
                    store().and_then(|()| self.log_event(task, EventKind::HandedOff, ""))
                };
                Some(self.write_as_owner(task, Step::Handoff, write).map_err(keep_text_hint)?.0)
            }
            None => self.store.write(store).map(|()| None)?,
        };
        Ok(())
    }
}
