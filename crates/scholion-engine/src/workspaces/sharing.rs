//! A task's checkpoints on their way through the git remote.

use scholion_model::{Checkpoint, Code, Error, EventKind, Repo, Result, Task, short};
use scholion_store::TaskMachine;
use scholion_vcs::{Checkout, LeftOut, task_ref};

use crate::context::Context;
use crate::repos::config::LocalRepo;
use crate::repos::secret_scan::check_for_secrets;
use crate::repos::upstream::upstream;
use crate::repos::{config, location};
use crate::workspaces::{fence, folders, machines};

/// `may_push` is asked once the remote's ref is known, so that a machine which lost the task cannot overwrite it.
pub(crate) fn push_checkpoint(
    cx: &Context,
    repo: &Repo,
    checkpoint: &Checkpoint,
    left_out: &[LeftOut],
    may_push: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if repo.upstream.is_none() {
        return Ok(());
    }
    let local = config::local_repo_of(cx, &location::locate(cx)?, &fence::task_with_id(cx, &checkpoint.task_id)?)?;
    let Some(remote) = upstream(&local.home, repo)? else {
        let name = repo.upstream.as_deref().unwrap_or("");
        cx.warn(format!("the repo has no remote named {name}, so no other machine can take this work; see AV_REMOTE"));
        return Ok(());
    };
    let (id, name) = (&checkpoint.task_id, task_ref(&checkpoint.task_id));
    check_for_secrets(&local, &remote, &checkpoint.commit, cx.store.task_machine(id)?.pushed.as_deref(), left_out)?;
    let old = remote.tip(&name)?;
    may_push()?;
    if old.as_ref() != Some(&checkpoint.commit) {
        remote.replace(&name, old.as_deref(), Some(&checkpoint.commit))?;
    }
    let pushed = Some(checkpoint.commit.clone());
    cx.store.write(|| cx.store.save_task_machine(id, &TaskMachine { pushed, ..cx.store.task_machine(id)? }))
}

/// The step has already happened, so a failure to push is only a warning.
pub(crate) fn push_or_warn(cx: &Context, repo: &Repo, task: &Task, checkpoint: &Checkpoint) {
    if let Err(error) = push_checkpoint(cx, repo, checkpoint, &[], || machines::require_last(cx, task, checkpoint)) {
        cx.warn(format!("other machines cannot see these files until the next `av submit`: {error}"));
    }
}

/// Returns the newest checkpoint that this clone has or can fetch. A later one may be on another machine alone.
pub(crate) fn newest_available(
    cx: &Context,
    checkout: &Checkout,
    repo: &Repo,
    task: &Task,
) -> Result<Option<Checkpoint>> {
    let last = cx.store.last_checkpoint(&task.id)?;
    let has = |commit: &str| checkout.commit_of(commit).map(|found| found.is_some());
    let Some(missing) = last.as_ref().filter(|_| cx.is_shared()) else { return Ok(last) };
    if has(&missing.commit)? {
        return Ok(last);
    }
    let pushed = cx.store.task_machine(&task.id)?.pushed;
    let was_handed_on = cx
        .store
        .events_of(&task.id)?
        .iter()
        .any(|event| matches!(event.kind, EventKind::HandedOff | EventKind::Submitted));
    if pushed.as_deref().map_or(Ok(was_handed_on), |pushed| has(pushed).map(|has| !has))? {
        let fetched = upstream(checkout, repo)?.map(|remote| remote.fetch(&task_ref(&task.id))).transpose()?.flatten();
        if fetched.is_none() {
            // Going on without what was handed on would lose it, so the caller must find it missing.
            return Ok(last);
        }
    }
    let mut all = cx.store.checkpoints(&task.id)?;
    let commits: Vec<String> = all.iter().map(|saved| saved.commit.clone()).collect();
    let present = checkout.entries(&commits)?;
    all.retain(|saved| present.iter().any(|commit| commit.id == saved.commit));
    let newest = all.pop();
    if newest.as_ref().map_or(holds_work(missing, checkout), |newest| newest.tree != missing.tree) {
        let instead = newest.as_ref().map_or("its start".to_owned(), |newest| format!("checkpoint {}", newest.number));
        cx.warn(format!(
            "checkpoint {} of {} was never pushed from {}'s machine, so the files here are as of {instead}",
            missing.number, task.slug, missing.author
        ));
    }
    Ok(newest)
}

/// Notes that the workspace now has the files of `checkpoint`. On the machine that has the task's files, that is
/// where it goes on from.
pub(crate) fn note_checkpoint_here(
    cx: &Context,
    task: &Task,
    workspace: &Checkout,
    checkpoint: Option<&Checkpoint>,
) -> Result<()> {
    if !cx.is_shared() {
        return Ok(());
    }
    let number = match machines::is_on_another_machine(cx, task)? {
        true => checkpoint.map(|saved| saved.number),
        false => cx.store.last_checkpoint(&task.id)?.map(|last| last.number),
    };
    folders::remember_workspace(cx, task, workspace, None, Some(number.unwrap_or(0)))
}

/// Takes a finished task's ref off the remote.
pub(crate) fn delete_pushed(cx: &Context, local: &LocalRepo, task: &Task) -> Result<()> {
    let task_machine = cx.store.task_machine(&task.id)?;
    let Some(remote) = task_machine.pushed.as_ref().map_or(Ok(None), |_| upstream(&local.home, &local.repo))? else {
        return Ok(());
    };
    let name = task_ref(&task.id);
    remote.tip(&name)?.map_or(Ok(()), |tip| remote.replace(&name, Some(&tip), None))?;
    cx.store.write(|| cx.store.save_task_machine(&task.id, &TaskMachine { pushed: None, ..task_machine }))
}

/// Returns whether the checkpoint holds more than the commit that it started from, as far as this clone can tell.
fn holds_work(checkpoint: &Checkpoint, checkout: &Checkout) -> bool {
    checkout.tree_of(&checkpoint.base).ok().as_ref() != Some(&checkpoint.tree)
}

pub(crate) fn require_commit(checkout: &Checkout, task: &Task, checkpoint: &Checkpoint) -> Result<()> {
    if checkout.commit_of(&checkpoint.commit)?.is_some() {
        return Ok(());
    }
    let message = format!("the last checkpoint of {} ({}) is not in this clone", task.slug, short(&checkpoint.commit));
    let hint = "fetch it from the clone that has it: git fetch PATH 'refs/scholion/*:refs/scholion/*'";
    Err(Error::new(Code::NotFound, message, hint))
}
