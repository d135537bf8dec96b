//! Noticing that a task's work has reached trunk by another way: a forge, or plain git.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use scholion_model::{Checkpoint, Code, EventKind, Landing, Result, Task, TaskState, short};
use scholion_vcs::{Checkout, LogEntry};

use crate::context::Context;
use crate::repos::config::LocalRepo;
use crate::repos::location;
use crate::repos::location::Location;
use crate::repos::message::tasks_in;
use crate::repos::trunk::follow_rename;
use crate::workspaces::gate::LockedTask;
use crate::workspaces::proof::{MOST_COMMITS, find_landing, merged_as_they_are};
use crate::workspaces::suspects::{NewCommits, Suspicion};
use crate::workspaces::{branches, fence, folders, machines, saved, unlanded};

/// Brings the states of the location's tasks up to date with trunk: of every repo's, from outside any.
///
/// A failure is only a warning, since the caller came for something else.
pub(crate) fn notice_landings(cx: &Context, location: &Location) -> Result<()> {
    notice_in_reach(cx, location, Suspicion::Slight)
}

/// Like [`notice_landings`], for a hook or a pack. A task that has landed only in a reworked form is left for later.
pub(crate) fn notice_plain_landings(cx: &Context, location: &Location) -> Result<()> {
    notice_in_reach(cx, location, Suspicion::Strong)
}

/// A task is examined if it is under at least this suspicion.
fn notice_in_reach(cx: &Context, location: &Location, least: Suspicion) -> Result<()> {
    if cx.is_read_only {
        return Ok(());
    }
    let tasks = cx.store.unfinished_tasks()?.into_iter();
    let tasks = tasks.filter(|task| could_land(task) && location.covers(&task.repo_id));
    let one_for_each_trunk: BTreeMap<_, Task> =
        tasks.map(|task| ((task.repo_id.clone(), task.trunk.clone()), task)).collect();
    for task in one_for_each_trunk.values() {
        let repo = location::repo_of(cx, task)?;
        let Ok(home) = location::home_checkout(cx, location, &repo) else { continue };
        let mut local = LocalRepo { repo, home, config: Default::default() };
        let notice = |local: &mut LocalRepo| {
            follow_rename(cx, &local.home, &mut local.repo)?
                .map_or_else(|| local.trunk().map(drop), |tip| notice_at(cx, location, local, &tip, least).map(drop))
        };
        if let Err(error) = notice(&mut local) {
            cx.warn(format!("trunk was not searched for tasks that have landed: {error}"));
        }
    }
    Ok(())
}

/// Returns the ids of the tasks that it found merged. Call it without holding any task's lock.
pub(crate) fn notice_landings_at(
    cx: &Context,
    location: &Location,
    local: &LocalRepo,
    tip: &str,
) -> Result<Vec<String>> {
    notice_at(cx, location, local, tip, Suspicion::Slight)
}

