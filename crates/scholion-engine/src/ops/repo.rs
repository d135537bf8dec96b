//! Listing and removing registered repos.

use schemars::JsonSchema;
use scholion_model::{Error, Repo, Result, text};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::records::index;
use crate::repos::location;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RepoView {
    pub id: String,
    pub name: String,
    pub trunk: String,
    pub remote: Option<String>,
    /// Its first checkout on this machine.
    pub path: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RepoReply {
    pub repo: RepoView,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RepoListReply {
    pub repos: Vec<RepoView>,
}

/// `name`, or `name-2` and so on if another repo has it.
pub(crate) fn free_repo_name(cx: &Context, id: &str, name: &str) -> Result<String> {
    let repos = location::registered_repos(cx)?;
    let is_free = |name: &String| repos.iter().all(|other| other.id == id || other.name != *name);
    Ok(text::numbered(name).find(is_free).unwrap_or_default())
}

pub(crate) fn list_repos(cx: &Context) -> Result<RepoListReply> {
    Ok(RepoListReply {
        repos: location::registered_repos(cx)?.into_iter().map(|repo| repo_view(cx, repo)).collect::<Result<_>>()?,
    })
}

/// Unregisters a repo and deletes its index. Its memory stays, and `init` brings it back.
pub(crate) fn remove_repo(cx: &Context, name: &str) -> Result<RepoReply> {
    cx.require_writable("")?;
    let repo = Repo { removed_at: Some(cx.store.now()), ..location::repo_named(cx, name)? };
    cx.store.write(|| {
        let tasks = cx.store.unfinished_tasks()?;
        let slugs: Vec<&str> =
            tasks.iter().filter(|task| task.repo_id == repo.id).map(|task| task.slug.as_str()).collect();
        if !slugs.is_empty() {
            let message = format!("repo {} has unfinished tasks: {}", repo.name, text::listed(&slugs, 8));
            return Err(Error::wrong_state(message, "end each with `av abandon TASK` or `av task close TASK`"));
        }
        cx.store.save_repo(&repo)
    })?;
    index::reset_indexes(cx, &repo)?;
    Ok(RepoReply { repo: repo_view(cx, repo)? })
}

pub(crate) fn repo_view(cx: &Context, repo: Repo) -> Result<RepoView> {
    let path = cx.store.checkouts(&cx.machine, &repo.id)?.into_iter().next();
    Ok(RepoView { id: repo.id, name: repo.name, trunk: repo.trunk, remote: repo.remote, path })
}
