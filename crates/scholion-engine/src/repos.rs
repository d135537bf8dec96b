//! Registering repos.

use std::path::PathBuf;

use schemars::JsonSchema;
use scholion_model::{Error, Repo, Result, is_id, text};
use scholion_vcs::Checkout;
use serde::{Deserialize, Serialize};

use crate::place::Place;
use crate::site::Site;
use crate::trunk::{change_trunk, find_trunk};
use crate::{Engine, IndexReply, new_id};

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
}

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

pub struct WiringSite {
    pub root: PathBuf,
    pub exclude_file: PathBuf,
    checkout: Checkout,
}

impl WiringSite {
    pub fn is_tracked(&self, path: &str) -> Result<bool> {
        Ok(!self.checkout.tracked(path)?.is_empty())
    }
}

impl Engine {
    /// Registers a repo and indexes it. Doing so again changes only what the request names.
    pub fn init(&self, request: &InitRequest) -> Result<InitReply> {
        self.require_writable("")?;
        let folder = match (&self.caller.folder, &request.path) {
            (Some(folder), Some(path)) => Some(folder.join(path)),
            (folder, path) => path.clone().or_else(|| folder.clone()),
        };
        let checkout = folder.as_deref().and_then(Checkout::find).ok_or_else(|| Error {
            hint: "run it inside a git repo, or make one there with `git init`".to_owned(),
            ..self.not_a_repo(folder.as_deref())
        })?;
        request.name.iter().try_for_each(|name| text::check_name("a repo's name", name))?;
        let status = checkout.status()?;
        // One transaction, so that two clones which register at once become one repo.
        let repo = self.with_upstream(self.store.write(|| self.register(&checkout, request))?);
        self.note_checkout(&repo, &checkout)?;
        let place = Place { repo: Some(repo.clone()), checkout: Some(checkout.clone()) };
        let repo = self
            .local(&place, repo.clone())
            .inspect_err(|error| self.warn(&error.message))
            .map_or(repo, |local| local.repo);
        if status.head.is_none() {
            self.warn("this repo has no commit yet: records work, and tasks will once it has one");
        }
        let index = self.build_index(&Site::new(repo.clone(), None, checkout.clone(), status))?;
        let path = Some(checkout.main().root.display().to_string());
        Ok(InitReply { repo: RepoView { path, ..self.repo_view(repo)? }, index })
    }