fn notice_at(cx: &Context, location: &Location, local: &LocalRepo, tip: &str, least: Suspicion) -> Result<Vec<String>> {
    let LocalRepo { repo, home, .. } = local;
    let seen = cx.store.trunk_seen(&cx.machine, &repo.id, &repo.trunk)?;
    if seen.as_deref() == Some(tip) {
        return Ok(Vec::new());
    }
    let repos_trunk = cx.store.repo(&repo.id)?.map(|stored| stored.trunk);
    let lands_here = |task: &Task| task.trunk.as_ref().or(repos_trunk.as_ref()) == Some(&repo.trunk);
    let mut tasks = cx.store.unfinished_tasks()?;
    tasks.retain(|task| task.repo_id == repo.id && could_land(task) && lands_here(task));
    tasks.retain(|task| task.base.as_deref() != Some(tip));
    let commits = if tasks.is_empty() { Vec::new() } else { home.log(tip, seen.as_deref(), MOST_COMMITS, &[])? };
    // A commit with a trailer is that task's work, so only the others may be some task's patch.
    let has_other_work = commits.iter().any(|commit| tasks_in(&commit.message).next().is_none());
    let (mut landed, mut has_seen_all) = (Vec::new(), true);
    let new = NewCommits { home, tip, seen: seen.as_deref(), commits: &commits, paths: OnceCell::new() };
    for task in &tasks {
        let named = named_since_base(home, task, &commits)?;
        // Where its files are, its patch is known. A base that this clone lacks is newer than any trailer here.
        let is_elsewhere = machines::is_on_another_machine(cx, task)?;
        let lacks_base =
            || task.base.as_ref().is_some_and(|base| home.commit_of(base).is_ok_and(|found| found.is_none()));
        let is_unknown =
            if named.is_empty() { is_elsewhere || !has_other_work } else { cx.is_shared() && lacks_base() };
        if is_unknown {
            continue;
        }
        if named.is_empty() {
            let head = moved_head(cx, location, local, task);
            let may_have_landed = was_handed_in(task) || head.is_some();
            let suspicion = if may_have_landed { new.suspicion(cx, task, head.as_deref())? } else { Suspicion::None };
            if suspicion < least {
                has_seen_all &= suspicion == Suspicion::None;
                continue;
            }
        }
        match notice_task(cx, location, task, &named, tip) {
            Ok(true) => landed.push(task.id.clone()),
            Ok(false) => {}
            // It is looked at again once git, or the command that runs us, is done with it.
            Err(error) if error.code == Code::CheckoutBusy => has_seen_all = false,
            Err(error) => return Err(error),
        }
    }
    cx.has_work_left.set(cx.has_work_left.get() || !has_seen_all);
    if has_seen_all {
        cx.store.write_lightly(|| cx.store.set_trunk_seen(&cx.machine, &repo.id, &repo.trunk, tip))?;
    }
    Ok(landed)
}

/// Marks the task as merged if that can be proved, and returns whether it was. `named` have its trailer.
fn notice_task(cx: &Context, location: &Location, task: &Task, named: &[&LogEntry], tip: &str) -> Result<bool> {
    let locked = LockedTask::acquire(cx, location, task)?;
    // One task whose files cannot be read must not hide the others, nor its own trailer.
    let is_available = locked.task.has_files() && !machines::is_on_another_machine(cx, task)?;
    let saved = is_available.then(|| saved::save_locked(cx, &locked.store, location, task).ok()).flatten();
    let landing = saved
        .and_then(|(working_copy, last)| prove(cx, &working_copy.checkout, &locked.task, &last, named, tip).ok()?);
    let (commit, detail) = match (named, &landing) {
        ([], None) => return Ok(false),
        ([], Some(landing)) => (None, format!("its change is in {}", short(&landing.commit))),
        ([only], _) => (Some(only.id.as_str()), format!("{} has its trailer", short(&only.id))),
        ([last, ..], _) => (None, format!("{} has its trailer", short(&last.id))),
    };
    mark_merged(cx, task, commit, landing, &detail)?;
    unlanded::warn_of_unlanded_work(cx, location, &fence::reload(cx, task)?);
    Ok(true)
}

/// Returns the commit that the task's workspace is at, unless that is its base.
fn moved_head(cx: &Context, location: &Location, local: &LocalRepo, task: &Task) -> Option<String> {
    let workspace = folders::find_workspace(cx, location, &local.repo, task).ok()??;
    workspace.commit_of("HEAD").ok()?.filter(|head| Some(head) != task.base.as_ref())
}

