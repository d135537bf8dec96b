//! The commits that reviewers have added to a task's branches, and that its files lack.

use scholion_model::{Checkpoint, Result, Task};
use scholion_vcs::{Checkout, RemoteBranch};

use crate::context::Context;
use crate::repos::config::LocalRepo;
use crate::workspaces::branches;

/// What a branch has gained from `from` to `to`.
pub(crate) struct Incoming {
    pub(crate) name: String,
    pub(crate) from: String,
    pub(crate) to: String,
    /// It is the branch that `task branch` makes, whose commits are not the workspace's.
    pub(crate) is_exported: bool,
}

/// Asks each remote that has one of the task's branches. Work goes on while a remote is down.
pub(crate) fn fetch(cx: &Context, local: &LocalRepo, task: &Task, workspace: &Checkout) -> Result<()> {
    let mut all: Vec<RemoteBranch> =
        branches::pushed(&local.repo, task, workspace)?.into_iter().map(|it| it.branch).collect();
    all.extend(exported_copies(task, workspace)?);
    for RemoteBranch { remote, name, .. } in all {
        let fetched = workspace.remote_named(&remote)?.map(|remote| remote.fetch_branch(&name, cx.agent()));
        if let Some(Err(error)) = fetched {
            cx.warn(format!("{remote}/{name} is taken as it was last fetched: {error}"));
        }
    }
    Ok(())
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
        // A commit that the branch has had, and that the agent has since amended or dropped, must not come back.
        pushed.past_tips.push(last.head.clone());
        let from = workspace.newest_shared(&to, &pushed.past_tips)?.filter(|from| *from != to);
        found.extend(from.map(|from| Incoming { name: format!("{remote}/{name}"), from, to, is_exported: false }));
    }
    found.extend(on_exported_branch(cx, task, workspace)?);
    Ok(found)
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
    let has_more = workspace.tree_of(&from)? != workspace.tree_of(&to)?;
    Ok(has_more.then(|| Incoming { name: exported.branch.clone(), from, to, is_exported: true }))
}
