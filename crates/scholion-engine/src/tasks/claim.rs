//! Handing a task off, and taking it.

use scholion_model::{Error, EventKind, Handoff, Kind, Result, Step, Task, Time, claim, limits, text};
use scholion_pack::Pack;
use serde::{Deserialize, Serialize};

use crate::memory::keep_text_hint;
use crate::place::Place;
use crate::{Engine, TaskView};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct HandoffRequest {
    pub done: String,
    pub remaining: String,
    pub broken: String,
    pub questions: String,
    pub observed_at: Option<Time>,
    pub budget: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct HandoffReply {
    /// `None` for a handoff that was left for a branch.
    pub task: Option<TaskView>,
    pub branch: Option<String>,
    pub record: String,
    pub bundle: Pack,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ClaimRequest {
    pub task: Option<String>,
    /// Take it although its owner's lease still runs.
    pub force: bool,
    pub budget: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct ClaimReply {
    pub task: TaskView,
    pub bundle: Pack,
}

impl Engine {
    /// Leaves the current task for the next agent. Outside a task, leaves a handoff for the branch.
    pub fn handoff(&self, request: &HandoffRequest) -> Result<HandoffReply> {
        let budget = limits::check_budget(request.budget.unwrap_or(limits::BUNDLE_BUDGET))?;
        let [done, remaining, broken, questions] =
            [&request.done, &request.remaining, &request.broken, &request.questions]
                .map(|part| part.trim().replace('\0', ""));
        let mut parts = Handoff { done, remaining, broken, questions, ..Handoff::default() };
        limits::check_text("the handoff", &parts.body())?;
        if text::one_line(&parts.remaining).is_empty() {
            return Err(Error::bad_input(
                "the handoff does not say what remains",
                "pass --remaining, even if only \"nothing\"",
            ));
        }
        let place = self.place()?;
        let task = self.current_task(&place)?;
        task.iter().try_for_each(|task| self.check_owner(task, Step::Handoff)).map_err(keep_text_hint)?;
        let mut site = self.site(&place, task.clone())?;
        let summary = text::cut_at_word(&text::one_line(&parts.remaining), limits::SUMMARY_CHARS).into_owned();
        let mut record = self.draft_record(&site, Kind::Handoff, summary, parts.body(), request.observed_at)?;

        let lock = task.as_ref().map(|task| self.lock_task(task)).transpose()?;
        if let Some(lock) = &lock {
            parts.tree = Some(self.save_now(lock, &mut site, "handoff")?.0.tree);
        }
        record.handoff = Some(parts);
        let mut store = || {
            record.supersedes = self.last_handoff(&site)?.map(|last| last.id);
            self.store.add_record(&record).map(drop)
        };
        let task = match &task {
            Some(task) => {
                let write = |task: &Task| store().and_then(|()| self.log_event(task, EventKind::HandedOff, ""));
                Some(self.write_as_owner(task, Step::Handoff, write).map_err(keep_text_hint)?.0)
            }
            None => self.store.write(store).map(|()| None)?,
        };
        drop(lock);
        site.task = task;
        Ok(HandoffReply {
            bundle: self.handoff_bundle(&site, budget)?,
            task: site.task.as_ref().map(|task| self.task_view(task)).transpose()?,
            branch: record.branch,
            record: self.store.record_label(&record.id)?,
        })
    }

    /// Takes a task that was handed off or has lapsed. From now on its earlier holders' writes are refused.
    pub fn claim(&self, request: &ClaimRequest) -> Result<ClaimReply> {
        let budget = limits::check_budget(request.budget.unwrap_or(limits::BUNDLE_BUDGET))?;
        let place = self.place()?;
        let task = self.require_task(&place, request.task.as_deref())?;
        self.take(&place, &task, request.force, budget)
    }

    pub(crate) fn take(&self, place: &Place, task: &Task, force: bool, budget: usize) -> Result<ClaimReply> {
        // Whether it is forced, if it is allowed at all.
        let check = |task: &Task| match claim::check_claim(task, &self.caller.writer, self.store.now()) {
            Err(_) if force => task.state_after(Step::Claim).map(|_| true),
            allowed => allowed.map(|()| false),
        };
        check(&self.reload(task)?)?;
        // A task whose files cannot be had is left with its owner.
        let mut site = self.site(place, Some(task.clone()))?;
        let lock = self.lock_task(task)?;
        check(&self.reload(task)?)?;
        self.save_now(&lock, &mut site, "claim")?;
        let task = self.store.write(|| {
            let mut task = self.reload(task)?;
            let (kind, how) = match (check(&task)?, task.state.is_held()) {
                (true, _) => (EventKind::Forced, ", whose lease had not run out"),
                (false, true) => (EventKind::Claimed, ", whose lease had run out"),
                (false, false) => (EventKind::Claimed, ""),
            };
            let detail =
                task.owner.replace(self.agent().to_owned()).map_or(String::new(), |owner| format!("from {owner}{how}"));
            (task.state, task.generation) = (task.state_after(Step::Claim)?, task.generation + 1);
            self.hold(&mut task)?;
            self.log_event(&task, kind, &detail)?;
            Ok(task)
        })?;
        drop(lock);
        site.task = Some(task.clone());
        Ok(ClaimReply { bundle: self.handoff_bundle(&site, budget)?, task: self.task_view(&task)? })
    }
}