pub(crate) fn prove(
    cx: &Context,
    checkout: &Checkout,
    task: &Task,
    last: &Checkpoint,
    named: &[&LogEntry],
    tip: &str,
) -> Result<Option<Landing>> {
    if checkout.task_id().as_ref() == Some(&task.id)
        && let Some(landing) = merged_as_they_are(checkout, task, last, tip)?
    {
        return Ok(Some(landing));
    }
    let pushed = branches::pushed(&location::repo_of(cx, task)?, task, checkout)?;
    if named.is_empty() && !was_handed_in(task) && (pushed.is_empty() || last.head == last.base) {
        return landed_alone(checkout, last, tip);
    }
    // The task may have gone on since it was handed in.
    let checkpoints = cx.store.checkpoints(&task.id)?;
    let (exported, submitted) = (task.exported.as_ref().map(|it| &it.checkpoint), submitted_checkpoint(cx, task)?);
    let is_candidate = |saved: &&Checkpoint| {
        saved.number == last.number || Some(&saved.commit) == exported || Some(saved.number) == submitted
    };
    for checkpoint in checkpoints.iter().rev().filter(is_candidate) {
        if let Some(landing) = find_landing(checkout, checkpoint, tip, named.len())? {
            return Ok(Some(landing));
        }
    }
    // What was pushed may lack the latest edits, or have been reworked by a reviewer.
    for commit in pushed.into_iter().filter_map(|it| it.branch.tip) {
        let as_pushed = Checkpoint { tree: checkout.tree_of(&commit)?, head: commit.clone(), commit, ..last.clone() };
        if checkout.is_ancestor(&last.base, &as_pushed.commit)?
            && let Some(landing) = find_landing(checkout, &as_pushed, tip, named.len())?
        {
            let is_the_tasks_alone = checkout.is_ancestor(&as_pushed.commit, &last.head)?;
            return Ok(Some(Landing { before: landing.before.filter(|_| is_the_tasks_alone), ..landing }));
        }
    }
    Ok(None)
}

/// Finds a squash of commits that were never handed in. Someone's matching edit among others is no such thing.
///
/// They count if the agent made a branch for them, or if the squash came from a remote, which may have deleted its copy.
fn landed_alone(checkout: &Checkout, last: &Checkpoint, tip: &str) -> Result<Option<Landing>> {
    if last.head == last.base || !checkout.authored_commits()?.contains(&last.head) {
        return Ok(None);
    }
    let Some(landing) = find_landing(checkout, last, tip, 0)?.filter(|landing| landing.before.is_some()) else {
        return Ok(None);
    };
    let is_from_a_remote =
        checkout.branches_with(&landing.commit)?.iter().any(|name| name.starts_with("refs/remotes/"));
    Ok((is_from_a_remote || !checkout.branches_with(&last.head)?.is_empty()).then_some(landing))
}

/// Returns the number of the checkpoint that is up for review, unless the task has been sent back or undone since.
pub(crate) fn submitted_checkpoint(cx: &Context, task: &Task) -> Result<Option<i64>> {
    let is_turn = |kind| matches!(kind, EventKind::Submitted | EventKind::ChangesRequested | EventKind::Undone);
    let last = cx.store.events_of(&task.id)?.into_iter().rfind(|event| is_turn(event.kind));
    let submit = last.filter(|event| event.kind == EventKind::Submitted);
    Ok(submit.and_then(|event| event.detail.strip_prefix("checkpoint ")?.parse().ok()))
}

/// A task started with `--here` may commit to trunk as it goes, so only `task close` ends it.
fn could_land(task: &Task) -> bool {
    task.has_files() && !task.here
}

/// Until then, the same change on trunk is someone else's work. A task that was closed counts too.
fn was_handed_in(task: &Task) -> bool {
    matches!(task.state, TaskState::InReview | TaskState::Merged) || task.exported.is_some()
}

/// An older trailer belongs to a merge that was undone.
pub(crate) fn named_since_base<'a>(
    checkout: &Checkout,
    task: &Task,
    commits: &'a [LogEntry],
) -> Result<Vec<&'a LogEntry>> {
    let mut named = Vec::new();
    for commit in commits.iter().filter(|commit| tasks_in(&commit.message).any(|id| id == task.id)) {
        if !task.base.as_ref().map_or(Ok(false), |base| checkout.is_ancestor(&commit.id, base))? {
            named.push(commit);
        }
    }
    Ok(named)
}

/// Does nothing to a task that has ended meanwhile, unless another machine gave it up just as `commit` landed.
pub(crate) fn mark_merged(
    cx: &Context,
    task: &Task,
    commit: Option<&str>,
    landing: Option<Landing>,
    detail: &str,
) -> Result<()> {
    let mark = |task: &mut Task| {
        if task.state == TaskState::Merged || (task.state.is_finished() && !(cx.is_shared() && commit.is_some())) {
            return Ok(());
        }
        task.enter(TaskState::Merged, cx.store.now());
        (task.landed, task.landing) = (commit.map(str::to_owned), landing);
        fence::log_event(cx, task, EventKind::Merged, detail)
    };
    fence::update_task(cx, task, mark).map(drop)
}
