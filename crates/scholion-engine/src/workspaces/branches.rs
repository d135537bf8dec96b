//! The branch that a task's workspace is on, and its copies on remotes.

use scholion_model::{Checkpoint, Repo, Result, Task, text};
use scholion_vcs::{Checkout, RemoteBranch};

use crate::context::Context;
use crate::workspaces::locks;

/// Puts a workspace that has just been made on its task's branch. A failure is only a warning: it works without one.
pub(crate) fn put_on_branch(cx: &Context, task: &Task, workspace: &Checkout, head: &str) {
    let attach = || -> Result<()> {
        // Git cannot change its config from two processes at once.
        let _worktrees = locks::lock_worktrees(cx, &task.repo_id)?;
        let own = workspace.branches_of(&task.id)?;
        if let Some((name, _)) = own.iter().find(|(name, tip)| tip == head && !workspace.is_checked_out(name)) {
            return workspace.attach_head(name);
        }
        let name = free_name(task, workspace, head)?;
        workspace.make_task_branch(&name, &task.id, cx.agent())?;
        workspace.attach_head(&name)
    };
    attach().unwrap_or_else(|error| cx.warn(format!("the workspace is on no branch: {error}")));
}

/// Returns `task/<slug>` or a numbered name like it. A remote's branch of that name is in the way, unless it holds this
/// very work, as when the task comes from another machine.
fn free_name(task: &Task, workspace: &Checkout, head: &str) -> Result<String> {
    let (all, mut taken) = (workspace.all_branches()?, Vec::new());
    for (full, tip) in &all {
        if let Some(local) = full.strip_prefix("refs/heads/") {
            taken.push(local);
        } else if let Some(name) =
            full.splitn(4, '/').nth(3).filter(|name| *name == "task" || has_made_name(task, name))
        {
            taken.extend((!shares_work(workspace, task, tip, &[head.to_owned()])?).then_some(name));
        }
    }
    let first = if taken.contains(&"task") { format!("task-{}", task.slug) } else { format!("task/{}", task.slug) };
    let is_free = |name: &String| taken.iter().all(|other| other != name && !other.starts_with(&format!("{name}/")));
    Ok(text::numbered(&first).find(is_free).unwrap_or_else(|| first.clone()))
}

/// A branch that the user has renamed or copied is theirs to delete.
pub(crate) fn has_made_name(task: &Task, name: &str) -> bool {
    let number = ["task/", "task-"].iter().find_map(|start| name.strip_prefix(start)?.strip_prefix(&task.slug));
    number
        .is_some_and(|number| number.is_empty() || number.strip_prefix('-').is_some_and(|it| it.parse::<u32>().is_ok()))
}

/// Returns whether `commit` and any of `tips` have a commit in common that is later than the task's base.
fn shares_work(checkout: &Checkout, task: &Task, commit: &str, tips: &[String]) -> Result<bool> {
    match checkout.newest_shared(commit, tips)?.zip(task.base.as_ref()) {
        Some((shared, base)) => Ok(!checkout.is_ancestor(&shared, base)?),
        None => Ok(false),
    }
}

pub(crate) fn is_on_own_branch(task: &Task, workspace: &Checkout, branch: Option<&String>) -> Result<bool> {
    Ok(workspace.task_branches()?.iter().any(|(name, id)| Some(name) == branch && *id == task.id))
}

/// A branch outlasts its worktree. Returns `last` with the commits that were made on the branch after it, if any were.
pub(crate) fn with_later_commits(home: &Checkout, last: &Checkpoint) -> Result<Option<Checkpoint>> {
    for (name, head) in home.branches_of(&last.task_id)? {
        let has_moved_on = head != last.head && !home.is_ancestor(&head, &last.head)? && !home.is_checked_out(&name);
        let log = home.branch_log(&name)?;
        let is_later = log.moved_at.is_some_and(|time| last.created_at < time.plus_secs(1));
        if has_moved_on && is_later && log.tips.contains(&last.head) {
            let tree = home.merge(&last.head, &head, &last.commit)?.clean().map_or_else(|| home.tree_of(&head), Ok)?;
            return Ok(Some(Checkpoint { head, tree, ..last.clone() }));
        }
    }
    Ok(None)
}

/// A remote's copy of a branch that the workspace commits on.
pub(crate) struct Pushed {
    pub(crate) branch: RemoteBranch,
    /// These are the commits that the local branch has been at.
    pub(crate) past_tips: Vec<String>,
}

/// Returns where the task's branch has been pushed, and the branch that the agent has made in its place, if any.
pub(crate) fn pushed(repo: &Repo, task: &Task, checkout: &Checkout) -> Result<Vec<Pushed>> {
    let mut names: Vec<String> = checkout.branches_of(&task.id)?.into_iter().map(|(name, _)| name).collect();
    let current = checkout.task_id().filter(|id| *id == task.id).map(|_| checkout.branch()).transpose()?.flatten();
    names.extend(current.filter(|name| !names.contains(name)));
    let mut found = Vec::new();
    for name in names {
        let is_trunk = |it: &RemoteBranch| repo.trunk == it.name || repo.trunk == format!("{}/{}", it.remote, it.name);
        for branch in checkout.remote_branches(&name)?.into_iter().filter(|it| !is_trunk(it)) {
            let past_tips = checkout.branch_log(&name)?.tips;
            // The name may be someone else's on that remote, and an upstream may be only something to pull from.
            let is_copy = match &branch.tip {
                _ if branch.is_upstream && branch.name == name => true,
                Some(tip) if branch.name == name => shares_work(checkout, task, tip, &past_tips)?,
                Some(tip) => {
                    let made = checkout.commits_made_on(&format!("refs/heads/{name}"))?;
                    checkout.commits(tip, task.base.as_slice())?.iter().any(|commit| made.contains(&commit.id))
                }
                None => false,
            };
            found.extend(is_copy.then_some(Pushed { branch, past_tips }));
        }
    }
    Ok(found)
}

/// Returns the tips of the branches from which a pull request may have been made.
pub(crate) fn pull_request_tips(repo: &Repo, task: &Task, checkout: &Checkout) -> Result<Vec<String>> {
    let mut tips: Vec<String> = pushed(repo, task, checkout)?.into_iter().filter_map(|it| it.branch.tip).collect();
    if let Some(exported) = &task.exported {
        tips.extend(checkout.tip_of(&exported.branch)?.into_iter().chain(checkout.remote_tips(&exported.branch)?));
    }
    Ok(tips)
}
