//! The commits that reviewers have added to a task's branches, and that its files lack.

use scholion_model::{Checkpoint, Error, Result, Task};
use scholion_vcs::{Checkout, Commit, RemoteBranch};

use crate::context::Context;
use crate::repos::config::LocalRepo;
use crate::repos::message::tasks_in;
use crate::workspaces::{branches, own_commits};

/// What a branch has gained from `from` to `to`.
pub(crate) struct Incoming {
    pub(crate) name: String,
    pub(crate) from: String,
    pub(crate) to: String,
    /// It is the branch that `task branch` makes, whose commits are not the workspace's.
    pub(crate) is_exported: bool,
    /// Someone has force-pushed, so `to` takes the place of `from` and does not build on it.
    pub(crate) is_rewritten: bool,
}

/// Asks each remote that has one of the task's branches. Work goes on while a remote is down.
pub(crate) fn fetch(cx: &Context, local: &LocalRepo, task: &Task, workspace: &Checkout) -> Result<()> {
    let mut all: Vec<RemoteBranch> =
        branches::pushed(&local.repo, task, workspace)?.into_iter().map(|it| it.branch).collect();
    all.extend(exported_copies(task, workspace)?);
    let has_copies = !all.is_empty();
    for RemoteBranch { remote, name, .. } in all {
        match fetch_branch(cx, workspace, &remote, &name) {
            Some(Ok(None)) => cx.warn(format!(
                "{remote}/{name} has been deleted; if its pull request was merged, run `av task close {}`",
                task.slug
            )),
            Some(Err(error)) => cx.warn(format!("{remote}/{name} is taken as it was last fetched: {error}")),
            _ => {}
        }
    }
    // A forge's "update branch" brings in trunk's commits, which are known for trunk's only once it is fetched too.
    if let Some(upstream) = workspace.upstream_of(&local.repo.trunk)?.filter(|_| has_copies)
        && let Some((remote, name)) = upstream.split_once('/')
    {
        fetch_branch(cx, workspace, remote, name);
    }
    Ok(())
}

/// It is `None` if the repo has no such remote.
fn fetch_branch(cx: &Context, workspace: &Checkout, remote: &str, name: &str) -> Option<Result<Option<String>>> {
    let remote = workspace.remote_named(remote).transpose()?;
    Some(remote.and_then(|remote| remote.fetch_branch(name, cx.agent())))
}

fn exported_copies(task: &Task, workspace: &Checkout) -> Result<Vec<RemoteBranch>> {
    let Some(exported) = &task.exported else { return Ok(Vec::new()) };
    Ok(workspace.remote_branches(&exported.branch)?.into_iter().filter(|it| it.name == exported.branch).collect())
}

pub(crate) fn find(
    cx: &Context,
    local: &LocalRepo,
    task: &Task,
    workspace: &Checkout,
    last: &Checkpoint,
) -> Result<Vec<Incoming>> {
    let mut found = Vec::new();
    for mut pushed in branches::pushed(&local.repo, task, workspace)? {
        let RemoteBranch { remote, name, tip: Some(to), .. } = pushed.branch else { continue };
        let name = format!("{remote}/{name}");
        if let Some(from) = rewritten_from(workspace, &name, &to, last)? {
            found.push(Incoming { name, from, to, is_exported: false, is_rewritten: true });
            continue;
        }
        // A commit that the branch has had, and that the agent has since amended or dropped, must not come back.
        pushed.past_tips.push(last.head.clone());
        let from = workspace.newest_shared(&to, &pushed.past_tips)?.filter(|from| *from != to);
        found.extend(from.map(|from| Incoming { name, from, to, is_exported: false, is_rewritten: false }));
    }
    found.extend(on_exported_branch(cx, task, workspace)?);
    Ok(found)
}

/// Returns the task's newest commit that the remote branch once had, if someone else has since taken it off.
fn rewritten_from(workspace: &Checkout, branch: &str, tip: &str, last: &Checkpoint) -> Result<Option<String>> {
    let name = format!("refs/remotes/{branch}");
    let Some(was_at) = workspace.fork_point(&name, &last.head)? else { return Ok(None) };
    Ok((!workspace.is_ancestor(&was_at, tip)? && !workspace.was_last_pushed(&name)?).then_some(was_at))
}

/// Refuses to land a task without what reviewers have pushed to its branch, as far as that has been fetched.
pub(crate) fn require_none(
    cx: &Context,
    local: &LocalRepo,
    task: &Task,
    checkout: &Checkout,
    last: &Checkpoint,
) -> Result<()> {
    for Incoming { name, from, to, is_exported, .. } in find(cx, local, task, checkout, last)? {
        if checkout.merge(&from, &last.commit, &to)?.clean().as_ref() == Some(&last.tree) {
            continue;
        }
        let message = format!("{name} has changes that task {} lacks", task.slug);
        if !is_exported {
            return Err(Error::wrong_state(
                message,
                format!("its owner must run `av sync --task {}`, and submit", task.slug),
            ));
        }
        cx.warn(format!("{message}, and they do not land"));
    }
    Ok(())
}

/// Returns whether `task branch` has made every commit of the branch, so that only a hook can have changed its files.
pub(crate) fn is_all_ours(cx: &Context, checkout: &Checkout, task: &Task, branch: &str, tip: &str) -> Result<bool> {
    let Some(last) = cx.store.last_checkpoint(&task.id)? else { return Ok(false) };
    let set_by_us = checkout.commits_set_by(&format!("refs/heads/{branch}"), "scholion")?;
    let is_ours = |commit: &Commit| set_by_us.contains(&commit.id) && tasks_in(&commit.message).any(|id| id == task.id);
    Ok(own_commits::since_base(cx, checkout, tip, &last)?.iter().all(is_ours))
}

fn on_exported_branch(cx: &Context, task: &Task, workspace: &Checkout) -> Result<Option<Incoming>> {
    let Some(exported) = &task.exported else { return Ok(None) };
    let Some(from) = workspace.commit_of(exported.common())? else { return Ok(None) };
    let Some(local) = workspace.commit_of(&format!("refs/heads/{}", exported.branch))? else { return Ok(None) };
    let mut to = if exported.is_synced_since { from.clone() } else { local.clone() };
    for tip in exported_copies(task, workspace)?.into_iter().filter_map(|it| it.tip).chain([local]) {
        let Some(shared) = workspace.merge_base(&to, &tip)?.filter(|shared| *shared != tip) else { continue };
        if shared == to {
            to = tip;
        } else if let Some(tree) = workspace.merge(&shared, &to, &tip)?.clean() {
            to = workspace.commit_as(&tree, &[&to, &tip], "Merge the remote's copy", cx.agent())?;
        } else {
            cx.warn(format!(
                "{} conflicts with its remote copy, which stays out; merge the two with git",
                exported.branch
            ));
        }
    }
    let has_more = workspace.tree_of(&from)? != workspace.tree_of(&to)?
        && !is_all_ours(cx, workspace, task, &exported.branch, &to)?;
    Ok(has_more.then(|| Incoming { name: exported.branch.clone(), from, to, is_exported: true, is_rewritten: false }))
}
