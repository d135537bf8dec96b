//! Which repo the caller means.

use std::path::Path;

use scholion_model::{Code, Error, Repo, Result, Task, text};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::context::caller::{Caller, Route};
use crate::repos::upstream;

/// This is where the caller stands.
#[derive(Clone, Default)]
pub(crate) struct Location {
    /// The one named with `--repo`, or else the folder's.
    pub(crate) repo: Option<Repo>,
    /// The folder's checkout, if it is of that repo.
    pub(crate) checkout: Option<Checkout>,
}

impl Location {
    /// Outside any repo, every one is meant.
    pub(crate) fn covers(&self, repo_id: &str) -> bool {
        self.repo.as_ref().is_none_or(|repo| repo.id == repo_id)
    }
}

impl Caller {
    /// Returns the id of the repo that the folder is in, by which another process knows it. A checkout that is not
    /// registered gives its path, which names no repo.
    pub fn repo_of_folder(&self) -> Result<Option<String>> {
        let own = self.folder.as_deref().and_then(Checkout::find);
        for checkout in std::iter::successors(own.clone(), Checkout::superproject) {
            if let Some(id) = checkout.repo_id()? {
                return Ok(Some(id));
            }
        }
        Ok(own.map(|own| own.root.display().to_string()))
    }
}

pub(crate) fn locate(cx: &Context) -> Result<Location> {
    let here = locate_checkout(cx, folder_checkout(cx))?;
    let Some(name) = &cx.caller.repo else {
        if matches!(cx.caller.route, Route::Tool | Route::Network) && folder_checkout(cx).is_none() {
            let mut repos = registered_repos(cx)?;
            return Ok(Location { repo: repos.pop().filter(|_| repos.is_empty()), checkout: None });
        }
        return Ok(here);
    };
    let repo = repo_named(cx, name)?;
    let checkout = here.checkout.filter(|_| here.repo.is_some_and(|here| here.id == repo.id));
    Ok(Location { repo: Some(repo), checkout })
}

pub(crate) fn folder_checkout(cx: &Context) -> Option<Checkout> {
    cx.caller.folder.as_deref().and_then(Checkout::find)
}

/// Whether the caller's folder is in a checkout, a workspace or a linked worktree of a registered repo.
pub(crate) fn is_in_known_checkout(cx: &Context) -> Result<bool> {
    let known = cx.store.folders(&cx.machine)?;
    let is_known = |checkout: Checkout| {
        let main = checkout.main();
        known.iter().any(|(path, _)| {
            checkout.root == Path::new(path) || (main.root == Path::new(path) && checkout.is_linked_both_ways())
        })
    };
    Ok(std::iter::successors(folder_checkout(cx), Checkout::superproject).last().is_some_and(is_known))
}

pub(crate) fn locate_checkout(cx: &Context, checkout: Option<Checkout>) -> Result<Location> {
    for checkout in std::iter::successors(checkout, Checkout::superproject) {
        let repo = checkout.repo_id()?.map(|id| upstream::repo_with_id(cx, &id)).transpose()?.flatten();
        if let Some(repo) = repo.filter(|repo| repo.removed_at.is_none()) {
            return Ok(Location { repo: Some(repo), checkout: Some(checkout) });
        }
    }
    Ok(Location::default())
}

pub(crate) fn registered_repos(cx: &Context) -> Result<Vec<Repo>> {
    let repos = cx.store.repos()?.into_iter().filter(|repo| repo.removed_at.is_none());
    Ok(repos.map(|repo| upstream::with_upstream(cx, repo)).collect())
}

pub(crate) fn repo_named(cx: &Context, name: &str) -> Result<Repo> {
    let repos = registered_repos(cx)?;
    repos.iter().find(|repo| repo.name == name || repo.id == name).cloned().ok_or_else(|| {
        let hint = repo_choices(cx).unwrap_or_else(|| "register one by running `av init` in it".to_owned());
        Error::not_found(format!("no repo is named `{}`", text::one_line(name)), hint)
    })
}

