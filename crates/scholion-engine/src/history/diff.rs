//! Changes as a patch.

use std::path::Path;

use schemars::JsonSchema;
use scholion_model::{Error, Result};
use scholion_vcs::Checkout;
use serde::{Deserialize, Serialize};

use super::revision::Revision;
use super::tidy_path;
use crate::changes::compare;
use crate::files::Files;
use crate::tasks::snapshot;
use crate::trunk::no_commit;
use crate::{ChangeView, Engine};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DiffRequest {
    /// None for the current task or branch, one for what it changed, or two to compare.
    pub revisions: Vec<String>,
    /// Only the changed symbols, without the patch.
    pub stat: bool,
    /// From the top of the repo.
    pub paths: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DiffReply {
    pub from: String,
    pub to: String,
    pub files: Vec<ChangeView>,
    pub diff: String,
}

impl Engine {
    pub fn diff(&self, request: &DiffRequest) -> Result<DiffReply> {
        let (checkout, from, to) = self.span(&request.revisions)?;
        let paths: Vec<String> = request
            .paths
            .iter()
            .map(|path| tidy_path(path))
            .filter(|path| !matches!(path.as_str(), "" | "."))
            .collect();
        let mut changes = checkout.changes(&from, &to)?;
        changes
            .retain(|change| paths.is_empty() || paths.iter().any(|path| Path::new(change.path()).starts_with(path)));
        let disk = Files::on_disk(&checkout, None);
        let files = compare(changes, &disk.at(&from), &disk.at(&to))?.iter().map(ChangeView::of).collect();
        let diff = if request.stat { String::new() } else { checkout.patch(&from, &to, &paths)? };
        Ok(DiffReply { from, to, files, diff })
    }

    /// Two commits or trees, and a checkout whose repo has both.
    fn span(&self, names: &[String]) -> Result<(Checkout, String, String)> {
        let place = self.place()?;
        let revision = match *names.iter().flat_map(|name| name.split("..")).collect::<Vec<_>>() {
            [] => match self.current_task(&place)? {
                Some(task) => self.task_revision(&place, task)?,
                None => {
                    self.require_writable("diff")?;
                    let site = self.site(&place, None)?;
                    let from = site.base()?.ok_or_else(|| no_commit(&site.repo))?.to_owned();
                    let to = snapshot(self, &site)?.tree;
                    return Ok((site.checkout, from, to));
                }
            },
            [name] => self.revision(&place, name)?,
            [from, to] => {
                let (from, to) = (self.revision(&place, from)?, self.revision(&place, to)?);
                return Ok((to.checkout, from.commit, to.commit));
            }
            _ => return Err(Error::bad_input("a diff takes at most two revisions", "put paths after `--`")),
        };
        let Revision { checkout, commit, task } = revision;
        let from = match task {
            Some((_, checkpoint)) => checkpoint.base,
            None => checkout.commit_of(&format!("{commit}^"))?.map_or_else(|| checkout.empty_tree(), Ok)?,
        };
        Ok((checkout, from, commit))
    }
}
