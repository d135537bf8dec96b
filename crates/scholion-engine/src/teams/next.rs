//! Giving an agent its next job.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use scholion_model::routing::JobKind;
use scholion_model::{HandedOut, Result, Role, Step, Task, TaskState, limits};
use scholion_pack::Pack;
use serde::{Deserialize, Serialize};

use crate::config::MergeOn;
use crate::place::Place;
use crate::tasks::Taken;
use crate::{ContextRequest, Engine, Route, TaskView};

const POLL: Duration = Duration::from_millis(250);
const LONGEST_REMOTE_WAIT: Duration = Duration::from_secs(20);

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NextRequest {
    /// How long to wait for something to fit; over HTTP, at most 20 seconds.
    pub wait_secs: u64,
    /// Say what it would be, and take nothing.
    pub dry_run: bool,
    pub budget: Option<usize>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    pub kind: JobKind,
    pub task: TaskView,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct NextReply {
    pub job: Option<Job>,
    /// For a backlog item or a returned task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pack: Option<Pack>,
    /// For a review, a handoff or a lapsed task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle: Option<Pack>,
}

impl Engine {
    pub fn next(&self, request: &NextRequest) -> Result<NextReply> {
        request.budget.map(limits::check_budget).transpose()?;
        if !request.dry_run {
            self.require_role(Role::Agent).and(self.require_writable("start_task"))?;
        }
        let place = self.place()?;
        if place.repo.is_none() && (self.folder_checkout().is_some() || self.registered_repos()?.is_empty()) {
            self.require_repo(&place)?;
        }
        let (started, wait) = (Instant::now(), Duration::from_secs(request.wait_secs));
        // A caller that has hung up must not be given a job long after.
        let wait = if self.caller.route == Route::Network { wait.min(LONGEST_REMOTE_WAIT) } else { wait };
        loop {
            let repos = self.refresh_repos(&place)?;
            // Looked at without the write lock first, since most polls find nothing.
            if let Some((kind, task)) = self.board(repos.clone())?.next_for(self.agent()) {
                if request.dry_run {
                    return Ok(NextReply {
                        job: Some(Job { kind, task: self.task_view(task)? }),
                        ..NextReply::default()
                    });
                }
                if let Some((kind, task, taken)) = self.store.write(|| self.hand_out(repos))? {
                    return self.brief(&place, kind, task, taken, request.budget);
                }
            }
            let Some(left) = wait.checked_sub(started.elapsed()) else { return Ok(NextReply::default()) };
            std::thread::sleep(left.min(POLL));
        }
    }

    /// Catches up with what happened outside the store, and returns the repos that can offer jobs here.
    fn refresh_repos(&self, place: &Place) -> Result<BTreeMap<String, bool>> {
        self.store_spooled();
        self.notice_landings(place)?;
        let tasks = self.store.unfinished_tasks()?;
        let mut repos = BTreeMap::new();
        for repo in
            self.repos_in_reach(place)?.into_iter().filter(|repo| tasks.iter().any(|task| task.repo_id == repo.id))
        {
            let local = match self.local(place, repo) {
                Ok(local) => local,
                Err(error) if place.repo.is_some() => return Err(error),
                Err(error) => {
                    self.warn(format!("a repo's jobs are left out: {error}"));
                    continue;
                }
            };
            let is_approved = |task: &&Task| {
                task.repo_id == local.repo.id && task.state == TaskState::InReview && task.approval.is_some()
            };
            let approved: Vec<&Task> = tasks.iter().filter(is_approved).collect();
            for task in &approved {
                // An edit since the approval turns a merge into a review.
                if let Err(error) = self.saved_site(place, task) {
                    self.warn(format!("task {}: {error}", task.slug));
                }
            }
            let is_local =
                local.config.merge == MergeOn::Local && (!local.repo.trunk.contains('/') || local.can_move_trunk()?);
            repos.insert(local.repo.id, is_local);
        }
        Ok(repos)
    }

    /// Chooses and takes in one transaction, so that no two agents get the same job.
    fn hand_out(&self, repos: BTreeMap<String, bool>) -> Result<Option<(JobKind, Task, Option<Taken>)>> {
        let board = self.board(repos)?;
        let Some((kind, task)) = board.next_for(self.agent()) else { return Ok(None) };
        Ok(Some(match kind {
            JobKind::Merge | JobKind::Review => {
                let reserve = |task: &mut Task| {
                    // Asking again does not extend a reservation that still runs.
                    let running = task.handed_out.take().filter(|out| board.now < out.at.plus_secs(board.reserve_secs));
                    task.handed_out = running.or(Some(HandedOut { agent: self.agent().to_owned(), at: board.now }));
                    Ok(())
                };
                (kind, self.update_task(task, reserve)?, None)
            }
            JobKind::Returned if self.check_owner(task, Step::Write).is_ok() => {
                (kind, self.write_as_owner(task, Step::Write, |_| Ok(()))?.0, None)
            }
            JobKind::Returned => (kind, task.clone(), None),
            JobKind::Handoff | JobKind::Lapsed | JobKind::Backlog => {
                let taken = self.take(task, false)?;
                (kind, taken.task.clone(), Some(taken))
            }
        }))
    }

    /// What the agent needs in order to start on the job.
    fn brief(
        &self,
        place: &Place,
        kind: JobKind,
        mut task: Task,
        taken: Option<Taken>,
        budget: Option<usize>,
    ) -> Result<NextReply> {
        let site = match &taken {
            Some(taken) => Some(self.settle_in(place, taken)?),
            None if kind == JobKind::Returned => Some(self.site(place, Some(task.clone()))?),
            None => None,
        };
        let (mut reply, bundle_budget) = (NextReply::default(), budget.unwrap_or(limits::BUNDLE_BUDGET));
        match (kind, &site) {
            (JobKind::Review, _) => reply.bundle = Some(self.review_bundle(place, &task, bundle_budget)?),
            (JobKind::Handoff | JobKind::Lapsed, Some(site)) => {
                reply.bundle = Some(self.handoff_bundle(site, bundle_budget)?)
            }
            (_, Some(site)) => {
                reply.pack = self.pack_or_warning(site, &ContextRequest { budget, ..ContextRequest::default() })
            }
            (_, None) => {}
        }
        task = site.and_then(|site| site.task).unwrap_or(task);
        Ok(NextReply { job: Some(Job { kind, task: self.task_view(&task)? }), ..reply })
    }
}