/// Returns the repo named with `--repo`, or else every one, removed ones too.
pub(crate) fn named_or_all_repos(cx: &Context) -> Result<Vec<Repo>> {
    cx.caller.repo.as_ref().map_or_else(|| cx.store.repos(), |name| Ok(vec![repo_named(cx, name)?]))
}

fn repo_choices(cx: &Context) -> Option<String> {
    let names: Vec<String> = registered_repos(cx).ok()?.into_iter().map(|repo| repo.name).collect();
    (!names.is_empty()).then(|| format!("pass --repo with one of: {}", text::listed(&names, 10)))
}

/// Returns the task's repo, with the task's own trunk.
pub(crate) fn repo_of(cx: &Context, task: &Task) -> Result<Repo> {
    let missing =
        || Error::new(Code::StoreFailed, format!("task {} has no repo", task.slug), "the store may be damaged");
    let repo = upstream::repo_with_id(cx, &task.repo_id)?.ok_or_else(missing)?;
    Ok(Repo { trunk: task.trunk.clone().unwrap_or(repo.trunk), ..repo })
}

/// The location's repo, or the reason why there is none.
pub(crate) fn require_repo(cx: &Context, location: &Location) -> Result<Repo> {
    if let Some(repo) = &location.repo {
        return Ok(repo.clone());
    }
    let folder = cx.caller.folder.as_deref();
    Err(match folder_checkout(cx) {
        Some(checkout) => Error::new(
            Code::NotRegistered,
            format!("{} is not registered", checkout.root.display()),
            "run `av init` there",
        ),
        None if matches!(cx.caller.route, Route::Tool | Route::Network) => match repo_choices(cx) {
            Some(choices) => Error::new(Code::Ambiguous, "it is not clear which repo is meant", choices),
            None => Error::new(Code::NotRegistered, "no repo is registered", "run `av init` in one"),
        },
        None if folder.is_some_and(|folder| folder.ancestors().any(|top| top.join(".git").is_file())) => {
            let hint = "if the repo was moved, run `av status` in its new place to reconnect its workspaces";
            Error::new(Code::NotARepo, "this worktree has lost its git repo", hint)
        }
        None => not_a_repo(cx, folder),
    })
}

pub(crate) fn not_a_repo(cx: &Context, folder: Option<&Path>) -> Error {
    let message = match folder {
        Some(folder) => format!("{} is not in a git repo", folder.display()),
        None => "the current folder no longer exists".to_owned(),
    };
    let choices = repo_choices(cx).unwrap_or_else(|| "make one with `git init`".to_owned());
    Error::new(Code::NotARepo, message, format!("run it inside a repo, or {choices}"))
}

/// Returns a checkout of the user's own: the one the caller is in or came from, else one that this machine knows.
pub(crate) fn home_checkout(cx: &Context, location: &Location, repo: &Repo) -> Result<Checkout> {
    if let Some(checkout) =
        location.checkout.as_ref().filter(|_| location.repo.as_ref().is_some_and(|here| here.id == repo.id))
    {
        // The command may have removed the caller's own workspace, which then no longer says that it is one.
        let is_workspace = checkout.task_id().is_some() || !checkout.root.exists();
        let home = if is_workspace { checkout.main() } else { checkout.clone() };
        if home.task_id().is_none() && home.root.exists() {
            return Ok(home);
        }
    }
    let known = cx.store.checkouts(&cx.machine, &repo.id)?;
    known.iter().find_map(|path| Checkout::at(Path::new(path))).ok_or_else(|| {
        let message = match known.first() {
            Some(path) => format!("repo {} is no longer at {path}", repo.name),
            None => format!("repo {} has no checkout on this machine", repo.name),
        };
        Error::not_found(message, "run `av init` in it, wherever it was moved or cloned to")
    })
}

/// Returns the caller's repo, or every repo from outside one.
pub(crate) fn repos_in_reach(cx: &Context, location: &Location) -> Result<Vec<Repo>> {
    location.repo.clone().map_or_else(|| registered_repos(cx), |repo| Ok(vec![repo]))
}
