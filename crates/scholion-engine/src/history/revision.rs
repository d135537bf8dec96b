//! What `trunk`, `task:<slug>` and git's own revisions name.

use scholion_model::{Checkpoint, Code, Error, Result, Task, text};
use scholion_vcs::Checkout;

use crate::Engine;
use crate::place::Place;

pub(super) struct Revision {
    /// A checkout whose repo has the commit.
    pub(super) checkout: Checkout,
    pub(super) commit: String,
    /// For a task, whose commit is that of its files as they are now.
    pub(super) task: Option<(Task, Checkpoint)>,
}

impl Engine {
    /// A bare name is git's if git knows it, and a task's otherwise.
    pub(super) fn revision(&self, place: &Place, name: &str) -> Result<Revision> {
        if name.starts_with("task:") {
            return self.task_revision(place, self.task_named(place, name)?);
        }
        let repo = self.caller_repo();
        if let Ok(repo) = &repo {
            let checkout =
                place.checkout.clone().filter(|_| place.repo.as_ref().is_some_and(|here| here.id == repo.id));
            let checkout = checkout.map_or_else(|| self.home_checkout(place, repo), Ok)?;
            let commit =
                if name == "trunk" { Some(self.callers_local(place)?.trunk()?.1) } else { checkout.commit_of(name)? };
            if let Some(commit) = commit {
                return Ok(Revision { checkout, commit, task: None });
            }
        }
        match self.task_named(place, name) {
            Err(error) if error.code == Code::NotFound => {
                repo?;
                Err(Error::not_found(
                    format!("`{}` is no revision", text::one_line(name)),
                    "use trunk, task:SLUG, a branch or a commit",
                ))
            }
            task => self.task_revision(place, task?),
        }
    }

    pub(super) fn task_revision(&self, place: &Place, task: Task) -> Result<Revision> {
        let (site, checkpoint) = self.saved_site(place, &task)?;
        // Once `gc` has dropped a merged task's checkpoints, its commit on trunk stands for it.
        if let Some(landed) = task
            .landed
            .clone()
            .filter(|_| site.checkout.commit_of(&checkpoint.commit).is_ok_and(|found| found.is_none()))
        {
            return Ok(Revision { checkout: site.checkout, commit: landed, task: None });
        }
        Ok(Revision { checkout: site.checkout, commit: checkpoint.commit.clone(), task: Some((task, checkpoint)) })
    }
}
