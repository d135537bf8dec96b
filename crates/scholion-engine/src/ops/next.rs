//! Giving an agent its next job.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use scholion_model::routing::JobKind;
use scholion_model::{HandedOut, Result, Role, Step, Task, TaskState, limits};
use scholion_pack::Pack;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::context::caller::Route;
use crate::ops::claim::Taken;
use crate::ops::{bundle, claim, routing, store_spool};
use crate::packs::build::ContextRequest;
use crate::packs::{build, bundles};
use crate::repos::config::MergeOn;
use crate::repos::location::Location;
use crate::repos::{config, location};
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{fence, landed, prepare, saved, task_view};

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
    /// There is one for a backlog item or a returned task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pack: Option<Pack>,
    /// For a review, a handoff or a lapsed task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bundle: Option<Pack>,
}

pub(crate) fn next(cx: &Context, request: &NextRequest) -> Result<NextReply> {
    request.budget.map(limits::check_budget).transpose()?;
    if !request.dry_run {
        cx.require_role(Role::Agent).and(cx.require_writable("start_task"))?;
    }
    let location = location::locate(cx)?;
    if location.repo.is_none()
        && (location::folder_checkout(cx).is_some() || location::registered_repos(cx)?.is_empty())
    {
        location::require_repo(cx, &location)?;
    }
    let (started, wait) = (Instant::now(), Duration::from_secs(request.wait_secs));
    // A caller that has hung up must not be given a job long after.
    let wait = if cx.caller.route == Route::Network { wait.min(LONGEST_REMOTE_WAIT) } else { wait };
    loop {
        let repos = refresh_repos(cx, &location)?;
        // Looked at without the write lock first, since most polls find nothing.
        if let Some((kind, task)) = routing::board(cx, repos.clone())?.next_for(cx.agent()) {
            if request.dry_run {
                return Ok(NextReply {
                    job: Some(Job { kind, task: task_view::task_view(cx, task)? }),
                    ..NextReply::default()
                });
            }
            if let Some((kind, task, taken)) = cx.store.write(|| hand_out(cx, repos))? {
                return job_reply(cx, &location, kind, task, taken, request.budget);
            }
        }
        let Some(left) = wait.checked_sub(started.elapsed()) else { return Ok(NextReply::default()) };
        std::thread::sleep(left.min(POLL));
    }
}

/// Catches up with what happened outside the store, and returns the repos that can offer jobs here.
fn refresh_repos(cx: &Context, location: &Location) -> Result<BTreeMap<String, bool>> {
    store_spool::store_spooled(cx);
    landed::notice_landings(cx, location)?;
    let tasks = cx.store.unfinished_tasks()?;
    let mut repos = BTreeMap::new();
    for repo in location::repos_in_reach(cx, location)?
        .into_iter()
        .filter(|repo| tasks.iter().any(|task| task.repo_id == repo.id))
    {
        let local = match config::local_repo(cx, location, repo) {
            Ok(local) => local,
            Err(error) if location.repo.is_some() => return Err(error),
            Err(error) => {
                cx.warn(format!("a repo's jobs are left out: {error}"));
                continue;
            }
        };
        let is_approved = |task: &&Task| {
            task.repo_id == local.repo.id && task.state == TaskState::InReview && task.approval.is_some()
        };
        let approved: Vec<&Task> = tasks.iter().filter(is_approved).collect();
        for task in &approved {
            // An edit since the approval turns a merge into a review.
            if let Err(error) = saved::save(cx, location, task) {
                cx.warn(format!("task {}: {error}", task.slug));
            }
        }
        let is_local =
            local.config.merge == MergeOn::Local && (!local.repo.trunk.contains('/') || local.can_move_trunk()?);
        repos.insert(local.repo.id, is_local);
    }
    Ok(repos)
}

/// Chooses and takes in one transaction, so that no two agents get the same job.
fn hand_out(cx: &Context, repos: BTreeMap<String, bool>) -> Result<Option<(JobKind, Task, Option<Taken>)>> {
    let board = routing::board(cx, repos)?;
    let Some((kind, task)) = board.next_for(cx.agent()) else { return Ok(None) };
    Ok(Some(match kind {
        JobKind::Merge | JobKind::Review => {
            let reserve = |task: &mut Task| {
                // Asking again does not extend a reservation that still runs.
                let running = task.handed_out.take().filter(|out| board.now < out.at.plus_secs(board.reserve_secs));
                task.handed_out = running.or(Some(HandedOut { agent: cx.agent().to_owned(), at: board.now }));
                Ok(())
            };
            (kind, fence::update_task(cx, task, reserve)?, None)
        }
        JobKind::Returned if fence::check_owner(cx, task, Step::Write).is_ok() => {
            (kind, fence::write_as_owner(cx, task, Step::Write, |_| Ok(()))?.0, None)
        }
        JobKind::Returned => (kind, task.clone(), None),
        JobKind::Handoff | JobKind::Lapsed | JobKind::Backlog => {
            let taken = claim::take(cx, task, false)?;
            (kind, taken.task.clone(), Some(taken))
        }
    }))
}

/// Returns what the agent needs in order to start on the job.
fn job_reply(
    cx: &Context,
    location: &Location,
    kind: JobKind,
    mut task: Task,
    taken: Option<Taken>,
    budget: Option<usize>,
) -> Result<NextReply> {
    let working_copy = match &taken {
        Some(taken) => Some(claim::get_files(cx, location, taken)?),
        None if kind == JobKind::Returned => Some(prepare::and_read(cx, location, Some(task.clone()))?),
        None => None,
    };
    let (mut reply, bundle_budget) = (NextReply::default(), budget.unwrap_or(limits::BUNDLE_BUDGET));
    match (kind, &working_copy) {
        (JobKind::Review, _) => reply.bundle = Some(bundle::review_bundle(cx, location, &task, bundle_budget)?),
        (JobKind::Handoff | JobKind::Lapsed, Some(working_copy)) => {
            reply.bundle = Some(bundles::handoff_bundle(cx, working_copy, bundle_budget)?)
        }
        (_, Some(working_copy)) => {
            reply.pack =
                build::pack_or_warning(cx, working_copy, &ContextRequest { budget, ..ContextRequest::default() })
        }
        (_, None) => {}
    }
    task = working_copy.and_then(|working_copy| working_copy.task).unwrap_or(task);
    Ok(NextReply { job: Some(Job { kind, task: task_view::task_view(cx, &task)? }), ..reply })
}