    fn register(&self, checkout: &Checkout, request: &InitRequest) -> Result<Repo> {
        let (repos, remote) = (self.store.repos()?, checkout.remote()?);
        let own_id = checkout.repo_id()?.filter(|id| is_id(id));
        let known = match (&request.join, &own_id) {
            (Some(join), _) => Some(self.repo_to_join(&repos, join, own_id.as_deref())?),
            (None, Some(id)) => repos.iter().find(|repo| repo.id == *id).cloned(),
            (None, None) => {
                // `uninstall --all` takes the id out of the repo, and leaves its memory here.
                let was_here = |repo: &&Repo| {
                    let paths = self.store.checkouts(&self.machine, &repo.id).unwrap_or_default();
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
                trunk: self.trunk_named_in(checkout).map_or_else(|| checkout.guess_trunk(), Ok)?,
                remote: None,
                created_at: self.store.now(),
                removed_at: None,
                upstream: None,
            },
        };
        match (&request.trunk, find_trunk(checkout, &repo)?) {
            (Some(name), _) if checkout.tip_of(name)?.is_none() => {
                return Err(Error::not_found(format!("there is no branch `{name}`"), "see `git branch --all`"));
            }
            (Some(name), _) => change_trunk(self, checkout, &mut repo, name)?,
            (None, Some((name, _))) => {
                self.store.rename_trunk(&repo.id, &repo.trunk, &name)?;
                repo.trunk = name;
            }
            // A guess is good enough for new tasks, and never for one that has started.
            (None, None)
                if self
                    .store
                    .tasks()?
                    .iter()
                    .any(|task| task.repo_id == repo.id && task.base.is_some() && task.trunk.is_none()) => {}
            (None, None) => repo.trunk = checkout.guess_trunk()?,
        }
        (repo.remote, repo.removed_at) = (repo.remote.or(remote), None);
        let free = self.free_repo_name(&repo.id, request.name.as_ref().unwrap_or(&repo.name))?;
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
            .filter(|_| self.is_shared())
        {
            self.warn(format!("repo {0} has the same remote; to share its memory: av init --join {0}", twin.name));
        }
        self.store.save_repo(&repo)?;
        Ok(repo)
    }

    fn repo_to_join(&self, repos: &[Repo], join: &str, own_id: Option<&str>) -> Result<Repo> {
        let repo = repos.iter().find(|repo| repo.id == join).cloned().map_or_else(|| self.repo_named(join), Ok)?;
        if let Some(own) = repos.iter().find(|own| Some(own.id.as_str()) == own_id && own.id != repo.id) {
            self.warn(format!("this checkout was repo {}; what was recorded there stays under that name", own.name));
        }
        Ok(repo)
    }

    /// `name`, or `name-2` and so on if another repo has it.
    pub(crate) fn free_repo_name(&self, id: &str, name: &str) -> Result<String> {
        let repos = self.registered_repos()?;
        let is_free = |name: &String| repos.iter().all(|other| other.id == id || other.name != *name);
        Ok(text::numbered(name).find(is_free).unwrap_or_default())
    }

    /// The checkout whose settings an agent client loads, and the file in which to have git ignore them.
    pub fn wiring_site(&self) -> Result<WiringSite> {
        let place = self.place()?;
        let main = self.home_checkout(&place, &self.require_repo(&place)?)?.main();
        Ok(WiringSite { root: main.root.clone(), exclude_file: main.exclude_file(), checkout: main })
    }

    pub fn list_repos(&self) -> Result<RepoListReply> {
        Ok(RepoListReply {
            repos: self.registered_repos()?.into_iter().map(|repo| self.repo_view(repo)).collect::<Result<_>>()?,
        })
    }

    /// Unregisters a repo and deletes its index. Its memory stays, and `init` brings it back.
    pub fn remove_repo(&self, name: &str) -> Result<RepoReply> {
        self.require_writable("")?;
        let repo = Repo { removed_at: Some(self.store.now()), ..self.repo_named(name)? };
        self.store.write(|| {
            let tasks = self.store.unfinished_tasks()?;
            let slugs: Vec<&str> =
                tasks.iter().filter(|task| task.repo_id == repo.id).map(|task| task.slug.as_str()).collect();
            if !slugs.is_empty() {
                let message = format!("repo {} has unfinished tasks: {}", repo.name, text::listed(&slugs, 8));
                return Err(Error::wrong_state(message, "end each with `av abandon TASK` or `av task close TASK`"));
            }
            self.store.save_repo(&repo)
        })?;
        self.reset_indexes(&repo)?;
        Ok(RepoReply { repo: self.repo_view(repo)? })
    }

    pub(crate) fn repo_view(&self, repo: Repo) -> Result<RepoView> {
        let path = self.store.checkouts(&self.machine, &repo.id)?.into_iter().next();
        Ok(RepoView { id: repo.id, name: repo.name, trunk: repo.trunk, remote: repo.remote, path })
    }
}

/// The folder's own name where that can be typed as one word.
fn folder_name(checkout: &Checkout) -> String {
    let name = checkout.repo_folder().file_name().map(|name| name.to_string_lossy().into_owned()).unwrap_or_default();
    if !name.contains(' ') && text::check_name("", &name).is_ok() {
        return name;
    }
    Some(text::slug(&name)).filter(|slug| !slug.is_empty()).unwrap_or_else(|| "repo".to_owned())
}
