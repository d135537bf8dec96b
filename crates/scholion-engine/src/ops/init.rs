//! Registering a repo.

use std::path::PathBuf;

use scholion_model::{Error, Repo, Result, is_id, text};
use scholion_vcs::Checkout;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::context::names::new_id;
use crate::ops::repo::RepoView;
use crate::ops::{catch_up, repo};
use crate::records::index;
use crate::records::index::IndexReply;
use crate::repos::location::Location;
use crate::repos::trunk::{change_trunk, find_trunk};
use crate::repos::working_copy::WorkingCopy;
use crate::repos::{config, location, upstream};
use crate::transcripts::consent;

#[derive(Debug, Default, Deserialize)]
pub struct InitRequest {
    /// A folder in the repo; the caller's own by default.
    pub path: Option<PathBuf>,
    pub name: Option<String>,
    pub trunk: Option<String>,
    /// The id of a registered repo that this checkout is a clone of.
    pub join: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct InitReply {
    pub repo: RepoView,
    pub index: IndexReply,
    /// The transcripts of this repo's sessions will be read.
    pub capture: bool,
    /// This is a `setup` command for the repo's lock files, if its config has none.
    pub suggested_setup: Option<String>,
}

/// Registers a repo and indexes it. Doing so again changes only what the request names.
pub(crate) fn init(cx: &Context, request: &InitRequest) -> Result<InitReply> {
    cx.require_writable("")?;
    let folder = match (&cx.caller.folder, &request.path) {
        (Some(folder), Some(path)) => Some(folder.join(path)),
        (folder, path) => path.clone().or_else(|| folder.clone()),
    };
    let checkout = folder.as_deref().and_then(Checkout::find).ok_or_else(|| Error {
        hint: "run it inside a git repo, or make one there with `git init`".to_owned(),
        ..location::not_a_repo(cx, folder.as_deref())
    })?;
    request.name.iter().try_for_each(|name| text::check_name("a repo's name", name))?;
    let status = checkout.status()?;
    // One transaction, so that two clones which register at once become one repo.
    let repo = upstream::with_upstream(cx, cx.store.write(|| register(cx, &checkout, request))?);
    catch_up::note_checkout(cx, &repo, &checkout)?;
    let location = Location { repo: Some(repo.clone()), checkout: Some(checkout.clone()) };
    let local = config::local_repo(cx, &location, repo.clone()).inspect_err(|error| cx.warn(&error.message));
    let suggested_setup =
        config::suggest_setup(&checkout).filter(|_| local.as_ref().is_ok_and(|it| it.config.setup.is_none()));
    let repo = local.map_or(repo, |local| local.repo);
    if status.head.is_none() {
        cx.warn("this repo has no commit yet: records work, and tasks will once it has one");
    }
    let index = index::build_index(cx, &WorkingCopy::new(repo.clone(), None, checkout.clone(), status))?;
    let path = Some(checkout.main().root.display().to_string());
    let capture = !consent::is_turned_off(cx, &checkout);
    if capture {
        cx.store.write(|| cx.store.allow_capture(&cx.machine, &repo.id))?;
    }
    Ok(InitReply { repo: RepoView { path, ..repo::repo_view(cx, repo)? }, index, capture, suggested_setup })
}

fn register(cx: &Context, checkout: &Checkout, request: &InitRequest) -> Result<Repo> {
    let (repos, remote) = (cx.store.repos()?, checkout.remote()?);
    let own_id = checkout.repo_id()?.filter(|id| is_id(id));
    let known = match (&request.join, &own_id) {
        (Some(join), _) => Some(repo_to_join(cx, &repos, join, own_id.as_deref())?),
        (None, Some(id)) => repos.iter().find(|repo| repo.id == *id).cloned(),
        (None, None) => {
            // `uninstall --all` takes the id out of the repo, and leaves its memory here.
            let was_here = |repo: &&Repo| {
                let paths = cx.store.checkouts(&cx.machine, &repo.id).unwrap_or_default();
                repo.removed_at.is_some()
                    && repo.remote == remote
                    && paths.iter().any(|path| checkout.main().root.as_os_str() == path.as_str())
            };
            repos
                .iter()
                .find(|repo| remote.is_some() && repo.remote == remote)
                .or_else(|| repos.iter().rfind(was_here))
                .cloned()
        }
    };
    let mut repo = match known {
        Some(repo) => repo,
        None => Repo {
            // An id that this store does not know is kept, so that an import finds its repo again.
            id: own_id.clone().unwrap_or_else(new_id),
            name: folder_name(checkout),
            trunk: config::trunk_named_in(cx, checkout).map_or_else(|| checkout.guess_trunk(), Ok)?,
            remote: None,
            created_at: cx.store.now(),
            removed_at: None,
            upstream: None,
        },
    };
    match (&request.trunk, find_trunk(checkout, &repo)?) {
        (Some(name), _) if checkout.tip_of(name)?.is_none() => {
            return Err(Error::not_found(format!("there is no branch `{name}`"), "see `git branch --all`"));
        }
        (Some(name), _) => change_trunk(cx, checkout, &mut repo, name)?,
        (None, Some((name, _))) => {
            cx.store.rename_trunk(&repo.id, &repo.trunk, &name)?;
            repo.trunk = name;
        }
        // A guess is good enough for new tasks, and never for one that has started.
        (None, None)
            if cx
                .store
                .tasks()?
                .iter()
                .any(|task| task.repo_id == repo.id && task.base.is_some() && task.trunk.is_none()) => {}
        (None, None) => repo.trunk = checkout.guess_trunk()?,
    }
    (repo.remote, repo.removed_at) = (repo.remote.or(remote), None);
    let free = repo::free_repo_name(cx, &repo.id, request.name.as_ref().unwrap_or(&repo.name))?;
    if let Some(name) = request.name.as_ref().filter(|name| **name != free) {
        return Err(Error::bad_input(
            format!("another repo is named `{name}`"),
            format!("choose another name, such as {free}"),
        ));
    }
    repo.name = free;
    if own_id.as_ref() != Some(&repo.id) {
        checkout.set_repo_id(&repo.id)?;
    }
    if let Some(twin) = repos
        .iter()
        .find(|twin| twin.id != repo.id && twin.remote.is_some() && twin.remote == repo.remote)
        .filter(|_| cx.is_shared())
    {
        let name = text::shell_word(&twin.name);
        cx.warn(format!("repo {name} has the same remote; to share its memory: av init --join {name}"));
    }
    cx.store.save_repo(&repo)?;
    Ok(repo)
}

fn repo_to_join(cx: &Context, repos: &[Repo], join: &str, own_id: Option<&str>) -> Result<Repo> {
    let repo = repos.iter().find(|repo| repo.id == join).cloned().map_or_else(|| location::repo_named(cx, join), Ok)?;
    if let Some(own) = repos.iter().find(|own| Some(own.id.as_str()) == own_id && own.id != repo.id) {
        cx.warn(format!("this checkout was repo {}; what was recorded there stays under that name", own.name));
    }
    Ok(repo)
}

/// Returns the folder's own name where that can be typed as one word.
fn folder_name(checkout: &Checkout) -> String {
    let name = checkout.repo_folder().file_name().map(|name| name.to_string_lossy().into_owned()).unwrap_or_default();
    if !name.contains(' ') && text::check_name("", &name).is_ok() {
        return name;
    }
    Some(text::slug(&name)).filter(|slug| !slug.is_empty()).unwrap_or_else(|| "repo".to_owned())
}
