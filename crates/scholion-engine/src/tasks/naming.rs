//! Which task the caller means.

use scholion_model::{Code, Error, Result, Task, is_hex, short, text};
use scholion_vcs::Checkout;

use crate::place::Place;
use crate::{Engine, alike, path_text};

impl Engine {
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
        let in_repo = |task: &Task| place.covers(&task.repo_id);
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
        if let Some(task) = found.pop() {
            return Ok(task);
        }
        let mut tasks = self.store.unfinished_tasks()?;
        tasks.retain(|task| place.covers(&task.repo_id));
        let hint = alike(name, tasks.iter().map(|task| task.slug.as_str()))
            .map_or("see `av task list --all`".to_owned(), |slug| format!("did you mean {slug}?"));
        Err(Error::not_found(format!("no task is named `{}`", text::one_line(name)), hint))
    }
}
