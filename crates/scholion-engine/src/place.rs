//! Which repo the caller means.

use std::path::Path;

use scholion_model::{Code, Error, Repo, Result, Task, text};
use scholion_vcs::Checkout;

use crate::{Caller, Engine, Route, path_text};

/// Where the caller stands.
#[derive(Clone, Default)]
pub(crate) struct Place {
    /// The one named with `--repo`, or else the folder's.
    pub(crate) repo: Option<Repo>,
    /// The folder's checkout, if it is of that repo.
    pub(crate) checkout: Option<Checkout>,
}

impl Place {
    /// Outside any repo, every one is meant.
    pub(crate) fn covers(&self, repo_id: &str) -> bool {
        self.repo.as_ref().is_none_or(|repo| repo.id == repo_id)
    }
}

impl Caller {
    /// The id of the repo that the folder is in, by which another process knows it. A checkout that is not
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

impl Engine {
    pub(crate) fn place(&self) -> Result<Place> {
        let here = self.place_at(self.folder_checkout())?;
        let Some(name) = &self.caller.repo else {
            if matches!(self.caller.route, Route::Tool | Route::Network) && self.folder_checkout().is_none() {
                let mut repos = self.registered_repos()?;
                return Ok(Place { repo: repos.pop().filter(|_| repos.is_empty()), checkout: None });
            }
            return Ok(here);
        };
        let repo = self.repo_named(name)?;
        let checkout = here.checkout.filter(|_| here.repo.is_some_and(|here| here.id == repo.id));
        Ok(Place { repo: Some(repo), checkout })
    }

    pub(crate) fn folder_checkout(&self) -> Option<Checkout> {
        self.caller.folder.as_deref().and_then(Checkout::find)
    }

    /// Whether the caller's folder is in a checkout, a workspace or a linked worktree of a registered repo.
    pub(crate) fn is_in_known_checkout(&self) -> Result<bool> {
        let known = self.store.folders(&self.machine)?;
        let is_known = |checkout: Checkout| {
            let main = checkout.main();
            known.iter().any(|(path, _)| {
                checkout.root == Path::new(path) || (main.root == Path::new(path) && checkout.is_linked_both_ways())
            })
        };
        Ok(std::iter::successors(self.folder_checkout(), Checkout::superproject).last().is_some_and(is_known))
    }

    pub(crate) fn place_at(&self, checkout: Option<Checkout>) -> Result<Place> {
        for checkout in std::iter::successors(checkout, Checkout::superproject) {
            let repo = checkout.repo_id()?.map(|id| self.repo_with_id(&id)).transpose()?.flatten();
            if let Some(repo) = repo.filter(|repo| repo.removed_at.is_none()) {
                self.note_checkout(&repo, &checkout)?;
                return Ok(Place { repo: Some(repo), checkout: Some(checkout) });
            }
        }
        Ok(Place::default())
    }

    /// Learns of a checkout at a new path: a copy, a repo that was moved, or one whose memory was imported.
    pub(crate) fn note_checkout(&self, repo: &Repo, checkout: &Checkout) -> Result<()> {
        let main = checkout.main();
        let (path, known) = (path_text(&main.root)?, self.store.checkouts(&self.machine, &repo.id)?);
        if self.is_read_only || main.task_id().is_some() || known.iter().any(|known| known == path) {
            return Ok(());
        }
        let gone: Vec<&String> = known.iter().filter(|known| Checkout::at(Path::new(known)).is_none()).collect();
        self.store.write(|| {
            gone.iter().try_for_each(|gone| self.store.remove_checkout(&self.machine, gone))?;
            self.store.add_checkout(&self.machine, &repo.id, path)
        })?;
        if gone.is_empty() {
            return Ok(());
        }
        for task in self.store.tasks()?.iter().filter(|task| task.repo_id == repo.id) {
            let Some(mut workspace) = self.store.workspace(&self.machine, &task.id)? else { continue };
            if gone.contains(&&workspace.path) {
                workspace.path = path.to_owned();
                self.store.write(|| self.store.save_workspace(&self.machine, &task.id, &workspace))?;
            } else if !task.here && Checkout::at(Path::new(&workspace.path)).is_none() {
                main.repair_worktree(Path::new(&workspace.path))?;
            }
        }
        Ok(())
    }

