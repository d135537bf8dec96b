//! Putting a task's work on an ordinary git branch, for a pull request.

use schemars::JsonSchema;
use scholion_model::{Checkpoint, Code, Error, Exported, Result, Role, Step, Task, TaskState, text};
use scholion_vcs::{Advance, Checkout, NewCommit};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::renewals;
use crate::repos::config::LocalRepo;
use crate::repos::{config, location, message, trunk_tip};
use crate::workspaces::checks::{check_change, check_untracked, upstream_commits_in};
use crate::workspaces::committing::Hooks;
use crate::workspaces::gate::LockedTask;
use crate::workspaces::own_commits::Squashed;
use crate::workspaces::push::{TRIES, kept_moving};
use crate::workspaces::snapshot::snapshot;
use crate::workspaces::task_view::TaskView;
use crate::workspaces::{
    checkpoints, current_task, fence, incoming, locks, own_commits, saved, stack, task_view, unlanded,
};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BranchRequest {
    pub task: Option<String>,
    /// The one used last time by default, or else `av/<slug>`.
    pub name: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BranchOptions {
    #[serde(flatten)]
    pub asked: BranchRequest,
    /// This is the message of the commit that is added.
    pub message: Option<String>,
    /// Skip the repo's `pre-commit` and `commit-msg` hooks.
    pub no_verify: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct BranchReply {
    pub task: TaskView,
    pub branch: String,
    pub commit: String,
    /// It is false if the branch already held the work.
    pub changed: bool,
}

/// The branch only ever moves forward, and keeps whatever others have added to it.
pub(crate) fn branch_task(
    cx: &Context,
    request: &BranchRequest,
    given: Option<&str>,
    no_verify: bool,
) -> Result<BranchReply> {
    message::check_given(given)?;
    let location = location::locate(cx)?;
    let task = current_task::require_task(cx, &location, request.task.as_deref())?;
    let local = config::local_repo_of(cx, &location, &task)?;
    let home = &local.home;
    let branches = locks::lock_branches(cx, &local.repo)?;
    let locked = LockedTask::acquire(cx, &location, &task)?;
    unlanded::warn_of_unlanded_work(cx, &location, &locked.task);
    locked.task.state_after(Step::Write)?;
    let (working_copy, checkpoint) = saved::save_locked(cx, &locked.store, &location, &task)?;
    let has_workspace = current_task::task_at(cx, &working_copy.checkout)?.is_some_and(|there| there.id == task.id);
    let mut renewals = Default::default();
    if has_workspace {
        locked.require_settled(&working_copy)?;
        let files = snapshot(cx, &working_copy)?;
        checkpoints::warn_of_left_out(cx, &files);
        check_untracked(cx, &local, &working_copy, &files)?;
        renewals = renewals::renewals(cx, &working_copy)?;
    }
    let task = fence::reload(cx, &task)?;
    let mut tip = if task.here { None } else { Some(local.trunk()?.1) };
    // Another machine may have started the task from a commit that this one has yet to fetch as trunk.
    if tip.as_ref().map(|tip| home.is_ancestor(&checkpoint.base, tip)).transpose()? == Some(false) {
        tip = Some(trunk_tip::fetch_trunk(cx, &local)?.1);
    }
    check_change(cx, &local, locked.workspace.as_ref(), &checkpoint, tip.as_deref())?;
    let base = tip
        .as_deref()
        .map_or_else(|| Ok(checkpoint.base.clone()), |tip| base_commit(cx, &local, &task, &checkpoint, tip))?;
    if let Some(fault) = upstream_commits_in(&local, &checkpoint)?.filter(|_| !task.here) {
        cx.warn(format!("{}; {}", fault.message, fault.hint));
    }
    let last_name = task.exported.as_ref().map(|last| last.branch.clone());
    let branch = request.name.clone().or(last_name).unwrap_or_else(|| format!("av/{}", task.slug));
    let is_a_workspaces = home.task_branches()?.iter().any(|(name, _)| *name == branch);
    if !home.is_branch_name(&branch)? || branch == local.repo.trunk || is_a_workspaces {
        return Err(Error::bad_input(
            format!("`{}` cannot be the task's branch", text::one_line(&branch)),
            "choose another with --name",
        ));
    }
    let last = task.exported.as_ref().filter(|last| last.branch == branch);
    check_role(cx, home, &task, &branch, last.is_some())?;
    last.map_or(Ok(()), |last| check_branch_can_go_on(cx, home, &task, last, tip.as_deref()))?;
    let hooks = Hooks::of(&local, no_verify)?;
    let export = Export { cx, local: &local, task: &task, checkpoint: &checkpoint, base: &base, hooks: &hooks, given };
    for _ in 0..TRIES {
        let old = home.commit_of(&format!("refs/heads/{branch}"))?;
        let commit = match (last, with_remote_commits(cx, home, &branch, old.clone(), last.is_some())?) {
            (Some(last), Some(tip)) => export.next_commit(last, &tip)?,
            (_, tip) => export.first_commit(&branch, tip)?,
        };
        let changed = old.as_ref() != Some(&commit);
        if changed
            && !locked.advance_branch(
                home,
                &Advance { branch: &branch, old: old.as_deref(), new: &commit, agent: cx.agent() },
                &branches,
            )?
        {
            continue;
        }
        let synced = task.exported.as_ref().and_then(|last| last.synced.clone());
        let exported =
            Exported { branch: branch.clone(), checkpoint: checkpoint.commit.clone(), synced, is_synced_since: false };
        let task = fence::update_task(cx, &task, |task| {
            task.exported = Some(exported);
            renewals::store_renewals(cx, &renewals)
        })?;
        return Ok(BranchReply { task: task_view::task_view(cx, &task)?, branch, commit, changed });
    }
    Err(kept_moving(&branch))
}

/// An agent's token may start a branch for its own task, and move that one. Any other could be a release's.
fn check_role(cx: &Context, home: &Checkout, task: &Task, branch: &str, is_the_tasks: bool) -> Result<()> {
    if cx.require_role(Role::Admin).is_ok() {
        return Ok(());
    }
    let is_taken = || -> Result<bool> {
        Ok(home.has_branch(branch)? || with_remote_commits(cx, home, branch, None, false)?.is_some())
    };
    let message = if !cx.caller.writer.owns(task) {
        format!("task {} is not {}'s, and an agent's token moves only its own task's branch", task.slug, cx.agent())
    } else if !is_the_tasks && is_taken()? {
        format!("the branch {branch} exists, and an agent's token moves only its own task's branch")
    } else {
        return Ok(());
    };
    Err(Error::new(Code::Forbidden, message, "choose a new name for your own task, or leave it to an admin"))
}

/// Returns the commit that the branch builds on: the task's base, or its parent's branch if that has the same files.
fn base_commit(cx: &Context, local: &LocalRepo, task: &Task, checkpoint: &Checkpoint, tip: &str) -> Result<String> {
    let (home, base) = (&local.home, checkpoint.base.clone());
    if let Some(parent) = stack::followed(cx, task)? {
        let branch = parent.exported.as_ref().map(|exported| &exported.branch);
        let its_tip = branch.map(|name| home.tip_of(name)).transpose()?.flatten();
        if let Some((name, its_tip)) = branch.zip(its_tip)
            && home.tree_of(&its_tip)? == home.tree_of(&base)?
        {
            cx.warn(format!("the task builds on task {}, so open its pull request against {name}", parent.slug));
            return Ok(its_tip);
        }
        let message = format!(
            "task {} builds on work of task {} that is not as that task's branch has it",
            task.slug, parent.slug
        );
        return Err(Error::wrong_state(message, format!("run `av task branch {}` and `av sync` first", parent.slug)));
    }
    if let Some(parent) = stack::ended_parent(cx, home, task, tip)? {
        return Err(stack::needs_sync(task, &parent));
    }
    // A branch from there would bring back whatever was taken out of trunk's history, such as a key.
    if !home.is_ancestor(&base, tip)? {
        let message =
            format!("{} was rewritten, and no longer has the commit that the task starts from", local.repo.trunk);
        return Err(Error::wrong_state(message, "run `av sync` first"));
    }
    Ok(base)
}

fn check_branch_can_go_on(
    cx: &Context,
    home: &Checkout,
    task: &Task,
    last: &Exported,
    trunk: Option<&str>,
) -> Result<()> {
    let checkpoints = cx.store.checkpoints(&task.id)?;
    let base = checkpoints.iter().find(|saved| saved.commit == last.checkpoint).map(|saved| &saved.base);
    let parents = stack::below(cx, task)?;
    let fault = match base.zip(trunk) {
        _ if home.commit_of(&format!("refs/heads/{}", last.branch))?.is_none() => return Ok(()),
        _ if home.commit_of(last.common())?.is_none() => "was made from a checkpoint that git no longer has",
        Some((base, trunk)) if home.is_ancestor(base, trunk)? => return Ok(()),
        Some(_) if parents.is_empty() => "holds commits that were taken out of trunk",
        Some(_) if parents.iter().any(|parent| parent.state == TaskState::Abandoned) => {
            "holds the work of an abandoned task"
        }
        _ => return Ok(()),
    };
    Err(Error::wrong_state(format!("branch {} {fault}", last.branch), "start a new branch with --name"))
}

/// `tip` joined with what was added on the forge and has been fetched, so that the next push is a fast-forward.
fn with_remote_commits(
    cx: &Context,
    home: &Checkout,
    branch: &str,
    mut tip: Option<String>,
    is_ours: bool,
) -> Result<Option<String>> {
    for remote in home.remote_tips(branch)?.into_iter().filter(|_| is_ours) {
        tip = Some(match tip {
            Some(tip) if home.is_ancestor(&remote, &tip)? => tip,
            Some(tip) if !home.is_ancestor(&tip, &remote)? => {
                let diverged = || {
                    Error::new(
                        Code::Conflict,
                        format!("{branch} conflicts with its remote copy"),
                        "merge the two with git first",
                    )
                };
                let tree = home
                    .merge(&home.merge_base(&tip, &remote)?.ok_or_else(diverged)?, &tip, &remote)?
                    .clean()
                    .ok_or_else(diverged)?;
                let new = NewCommit { tree, author: None, message: format!("Merge branch '{branch}' of the remote\n") };
                home.commit(&new, &[&tip, &remote], cx.agent())?
            }
            _ => remote,
        });
    }
    Ok(tip)
}

/// A checkpoint on its way to the branch.
struct Export<'a> {
    cx: &'a Context,
    local: &'a LocalRepo,
    task: &'a Task,
    checkpoint: &'a Checkpoint,
    base: &'a str,
    hooks: &'a Hooks,
    given: Option<&'a str>,
}

impl Export<'_> {
    fn first_commit(&self, branch: &str, tip: Option<String>) -> Result<String> {
        let (home, tree) = (&self.local.home, &self.checkpoint.tree);
        if *tree == home.tree_of(self.base)? {
            let message = format!("task {} has changed nothing", self.task.slug);
            return Err(Error::new(Code::NoChanges, message, "there is nothing to put on a branch yet"));
        }
        match tip {
            // It holds just this work: an earlier run made it and was cut short.
            Some(tip) if home.tree_of(&tip)? == *tree => Ok(tip),
            Some(tip) if !home.is_ancestor(&tip, self.base)? => Err(Error::wrong_state(
                format!("branch {branch} already holds other work"),
                "choose another with --name",
            )),
            _ => self.commit(tree, &[self.base], None),
        }
    }

    /// Adds to `tip` what the task has changed since it was last put there.
    fn next_commit(&self, last: &Exported, tip: &str) -> Result<String> {
        let home = &self.local.home;
        let mut merged = home.merge(last.common(), &self.checkpoint.commit, tip)?;
        // What a formatting hook changed last time, it changes again.
        if !merged.conflicts.is_empty() && incoming::is_all_ours(self.cx, home, self.task, &last.branch, tip)? {
            (merged.tree, merged.conflicts) = (self.checkpoint.tree.clone(), Vec::new());
        }
        if !merged.conflicts.is_empty() {
            let files = text::listed(&merged.conflicts, 20);
            let message = format!("commits added on {} conflict with the task in {files}", last.branch);
            return Err(Error::new(
                Code::Conflict,
                message,
                "run `av sync`, resolve the conflicts, then run this again",
            ));
        }
        // After a sync, trunk's commits must be ancestors, or a pull request would show them as the task's.
        let base = (!home.is_ancestor(self.base, tip)?).then_some(self.base);
        if base.is_none() && merged.tree == home.tree_of(tip)? {
            return Ok(tip.to_owned());
        }
        self.commit(&merged.tree, &[tip].into_iter().chain(base).collect::<Vec<_>>(), Some(&last.checkpoint))
    }

    /// Its message has what the task's commits have said since the checkpoint `since`.
    fn commit(&self, tree: &str, parents: &[&str], since: Option<&str>) -> Result<String> {
        let &Self { cx, local, task, checkpoint, given, .. } = self;
        let mut own = own_commits::since_base(cx, &local.home, &checkpoint.head, checkpoint)?;
        let told = since
            .map(|since| own_commits::since_base(cx, &local.home, since, checkpoint))
            .transpose()?
            .unwrap_or_default();
        own.retain(|commit| commit.parents.len() == 1 && told.iter().all(|old| old.id != commit.id));
        let is_whole = local.home.tree_of(&checkpoint.head)? == checkpoint.tree;
        let new = own_commits::squashed(
            cx,
            &local.home,
            task,
            tree,
            Squashed { own: &own, is_whole, given, ..Squashed::default() },
        );
        self.hooks.commit(cx, local, task, new, parents)
    }
}
