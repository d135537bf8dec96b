//! Taking a merged task off trunk again, with a new commit.

use schemars::JsonSchema;
use scholion_model::{
    Checkpoint, Code, Error, EventKind, Kind, Landing, Record, Result, Step, Task, limits, record, short, text,
};
use scholion_vcs::{Change, FileLock, Head, NewCommit};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::merge::ALREADY_HELD;
use crate::records::{draft, storing};
use crate::repos::config::LocalRepo;
use crate::repos::working_copy::WorkingCopy;
use crate::repos::{config, location, message, trunk_tip};
use crate::workspaces::committing::Hooks;
use crate::workspaces::gate::LockedTask;
use crate::workspaces::landed::named_since_base;
use crate::workspaces::proof::MOST_COMMITS;
use crate::workspaces::push::{TRIES, kept_moving};
use crate::workspaces::removal::Removal;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{
    checkpoints, current_task, fence, landed, locks, machines, own_commits, prepare, push, sharing, task_view, unlanded,
};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct UndoOptions {
    pub task: Option<String>,
    /// It goes into the commit's message, and is kept as a dead end.
    pub reason: Option<String>,
    /// The commit's message starts with this, in place of `Revert "…"`.
    pub message: Option<String>,
    /// Skip the repo's `pre-commit` and `commit-msg` hooks.
    pub no_verify: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct UndoReply {
    pub task: TaskView,
    pub trunk: String,
    pub commit: String,
}

/// The task is back in review, unapproved, with its change in a workspace on top of the new commit.
pub(crate) fn undo(cx: &Context, options: &UndoOptions) -> Result<UndoReply> {
    message::check_given(options.message.as_deref())?;
    options.reason.iter().try_for_each(|reason| limits::check_text("the reason", reason))?;
    let reason = options.reason.as_deref().map(|reason| cx.redacted(reason.trim()));
    let fitted =
        reason.as_deref().map(|reason| record::fit("reason", reason, "", limits::SUMMARY_CHARS)).transpose()?;
    let location = location::locate(cx)?;
    landed::notice_landings(cx, &location)?;
    let task = current_task::require_task(cx, &location, options.task.as_deref())?;
    let local = config::local_repo_of(cx, &location, &task)?;
    local.require_movable_trunk()?;
    let branches = locks::lock_branches(cx, &local.repo)?;
    let locked = LockedTask::acquire(cx, &location, &task)?;
    let task = locked.task.clone();
    fence::require_as_seen(cx, &task, None)?;
    task.state_after(Step::Undo)?;
    let last = cx.store.last_checkpoint(&task.id)?.filter(|_| !task.here);
    let by_hand = || {
        Error::wrong_state(
            format!("task {} did not land from a workspace", task.slug),
            "revert its commits with `git revert`",
        )
    };
    let last = last.ok_or_else(by_hand)?;
    // It may have landed from another machine.
    trunk_tip::fetch_trunk(cx, &local)?;
    let span = commits_to_revert(cx, &locked, &local, &last)?;
    let unlanded = unlanded::unlanded_work(cx, &location, &task)?;
    let (hooks, message) =
        (Hooks::of(&local, options.no_verify)?, message::of_undo(&task, options.message.as_deref(), reason.as_deref()));
    let commit = revert(cx, &locked, &local, &span, (&hooks, &message), &branches)?;
    drop(branches);
    let task = reopen(cx, &locked, &local, &last, &commit, !unlanded.is_empty())?;
    drop(locked);
    let working_copy = prepare::and_read(cx, &location, Some(task.clone()))
        .inspect_err(|error| cx.warn(format!("its workspace is not back yet: {error}")))
        .ok();
    if let Some(reason) = fitted {
        let body = format!("{}\n{}{}", reason.body, record::REVERTED_COMMIT, span[1]).trim().to_owned();
        let blank = draft::blank_record(cx, &local.repo, Some(&task), Kind::Attempt, reason.summary, body);
        let (anchors, snippets) =
            working_copy.map(|it| draft::anchor_changes(cx, &it)).transpose()?.unwrap_or_default();
        // With this source, `import --history` knows that it has the revert already.
        let dead_end = Record { anchors, source: Some(format!("commit {}", short(&commit))), ..blank };
        cx.store.write(|| storing::store_records(cx, std::slice::from_ref(&dead_end), &snippets))?;
    }
    Ok(UndoReply { task: task_view::task_view(cx, &task)?, trunk: local.repo.trunk, commit })
}

/// Returns the commits before and after the task's change, between which nobody else has changed anything.
fn commits_to_revert(cx: &Context, locked: &LockedTask, local: &LocalRepo, last: &Checkpoint) -> Result<[String; 2]> {
    let task = &locked.task;
    let merge = cx.store.events_of(&task.id)?.into_iter().rfind(|event| event.kind == EventKind::Merged);
    let said = merge.map(|event| event.detail).unwrap_or_default();
    let landing = match (&task.landing, &task.landed) {
        (Some(landing), _) => Some(landing.clone()),
        // Before store format 3, only the event tells that the commit is one that `merge` made.
        (None, Some(commit)) if said.starts_with(&format!("{} on ", short(commit))) => {
            return Ok([format!("{commit}^"), commit.clone()]);
        }
        (None, None) if said == ALREADY_HELD => None,
        // It was closed by hand, or the machine that saw it land did not have its files.
        (None, _) => {
            sharing::newest_available(cx, &local.home, &local.repo, task)?;
            let (checkout, tip) = (locked.workspace.as_ref().unwrap_or(&local.home), local.trunk()?.1);
            let commits = checkout.log(&tip, task.base.as_deref(), MOST_COMMITS, &[])?;
            let named = named_since_base(checkout, task, &commits)?;
            landed::prove(cx, checkout, task, last, &named, &tip).unwrap_or(None)
        }
    };
    match landing {
        Some(Landing { before: Some(before), commit, .. }) => Ok([before, commit]),
        _ => Err(Error::wrong_state(
            format!(
                "no commit on {} is known to hold the change of task {} and nothing else",
                local.repo.trunk, task.slug
            ),
            "trunk has not moved; take it out with `git revert`, or in a new task",
        )),
    }
}

/// Returns the commit on trunk that takes the task's change out.
fn revert(
    cx: &Context,
    locked: &LockedTask,
    local: &LocalRepo,
    [before, after]: &[String; 2],
    (hooks, message): (&Hooks, &str),
    branches: &FileLock,
) -> Result<String> {
    let (home, task) = (&local.home, &locked.task);
    let gone = || {
        Error::not_found(format!("git no longer has the change of task {}", task.slug), "revert it with `git revert`")
    };
    let (before, after) = (home.commit_of(before)?.ok_or_else(gone)?, home.commit_of(after)?.ok_or_else(gone)?);
    for _ in 0..TRIES {
        let (trunk, tip) = trunk_tip::fetch_trunk(cx, local)?;
        // An undo that was killed may have moved trunk already.
        let since_start = home.log(&tip, task.base.as_deref(), MOST_COMMITS, &[])?;
        if let Some(done) =
            since_start.iter().find(|commit| message::undone_in(&commit.message).any(|id| id == task.id))
        {
            return Ok(done.id.clone());
        }
        let merged = home.merge(&after, &tip, &before)?;
        if !merged.conflicts.is_empty() {
            let message = format!(
                "later commits on {trunk} build on task {} in {}",
                task.slug,
                text::listed(&merged.conflicts, 20)
            );
            return Err(Error::new(
                Code::Conflict,
                message,
                "trunk has not moved; undo those first, or take it out in a new task",
            ));
        }
        if merged.tree == home.tree_of(&tip)? {
            return Err(Error::wrong_state(
                format!("{trunk} does not hold the change of task {}", task.slug),
                "there is nothing to undo",
            ));
        }
        let commit = hooks.commit(
            cx,
            local,
            task,
            NewCommit { tree: merged.tree, author: None, message: message.to_owned() },
            &[&tip],
        )?;
        if push::move_trunk(cx, locked, local, &trunk, [&tip, &commit], branches)? {
            return Ok(commit);
        }
    }
    Err(kept_moving(&local.repo.trunk))
}

/// The task's files become trunk as it was just before `commit`, which is its change on top of that commit.
/// What the task holds beyond that stays in them.
fn reopen(
    cx: &Context,
    locked: &LockedTask,
    local: &LocalRepo,
    last: &Checkpoint,
    commit: &str,
    has_more: bool,
) -> Result<Task> {
    let (task, lock) = (&locked.task, &locked.store);
    let (home, before) = (&local.home, format!("{commit}^"));
    let mut tree = if has_more { home.merge(&last.base, &last.commit, &before)?.tree } else { home.tree_of(&before)? };
    let mut newest = last.clone();
    // Trunk has moved already, so a failure here costs only the commits' own messages.
    let head = with_own_commits(cx, local, last, commit).unwrap_or_else(|_| commit.to_owned());
    match locked.workspace.clone() {
        Some(_) if machines::has_copy(cx, task)? => {}
        // It was kept, and may hold edits that never landed.
        Some(workspace) => {
            let mut working_copy =
                WorkingCopy::new(local.repo.clone(), Some(task.clone()), workspace, Default::default());
            let snapshot;
            (newest, snapshot) = checkpoints::save_now(cx, lock, &mut working_copy, "before undo")?;
            tree = home.merge(&newest.base, &newest.commit, &before)?.tree;
            locked.switch_files(cx, &mut working_copy, &snapshot, &tree, Head::Detaches(&head))?;
        }
        // Git's entry for a folder that was deleted by hand would bring back the old `HEAD`.
        None if home.worktree_of(&task.id).is_some() => Removal::plan(cx, locked, home)?.carry_out(cx)?,
        None => {}
    }
    checkpoints::add_to_history(cx, lock, home, &newest)?;
    let change = Change {
        parent: &head,
        base: commit,
        base_name: &local.repo.trunk,
        tree: &tree,
        description: &task.title,
        agent: cx.agent(),
        is_workspace: false,
    };
    let checkpoint = Checkpoint {
        number: cx.store.last_checkpoint(&task.id)?.map_or(1, |newest| newest.number + 1),
        commit: lock.record(home, &change)?,
        head: head.clone(),
        base: commit.to_owned(),
        author: cx.agent().to_owned(),
        reason: "undo".to_owned(),
        created_at: cx.store.now(),
        task_id: task.id.clone(),
        tree,
    };
    let task = fence::update_task(cx, task, |task| {
        task.enter(task.state_after(Step::Undo)?, cx.store.now());
        (task.base, task.approval, task.exported) = (Some(commit.to_owned()), None, None);
        (task.landed, task.landing) = (None, None);
        cx.store.add_checkpoint(&checkpoint)?;
        fence::log_event(cx, task, EventKind::Undone, &format!("{} on {}", short(commit), local.repo.trunk))
    })?;
    sharing::push_or_warn(cx, &local.repo, &task, &checkpoint);
    Ok(task)
}

/// Returns the task's own commits on top of the one that took them out, so that they can land again as they were.
fn with_own_commits(cx: &Context, local: &LocalRepo, last: &Checkpoint, commit: &str) -> Result<String> {
    let mut own = own_commits::since_base(cx, &local.home, &last.head, last)?;
    own.retain(|commit| commit.parents.len() == 1);
    let (replayed, _) = own_commits::replayed(cx, &local.home, commit, &own)?;
    replayed.iter().try_fold(commit.to_owned(), |top, new| local.home.commit(new, &[&top], cx.agent()))
}
