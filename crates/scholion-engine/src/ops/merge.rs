//! Landing an approved task on trunk.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use scholion_model::{
    Checkpoint, Code, Conflicts, Error, EventKind, Landing, Result, Step, Task, TaskState, short, text,
};
use scholion_vcs::FileLock;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::context::process::{BROKEN_PIPE, Environment, Run, has_pipe, last_lines};
use crate::ops::validate;
use crate::ops::validate::Source;
use crate::repos::config::LocalRepo;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::repos::{config, location, message, trunk_tip};
use crate::workspaces::checks::{check_change, check_nothing_dropped, upstream_commits_in};
use crate::workspaces::committing::Hooks;
use crate::workspaces::gate::{LockedTask, Scratch, in_scratch_worktree};
use crate::workspaces::landing::{Merge, Plan};
use crate::workspaces::push::{TRIES, kept_moving};
use crate::workspaces::removal::remove_if_safe;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{
    current_task, fence, folders, incoming, landed, landing, locks, machines, ports, provision, push, saved, stack,
    task_view, unlanded,
};

pub(crate) const ALREADY_HELD: &str = "trunk already held its change";

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MergeOptions {
    pub task: Option<String>,
    /// The task lands as one commit with this message, and with its trailers.
    pub message: Option<String>,
    /// Skip the repo's `pre-commit` and `commit-msg` hooks.
    pub no_verify: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct MergeReply {
    pub task: TaskView,
    pub trunk: String,
    /// It is `None` if trunk turned out to hold the change already.
    pub commit: Option<String>,
    /// This is where to go, if the caller's own folder was the workspace that is now removed.
    pub go_to: Option<String>,
}

/// Trunk moves before the store says `merged`. If this is killed in between, the trailer on trunk tells.
pub(crate) fn merge(cx: &Context, options: &MergeOptions) -> Result<MergeReply> {
    message::check_given(options.message.as_deref())?;
    let location = location::locate(cx)?;
    let task = current_task::require_task(cx, &location, options.task.as_deref())?;
    fence::require_as_seen(cx, &task, None)?;
    let local = config::local_repo_of(cx, &location, &task)?;
    let was_merged = task.state == TaskState::Merged;
    if !was_merged {
        check_mergeable(cx, &local, &task)?;
        // Saved before the wait, so that the lock is held for as little as can be.
        saved::save(cx, &location, &task)?;
        let branches = locks::lock_branches(cx, &local.repo)?;
        land(cx, &location, &local, &task, options, &branches)?;
    }
    let task = fence::reload(cx, &task)?;
    let had_workspace = cx.store.workspace(&cx.machine, &task.id)?.is_some();
    unlanded::warn_of_unlanded_work(cx, &location, &task);
    match LockedTask::acquire(cx, &location, &task) {
        Ok(locked) => remove_if_safe(cx, &location, &locked),
        Err(error) => cx.warn(format!("the workspace was not removed: {error}")),
    }
    let view = task_view::task_view(cx, &task)?;
    // Merging again only finishes a clean-up that was cut short.
    if was_merged && (!had_workspace || view.workspace.is_some()) {
        task.state_after(Step::Merge)?;
    }
    Ok(MergeReply {
        task: view,
        trunk: local.repo.trunk.clone(),
        commit: task.landed,
        go_to: folders::way_out(cx, &local.home),
    })
}

fn check_mergeable(cx: &Context, local: &LocalRepo, task: &Task) -> Result<()> {
    task.state_after(Step::Merge)?;
    if task.here {
        let hint = format!("commit it with git, then: av task close {}", task.slug);
        return Err(Error::wrong_state(
            format!("task {} works in a checkout of yours, and lands through git", task.slug),
            hint,
        ));
    }
    local.require_movable_trunk()?;
    local.config.check.iter().try_for_each(|check| config::require_trust(cx, &local.repo, "check", check))
}

/// Each round looks at everything afresh, since people go on committing and a check may take minutes.
fn land(
    cx: &Context,
    location: &Location,
    local: &LocalRepo,
    task: &Task,
    options: &MergeOptions,
    branches: &FileLock,
) -> Result<()> {
    let hooks = Hooks::of(local, options.no_verify)?;
    let (mut checked_tree, mut prepared) = (None, None::<Prepared>);
    for _ in 0..TRIES {
        let (trunk, tip) = trunk_tip::fetch_trunk(cx, local)?;
        if landed::notice_landings_at(cx, location, local, &tip)?.contains(&task.id) {
            return match unlanded::describe_unlanded_work(cx, location, &fence::reload(cx, task)?) {
                Some(message) => Err(Error::wrong_state(message, "carry the rest on in a new task")),
                None => Ok(()),
            };
        }
        let locked = LockedTask::acquire(cx, location, task)?;
        locked.task.state_after(Step::Merge)?;
        let (working_copy, checkpoint) = saved::save_locked(cx, &locked.store, location, task)?;
        let task = fence::reload(cx, task)?;
        fence::require_as_seen(cx, &task, Some(&checkpoint))?;
        locked.require_settled(&working_copy)?;
        require_approval(cx, &task, &checkpoint).and_then(|()| machines::require_last(cx, &task, &checkpoint))?;
        if let Err(refusal) = stack::require_landed_parent(cx, &local.home, &task, &checkpoint, &tip) {
            stack::followed(cx, &task)?.map_or_else(|| return_to_owner(cx, &task), |_| Ok(()))?;
            return Err(refusal);
        }
        upstream_commits_in(local, &checkpoint)?.map_or(Ok(()), Err)?;
        if let Err(refusal) = check_files(cx, local, &locked, &working_copy, &checkpoint, &tip) {
            return_to_owner(cx, &task)?;
            return Err(refusal);
        }
        let merged = local.home.merge(&checkpoint.base, &tip, &checkpoint.commit)?;
        let landing = |commit: &str, before: Option<&str>| Landing {
            tree: checkpoint.tree.clone(),
            commit: commit.to_owned(),
            before: before.map(str::to_owned),
        };
        if !merged.conflicts.is_empty() {
            return Err(send_back_conflicted(cx, &task, Conflicts::new(merged.conflicts, &checkpoint.base, &tip))?);
        }
        name_overruled_files(cx, local, &checkpoint, &tip, &merged.tree)?;
        if merged.tree == local.home.tree_of(&tip)? {
            return landed::mark_merged(cx, &task, None, Some(landing(&tip, None)), ALREADY_HELD);
        }
        let Prepared { before, commit, .. } = match prepared
            .take()
            .filter(|it| it.made_of == [&*tip, &*checkpoint.commit])
        {
            Some(ready) => ready,
            None => {
                let (checkout, message) = (&working_copy.checkout, options.message.as_deref());
                let merge =
                    Merge { task: &task, checkout, checkpoint: &checkpoint, tip: &tip, tree: &merged.tree, message };
                let plan = landing::plan(cx, local, &merge)?;
                if hooks.is_empty() && local.config.check.is_none() {
                    make_commits(cx, local, &merge, &plan, &hooks)?
                } else {
                    // Hooks and checks may take minutes, and may call `av`.
                    drop(locked);
                    let made = make_commits(cx, local, &merge, &plan, &hooks)?;
                    let tree = Some(local.home.tree_of(&made.commit)?);
                    if let Some(command) = local.config.check.as_ref().filter(|_| checked_tree != tree) {
                        run_merge_check(cx, local, &task, &checkpoint, &made.commit, command, branches)?;
                    }
                    (checked_tree, prepared) = (tree, Some(made));
                    continue;
                }
            }
        };
        if local
            .check_for_secrets(&commit)
            .and_then(|()| push::move_trunk(cx, &locked, local, &trunk, [&tip, &commit], branches))?
        {
            return cx.store.write(|| {
                // Git and the database share no transaction, and the push may have taken minutes.
                let now = fence::reload(cx, &task)?;
                if now.state != TaskState::Merged && (now.state != task.state || now.approval.is_none()) {
                    cx.warn(format!(
                        "task {0} was changed on another machine while it landed; see `av task show {0}`, and `av undo {0}` if need be",
                        task.slug
                    ));
                }
                cx.store.set_trunk_seen(&cx.machine, &local.repo.id, &trunk, &commit)?;
                landed::mark_merged(cx, &task, Some(&commit), Some(landing(&commit, Some(&before))), &format!("{} on {trunk}", short(&commit)))
            });
        }
    }
    Err(kept_moving(&local.repo.trunk))
}

/// The commits that trunk is about to move to.
struct Prepared {
    /// These are trunk's tip and the task's checkpoint, of which they were made.
    made_of: [String; 2],
    /// The task's own commits start from here, and end in `commit`.
    before: String,
    commit: String,
}

fn make_commits(cx: &Context, local: &LocalRepo, merge: &Merge<'_>, plan: &Plan, hooks: &Hooks) -> Result<Prepared> {
    let [before, commit] = hooks.with_staged(cx, local, merge.task, [merge.tip, merge.tree], |committer| {
        let tree = committer.run_pre_commit(&plan.last);
        // The fault is in the files, so it is for their owner to mend.
        if let Some(refusal) = tree.as_ref().err().filter(|error| error.code == Code::CheckFailed) {
            let run = Run { exit_code: Some(1), output: refusal.message.clone() };
            validate::store_check(
                cx,
                merge.task,
                merge.checkpoint,
                "git hook run pre-commit",
                run,
                Source::MergedTree,
            )?;
            return_to_owner(cx, merge.task)?;
        }
        plan.carry_out(committer, tree?)
    })?;
    Ok(Prepared { made_of: [merge.tip.to_owned(), merge.checkpoint.commit.clone()], before, commit })
}

fn check_files(
    cx: &Context,
    local: &LocalRepo,
    locked: &LockedTask,
    working_copy: &WorkingCopy,
    last: &Checkpoint,
    tip: &str,
) -> Result<()> {
    let number = landed::submitted_checkpoint(cx, &locked.task)?.filter(|number| *number != last.number);
    if number.is_some()
        && locked.workspace.as_ref() == Some(&working_copy.checkout)
        && let Some(submitted) = cx.store.checkpoints(&last.task_id)?.iter().find(|it| Some(it.number) == number)
    {
        check_nothing_dropped(cx, working_copy, submitted)?;
    }
    incoming::require_none(cx, local, &locked.task, &working_copy.checkout, last)?;
    check_change(cx, local, locked.workspace.as_ref(), last, Some(tip))
}

/// A merge driver may take trunk's side of a file without a conflict.
fn name_overruled_files(
    cx: &Context,
    local: &LocalRepo,
    checkpoint: &Checkpoint,
    tip: &str,
    merged: &str,
) -> Result<()> {
    if checkpoint.base == tip {
        return Ok(());
    }
    let paths = |from: &str, to: &str| -> Result<BTreeSet<String>> {
        Ok(local.home.tree_changes(from, to)?.iter().map(|change| change.path.display().to_string()).collect())
    };
    let (differing, landing) = (paths(tip, &checkpoint.tree)?, paths(tip, merged)?);
    let mut overruled = Vec::new();
    for path in paths(&checkpoint.base, &checkpoint.tree)? {
        if differing.contains(&path) && !landing.contains(&path) && local.home.has_file(tip, &path)? {
            overruled.push(path);
        }
    }
    if !overruled.is_empty() {
        let files = text::listed(&overruled, 8);
        cx.warn(format!("the merge keeps trunk's version of {files}, as `git merge` would"));
    }
    Ok(())
}

fn require_approval(cx: &Context, task: &Task, checkpoint: &Checkpoint) -> Result<()> {
    if task
        .approval
        .as_ref()
        .is_some_and(|approval| (&approval.base, &approval.tree) == (&checkpoint.base, &checkpoint.tree))
    {
        return Ok(());
    }
    let events = cx.store.events_of(&task.id)?;
    let last = events
        .iter()
        .rfind(|event| matches!(event.kind, EventKind::ApprovalVoid | EventKind::ChangesRequested | EventKind::Undone));
    let fault = if last.is_some_and(|last| last.kind == EventKind::ApprovalVoid) {
        "was edited after its approval"
    } else {
        "is not approved"
    };
    let hint = format!("another agent or a person must run `av bundle {0}`, then `av review {0} --approve`", task.slug);
    Err(Error::new(Code::NotApproved, format!("task {} {fault}", task.slug), hint))
}

/// Stores the new state, and returns the refusal that tells of it.
fn send_back_conflicted(cx: &Context, task: &Task, conflicts: Conflicts) -> Result<Error> {
    let files = text::listed(&conflicts.paths, 20);
    fence::update_task(cx, task, |task| {
        task.state_after(Step::Merge)?;
        task.enter(TaskState::Conflicted, cx.store.now());
        task.conflicts = Some(conflicts);
        fence::log_event(cx, task, EventKind::Conflicted, &files)
    })?;
    let (slug, owner) = (&task.slug, task.owner.as_deref().unwrap_or("its owner"));
    let hint =
        format!("trunk has not moved; {owner} must run `av sync --task {slug}`, resolve the conflicts and submit");
    Ok(Error::new(Code::Conflict, format!("task {slug} conflicts with trunk in {files}"), hint))
}

/// Runs the config's check in a worktree of its own, at the commit that trunk would move to.
fn run_merge_check(
    cx: &Context,
    local: &LocalRepo,
    task: &Task,
    checkpoint: &Checkpoint,
    commit: &str,
    command: &str,
    branches: &FileLock,
) -> Result<()> {
    let scratch = Scratch { path: cx.settings.home.join("checks").join(&local.repo.id), commit, staged: None };
    let run = in_scratch_worktree(cx, local, &scratch, branches, |worktree| {
        provision::provision(cx, local, task, worktree);
        let environment = Environment { folder: &worktree.root, port: ports::port_of(cx, task)? };
        Run::of_check("sh", command, environment, &mut std::io::sink())
    })?;
    // In a repo's own check, such as `yes | make test`, a command that is cut short is meant to be.
    let is_cut_short = has_pipe(command) && run.exit_code == Some(BROKEN_PIPE);
    if is_cut_short {
        cx.warn(format!(
            "a pipe in `{}` cut a command short, so only the others were checked",
            text::one_line(command)
        ));
    }
    let run = if is_cut_short { Run { exit_code: Some(0), ..run } } else { run };
    let check = validate::store_check(cx, task, checkpoint, command, run, Source::MergedTree)?;
    if check.passed() {
        return Ok(());
    }
    return_to_owner(cx, task)?;
    let message =
        format!("on the merged tree, `{}` {}: {}", text::one_line(command), check.outcome(), last_lines(&check.output));
    Err(Error::new(
        Code::CheckFailed,
        message,
        "trunk has not moved; the task's owner must `av sync`, fix it and submit again",
    ))
}

/// The task stays in review, and `next` offers it to its owner in place of a merge.
fn return_to_owner(cx: &Context, task: &Task) -> Result<()> {
    let mark = |task: &mut Task| {
        task.is_returned |= task.state == TaskState::InReview;
        Ok(())
    };
    fence::update_task(cx, task, mark).map(drop)
}
