//! Which repo and which task the caller means.

use std::path::Path;

use scholion_model::{Code, Error, Repo, Result, Task, is_hex, short, text};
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

    fn repo_choices(&self) -> Option<String> {
        let names: Vec<String> = self.registered_repos().ok()?.into_iter().map(|repo| repo.name).collect();
        (!names.is_empty()).then(|| format!("pass --repo with one of: {}", text::listed(&names, 10)))
    }

    pub(crate) fn repo_of(&self, task: &Task) -> Result<Repo> {
        let missing =
            || Error::new(Code::StoreFailed, format!("task {} has no repo", task.slug), "the store may be damaged");
        self.repo_with_id(&task.repo_id)?.ok_or_else(missing)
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

    /// The task that the caller is working on, if any.
    pub(crate) fn current_task(&self, place: &Place) -> Result<Option<Task>> {
        if self.caller.no_task {
            return Ok(None);
        }
        if let Some(name) = &self.caller.task {
            return self.task_named(place, name).map(Some);
        }
        if let Some(task) = place.checkout.as_ref().map(|checkout| self.task_at(checkout)).transpose()?.flatten() {
            return Ok(Some(task));
        }
        if place.repo.is_none() && self.folder_checkout().is_some() {
            // In a repo that is not registered, a task from elsewhere is never what was meant.
            return Ok(None);
        }
        let in_repo = |task: &Task| place.repo.as_ref().is_none_or(|repo| repo.id == task.repo_id);
        if let Some(session) = &self.caller.writer.session
            && let Some(task) = self.store.tasks_of_session(self.agent(), session)?.into_iter().find(in_repo)
        {
            return Ok(Some(task));
        }
        let mut owned = self.store.unfinished_tasks()?;
        owned.retain(|task| task.state.is_held() && self.caller.writer.owns(task) && in_repo(task));
        if owned.len() > 1 {
            let slugs: Vec<&str> = owned.iter().map(|task| task.slug.as_str()).collect();
            self.warn(format!(
                "you have several open tasks ({}), so none was used; name one with --task",
                text::listed(&slugs, 5)
            ));
        }
        Ok(owned.pop().filter(|_| owned.is_empty()))
    }

    pub(crate) fn task_at(&self, checkout: &Checkout) -> Result<Option<Task>> {
        match checkout.task_id() {
            Some(id) => self.store.task(&id),
            None => {
                Ok(self.store.tasks_at(&self.machine, path_text(&checkout.root)?)?.into_iter().find(|task| task.here))
            }
        }
    }

    /// The task given as an argument, or else the current one.
    pub(crate) fn require_task(&self, place: &Place, name: Option<&str>) -> Result<Task> {
        if let Some(name) = name {
            return self.task_named(place, name);
        }
        match self.current_task(place)? {
            Some(task) => Ok(task),
            None => {
                self.require_repo(place)?;
                let hint = "name one with --task (see `av task list`), or start one with `av task start`";
                Err(Error::new(Code::NoTask, "no task is current here", hint))
            }
        }
    }

    /// By `slug`, `repo/slug`, id or unique id prefix. A slug of the caller's own repo wins over other repos'.
    pub(crate) fn tasks_named(&self, place: &Place, name: &str) -> Result<Vec<Task>> {
        let name = name.trim().trim_start_matches("task:");
        Ok(match name.split_once('/') {
            Some((repo, slug)) => {
                let repo = self.repo_named(repo)?;
                self.store.tasks_with_slug(slug)?.into_iter().filter(|task| task.repo_id == repo.id).collect()
            }
            None => {
                let mut found = self.store.tasks_with_slug(name)?;
                if found.is_empty() && is_hex(name) {
                    found = self.store.tasks_with_prefix(name)?;
                }
                let is_here = |task: &Task| place.repo.as_ref().is_some_and(|repo| repo.id == task.repo_id);
                if self.caller.repo.is_some() || found.iter().any(|task| task.slug == name && is_here(task)) {
                    found.retain(is_here);
                }
                found
            }
        })
    }

    pub(crate) fn task_named(&self, place: &Place, name: &str) -> Result<Task> {
        let mut found = self.tasks_named(place, name)?;
        if found.len() > 1 {
            let full_name =
                |task: &Task| Ok(format!("{}/{} ({})", self.repo_of(task)?.name, task.slug, short(&task.id)));
            let names = text::listed(&found.iter().map(full_name).collect::<Result<Vec<_>>>()?, 8);
            return Err(Error::new(
                Code::Ambiguous,
                format!("`{name}` could be {names}"),
                "use one of those full names",
            ));
        }
        found.pop().ok_or_else(|| {
            Error::not_found(format!("no task is named `{}`", text::one_line(name)), "see `av task list --all`")
        })
    }
}
