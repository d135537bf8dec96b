//! Moving trunk to a new commit, here and on the remote.

use scholion_model::{Code, Error, Result};
use scholion_vcs::{Advance, FileLock};

use crate::context::Context;
use crate::repos::config::LocalRepo;
use crate::workspaces::gate::LockedTask;

/// How often to start over when a person moves the branch first.
pub(crate) const TRIES: usize = 20;

pub(crate) fn kept_moving(branch: &str) -> Error {
    Error::new(Code::CheckoutBusy, format!("{branch} kept moving"), "run the command again")
}

/// Returns false, having changed nothing, if someone else moved it from `old` first.
pub(crate) fn move_trunk(
    cx: &Context,
    locked: &LockedTask,
    local: &LocalRepo,
    name: &str,
    [old, new]: [&str; 2],
    branches: &FileLock,
) -> Result<bool> {
    let from = |branch, old| Advance { branch, old: Some(old), new, agent: cx.agent() };
    let advance = |branch, old| locked.advance_branch(&local.home, &from(branch, old), branches);
    let Some((remote, branch)) = local.shared_trunk()? else { return advance(name, old) };
    if !locked.push_branch(&remote, &from(branch, old))? {
        return Ok(false);
    }
    // It has landed, whether or not the user's own branch can follow.
    let Some(own) = local.home.commit_of(&format!("refs/heads/{branch}"))? else { return Ok(true) };
    match local.home.is_ancestor(&own, new).and_then(|is_behind| Ok(is_behind && advance(branch, &own)?)) {
        Ok(true) => {}
        Ok(false) => cx.warn(format!("your {branch} has commits of its own, and was left as it is; use `git pull`")),
        Err(error) => cx.warn(format!("your {branch} was left as it is, since {error}; use `git pull`")),
    }
    Ok(true)
}