    pub(crate) fn registered_repos(&self) -> Result<Vec<Repo>> {
        let repos = self.store.repos()?.into_iter().filter(|repo| repo.removed_at.is_none());
        Ok(repos.map(|repo| self.with_upstream(repo)).collect())
    }

    pub(crate) fn repo_named(&self, name: &str) -> Result<Repo> {
        let repos = self.registered_repos()?;
        repos.iter().find(|repo| repo.name == name || repo.id == name).cloned().ok_or_else(|| {
            let hint = self.repo_choices().unwrap_or_else(|| "register one by running `av init` in it".to_owned());
            Error::not_found(format!("no repo is named `{}`", text::one_line(name)), hint)
        })
    }

    /// The repo named with `--repo`, or else every one, removed ones too.
    pub(crate) fn named_or_all_repos(&self) -> Result<Vec<Repo>> {
        self.caller.repo.as_ref().map_or_else(|| self.store.repos(), |name| Ok(vec![self.repo_named(name)?]))
    }

    fn repo_choices(&self) -> Option<String> {
        let names: Vec<String> = self.registered_repos().ok()?.into_iter().map(|repo| repo.name).collect();
        (!names.is_empty()).then(|| format!("pass --repo with one of: {}", text::listed(&names, 10)))
    }

    /// The task's repo, with the task's own trunk.
    pub(crate) fn repo_of(&self, task: &Task) -> Result<Repo> {
        let missing =
            || Error::new(Code::StoreFailed, format!("task {} has no repo", task.slug), "the store may be damaged");
        let repo = self.repo_with_id(&task.repo_id)?.ok_or_else(missing)?;
        Ok(Repo { trunk: task.trunk.clone().unwrap_or(repo.trunk), ..repo })
    }

    /// The place's repo, or the reason why there is none.
    pub(crate) fn require_repo(&self, place: &Place) -> Result<Repo> {
        if let Some(repo) = &place.repo {
            return Ok(repo.clone());
        }
        let folder = self.caller.folder.as_deref();
        Err(match self.folder_checkout() {
            Some(checkout) => Error::new(
                Code::NotRegistered,
                format!("{} is not registered", checkout.root.display()),
                "run `av init` there",
            ),
            None if matches!(self.caller.route, Route::Tool | Route::Network) => match self.repo_choices() {
                Some(choices) => Error::new(Code::Ambiguous, "it is not clear which repo is meant", choices),
                None => Error::new(Code::NotRegistered, "no repo is registered", "run `av init` in one"),
            },
            None if folder.is_some_and(|folder| folder.ancestors().any(|top| top.join(".git").is_file())) => {
                let hint = "if the repo was moved, run `av status` in its new place to reconnect its workspaces";
                Error::new(Code::NotARepo, "this worktree has lost its git repo", hint)
            }
            None => self.not_a_repo(folder),
        })
    }

    pub(crate) fn not_a_repo(&self, folder: Option<&Path>) -> Error {
        let message = match folder {
            Some(folder) => format!("{} is not in a git repo", folder.display()),
            None => "the current folder no longer exists".to_owned(),
        };
        let choices = self.repo_choices().unwrap_or_else(|| "make one with `git init`".to_owned());
        Error::new(Code::NotARepo, message, format!("run it inside a repo, or {choices}"))
    }

    /// A checkout of the user's own: the one the caller is in or came from, else one that this machine knows.
    pub(crate) fn home_checkout(&self, place: &Place, repo: &Repo) -> Result<Checkout> {
        if let Some(checkout) =
            place.checkout.as_ref().filter(|_| place.repo.as_ref().is_some_and(|here| here.id == repo.id))
        {
            let home = if checkout.task_id().is_some() { checkout.main() } else { checkout.clone() };
            if home.task_id().is_none() {
                return Ok(home);
            }
        }
        let known = self.store.checkouts(&self.machine, &repo.id)?;
        known.iter().find_map(|path| Checkout::at(Path::new(path))).ok_or_else(|| {
            let message = match known.first() {
                Some(path) => format!("repo {} is no longer at {path}", repo.name),
                None => format!("repo {} has no checkout on this machine", repo.name),
            };
            Error::not_found(message, "run `av init` in it, wherever it was moved or cloned to")
        })
    }
}
