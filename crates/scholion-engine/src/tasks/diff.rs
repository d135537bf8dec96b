//! A task's changes as a patch.

use scholion_model::{Error, Result, Task};
use scholion_vcs::Checkout;
use serde::{Deserialize, Serialize};

use crate::changes::compare;
use crate::files::Files;
use crate::place::Place;
use crate::site::{Site, no_commit};
use crate::{ChangeView, Engine};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct DiffRequest {
    /// The current task by default; outside one, the branch with its uncommitted edits.
    pub task: Option<String>,
    /// Only the changed symbols, without the patch.
    pub stat: bool,
    /// From the top of the repo.
    pub paths: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct DiffReply {
    pub from: String,
    pub to: String,
    pub files: Vec<ChangeView>,
    pub diff: String,
}

/// Two commits or trees, and a checkout whose repo has both.
pub(crate) struct Span {
    pub(crate) checkout: Checkout,
    pub(crate) from: String,
    pub(crate) to: String,
}

impl Engine {
    pub fn diff(&self, request: &DiffRequest) -> Result<DiffReply> {
        let place = self.place()?;
        let task = request
            .task
            .as_deref()
            .map_or_else(|| self.current_task(&place), |name| self.task_named(&place, name).map(Some))?;
        let Span { checkout, from, to } = match task {
            Some(task) => self.task_span(&place, &task)?,
            None => self.site_span(&self.site(&place, None)?)?,
        };
        let paths: Vec<String> =
            request.paths.iter().map(|path| path.trim_start_matches("./").trim_end_matches('/').to_owned()).collect();
        let mut changes = checkout.changes(&from, &to)?;
        changes.retain(|change| {
            paths.is_empty()
                || paths.iter().any(|path| path == "." || std::path::Path::new(change.path()).starts_with(path))
        });
        let disk = Files::on_disk(&checkout, None);
        let files = compare(changes, &disk.at(&from), &disk.at(&to))?.iter().map(ChangeView::of).collect();
        let diff = if request.stat { String::new() } else { checkout.patch(&from, &to, &paths)? };
        Ok(DiffReply { from, to, files, diff })
    }

    /// From the task's base to its files as they are now, or to its last checkpoint if it has no workspace here.
    pub(crate) fn task_span(&self, place: &Place, task: &Task) -> Result<Span> {
        let repo = self.repo_of(task)?;
        if task.has_files() && self.find_workspace(place, &repo, task)?.is_some() {
            let site = self.site(place, Some(task.clone()))?;
            self.autosave(&site, "diff")?;
            return self.site_span(&site);
        }
        let none = || Error::wrong_state(format!("task {} has not been started", task.slug), "see `av task list`");
        let last = self.store.last_checkpoint(&task.id)?.ok_or_else(none)?;
        Ok(Span { checkout: self.home_checkout(place, &repo)?, from: last.base, to: last.tree })
    }

    fn site_span(&self, site: &Site) -> Result<Span> {
        let from = site.base()?.ok_or_else(|| no_commit(&site.repo))?.to_owned();
        Ok(Span {
            checkout: site.checkout.clone(),
            from,
            to: site.checkout.snapshot(&site.status, &self.scratch())?.tree,
        })
    }
}
