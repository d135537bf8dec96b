//! Which branch is trunk. A repo's can change; a task's is fixed when it starts, and only follows a rename.

use scholion_model::{Code, Error, Repo, Result, text};
use scholion_vcs::Checkout;

use crate::context::Context;

/// Trunk's name as it is now, and its tip. Returns `None` if the branch is gone, since no other may stand in for it.
pub(crate) fn find_trunk(checkout: &Checkout, repo: &Repo) -> Result<Option<(String, String)>> {
    // Machines that share a store must agree on trunk, so for them it is the remote's.
    if let Some((remote, branch)) = repo.upstream_trunk()
        && let Some(tip) = checkout.commit_of(&format!("refs/remotes/{remote}/{branch}"))?
    {
        return Ok(Some((repo.trunk.clone(), tip)));
    }
    if let Some(tip) = checkout.tip_of(&repo.trunk)? {
        return Ok(Some((repo.trunk.clone(), tip)));
    }
    let Some(name) = checkout.renamed_branch(&repo.trunk)? else { return Ok(None) };
    Ok(checkout.tip_of(&name)?.map(|tip| (name, tip)))
}

pub(crate) fn trunk_tip(checkout: &Checkout, repo: &Repo) -> Result<Option<String>> {
    Ok(find_trunk(checkout, repo)?.map(|(_, tip)| tip))
}

/// Gives `repo` its trunk's name as it is now, and returns the tip. A rename is stored, since git's log of it expires.
pub(crate) fn follow_rename(cx: &Context, checkout: &Checkout, repo: &mut Repo) -> Result<Option<String>> {
    let Some((name, tip)) = find_trunk(checkout, repo)? else { return Ok(None) };
    // On other machines the branch still has its old name.
    if name != repo.trunk && !cx.is_read_only && !cx.is_shared() {
        cx.store.write(|| cx.store.rename_trunk(&repo.id, &repo.trunk, &name))?;
    }
    repo.trunk = name;
    Ok(Some(tip))
}

/// Makes `name` the trunk of new tasks. A task that has started keeps its own, unless that is gone.
///
/// Call it inside a transaction, with the repo as it is stored.
pub(crate) fn change_trunk(cx: &Context, checkout: &Checkout, repo: &mut Repo, name: &str) -> Result<()> {
    let mut staying = Vec::new();
    for mut task in cx.store.tasks()?.into_iter().filter(|task| task.repo_id == repo.id && task.base.is_some()) {
        let own = Repo { trunk: task.trunk.clone().unwrap_or_else(|| repo.trunk.clone()), ..repo.clone() };
        if own.trunk == name {
            continue;
        }
        let trunk = find_trunk(checkout, &own)?.map_or(name.to_owned(), |(trunk, _)| trunk);
        if task.has_files() && trunk != name && name != repo.trunk {
            staying.push(format!("{} ({trunk})", task.slug));
        }
        task.trunk = Some(trunk);
        cx.store.save_task(&task)?;
    }
    if !staying.is_empty() {
        cx.warn(format!("trunk is now {name}; these tasks keep their own: {}", text::listed(&staying, 8)));
    }
    repo.trunk = name.to_owned();
    Ok(())
}

/// Says why `repo` has no trunk to work with.
pub(crate) fn no_trunk(checkout: &Checkout, repo: &Repo) -> Error {
    if checkout.commit_of("HEAD").is_ok_and(|head| head.is_none()) {
        return no_commit(repo);
    }
    let hint = "bring the branch back, or name the one that takes its place: av init --trunk BRANCH";
    Error::not_found(format!("trunk, the branch {}, no longer exists", repo.trunk), hint)
}

pub(crate) fn no_commit(repo: &Repo) -> Error {
    let hint = "make a first commit: git commit --allow-empty -m Start";
    Error::new(Code::NoCommit, format!("repo {} has no commit to start from", repo.name), hint)
}
