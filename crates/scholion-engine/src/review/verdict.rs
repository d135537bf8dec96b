//! Approving a task or sending it back, and how long an approval holds.

use schemars::JsonSchema;
use scholion_model::{Approval, Checkpoint, Code, Error, EventKind, Kind, Result, Step, Task, Verdict, limits, record};
use scholion_pack::ShownRecord;
use scholion_store::Written;
use scholion_vcs::Checkout;
use serde::{Deserialize, Serialize};

use crate::files::Files;
use crate::landing::name_untracked;
use crate::memory::Reader;
use crate::tasks::{LockedTask, snapshot};
use crate::{Engine, NewRecord, TaskView};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReviewRequest {
    pub task: Option<String>,
    pub verdict: Verdict,
    pub summary: Option<String>,
    #[serde(default)]
    pub body: String,
    #[serde(default)]
    pub anchors: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ReviewReply {
    pub task: TaskView,
    pub record: ShownRecord,
}

impl Engine {
    pub fn review(&self, request: &ReviewRequest) -> Result<ReviewReply> {
        let (step, event, stand_in) = match request.verdict {
            Verdict::Approved => (Step::Approve, EventKind::Approved, "Approved"),
            Verdict::ChangesRequested => {
                (Step::RequestChanges, EventKind::ChangesRequested, "Changes requested, with no reason given")
            }
        };
        let summary = request.summary.as_deref().filter(|summary| !summary.trim().is_empty()).unwrap_or(stand_in);
        record::fit("summary", summary, &request.body, limits::SUMMARY_CHARS)?;
        let place = self.place()?;
        let task = self.require_task(&place, request.task.as_deref())?;
        self.check_reviewer(&task, step)?;
        // A checkout on another machine has no copy here.
        let is_far = task.here && self.is_seated_elsewhere(&task)?;
        let own = (!is_far).then(|| self.unread_site(&place, Some(task.clone()))).transpose()?;
        let lock = self.lock_checkpoints(&task)?;
        self.check_reviewer(&self.reload(&task)?, step)?;
        let (site, checkpoint) = match own {
            Some(mut site) => self.save_if_changed(&lock, &mut site, "review").map(|checkpoint| (site, checkpoint))?,
            None => self.saved_site_locked(&lock, &place, &task)?,
        };
        if step == Step::Approve {
            let workspace = self.find_workspace(&place, &site.repo, &task)?;
            let locked = LockedTask::holding(&lock, task.clone(), workspace)?;
            self.check_was_read(&site.checkout, &task, &checkpoint)?;
            // The submit has named the files that were there then.
            if locked.workspace.is_some() && self.submitted_checkpoint(&task)? != Some(checkpoint.number) {
                name_untracked(self, &snapshot(self, &site)?);
            }
        }

        let (kind, body, anchors) = (Kind::Review.to_string(), request.body.clone(), request.anchors.clone());
        let new = NewRecord { kind, summary: summary.to_owned(), body, anchors, ..NewRecord::default() };
        let (mut records, snippets) = self.prepare_records(&site, &Files::on_disk(&site.checkout, None), &[new])?;
        let task = self.update_task(&task, |task| {
            self.check_reviewer(task, step)?;
            if step == Step::Approve {
                self.require_last(task, &checkpoint)?;
            }
            let earlier = self.store.current_records(Written::InTask(&task.id), Kind::Review, 16)?;
            for record in &mut records {
                record.verdict = Some(request.verdict);
                record.supersedes =
                    earlier.iter().find(|old| old.record.verdict.is_some()).map(|old| old.record.id.clone());
            }
            self.store_records(&records, &snippets)?;
            task.enter(task.state_after(step)?, self.store.now());
            task.handed_out = None;
            task.approval = (step == Step::Approve).then(|| approval(self.agent(), &checkpoint));
            self.store.remove_from_ledger(self.agent(), "", &read_key(task))?;
            self.log_event(task, event, &records[0].summary)
        })?;
        if step == Step::RequestChanges && summary == stand_in && request.body.trim().is_empty() {
            let advice = format!("av record --no-task --kind decision --summary \"{}: WHAT TO CHANGE\"", task.slug);
            self.warn(format!("its owner is not told what to change; to say so: {advice}"));
        }
        Ok(ReviewReply { record: Reader::show_new(self, &records[0], Some(&task))?, task: self.task_view(&task)? })
    }

    fn check_reviewer(&self, task: &Task, step: Step) -> Result<()> {
        task.state_after(step)?;
        if scholion_model::review::may_review(
            self.agent(),
            &self.owners(task)?,
            task.owner.as_deref(),
            &self.store.known_agents()?,
        ) {
            return Ok(());
        }
        let message = format!("{} has worked on task {}, and so cannot review it", self.agent(), task.slug);
        Err(Error::new(Code::OwnWork, message, "leave it to another agent or a person; `av next` offers it to them"))
    }

    /// Notes which files the caller was shown, so that an approval cannot cover edits made after that.
    pub(crate) fn note_read(&self, task: &Task, checkpoint: &Checkpoint) -> Result<()> {
        self.store.write_lightly(|| {
            self.store.add_to_ledger(self.agent(), "", &task.repo_id, &read_key(task), &checkpoint.number.to_string())
        })
    }

    fn check_was_read(&self, checkout: &Checkout, task: &Task, now: &Checkpoint) -> Result<()> {
        let Some(number) = self.store.ledger(self.agent(), "", &task.repo_id)?.remove(&read_key(task)) else {
            return Ok(());
        };
        let Some(read) = self.store.checkpoints(&task.id)?.into_iter().find(|read| read.number.to_string() == number)
        else {
            return Ok(());
        };
        if carry_over(checkout, &approval(self.agent(), &read), now).is_some() {
            return Ok(());
        }
        let hint = format!("read it again with `av bundle {}`, then review", task.slug);
        Err(Error::wrong_state(format!("task {} has been edited since you read its bundle", task.slug), hint))
    }

    /// Keeps the task's approval if `checkpoint` is the same change, and voids it otherwise. Returns the write to make.
    pub(crate) fn recheck_approval(
        &self,
        checkout: &Checkout,
        task: &Task,
        checkpoint: &Checkpoint,
    ) -> Result<impl FnOnce() -> Result<()>> {
        let task = self.reload(task)?;
        let kept = task.approval.as_ref().map(|old| carry_over(checkout, old, checkpoint));
        Ok(move || {
            let Some(kept) = kept else { return Ok(()) };
            let update = |task: &mut Task| {
                if kept.is_none() {
                    task.handed_out = None;
                    self.log_event(task, EventKind::ApprovalVoid, "the files were edited")?;
                }
                task.approval = kept;
                Ok(())
            };
            self.update_task(&task, update).map(drop)
        })
    }
}

/// The approval as it stands for `checkpoint`, if that is the approved change or the same change cleanly rebased.
fn carry_over(checkout: &Checkout, old: &Approval, checkpoint: &Checkpoint) -> Option<Approval> {
    let rebased = || checkout.merge(&old.base, &old.commit, &checkpoint.base).ok()?.clean();
    let expected = if old.base == checkpoint.base { Some(old.tree.clone()) } else { rebased() };
    (expected.as_ref() == Some(&checkpoint.tree)).then(|| approval(&old.reviewer, checkpoint))
}

fn approval(reviewer: &str, checkpoint: &Checkpoint) -> Approval {
    let Checkpoint { base, commit, tree, .. } = checkpoint.clone();
    Approval { reviewer: reviewer.to_owned(), base, commit, tree }
}

fn read_key(task: &Task) -> String {
    format!("bundle:{}", task.id)
}
