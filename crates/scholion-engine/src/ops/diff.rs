//! Changes as a patch.

use std::path::Path;

use schemars::JsonSchema;
use scholion_model::{Error, Result};
use scholion_vcs::Checkout;
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::revision;
use crate::ops::revision::{Revision, tidy_path};
use crate::repos::changes::{ChangeView, compare};
use crate::repos::files::Files;
use crate::repos::location;
use crate::repos::trunk::no_commit;
use crate::workspaces::snapshot::snapshot;
use crate::workspaces::{current_task, read};

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DiffRequest {
    /// None for the current task or branch, one for what it changed, or two to compare.
    pub revisions: Vec<String>,
    /// Return only the changed symbols, without the patch.
    pub stat: bool,
    /// Each path is from the top of the repo.
    pub paths: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DiffReply {
    pub from: String,
    pub to: String,
    pub files: Vec<ChangeView>,
    pub diff: String,
}

pub(crate) fn diff(cx: &Context, request: &DiffRequest) -> Result<DiffReply> {
    let (checkout, from, to) = span(cx, &request.revisions)?;
    let paths: Vec<String> =
        request.paths.iter().map(|path| tidy_path(path)).filter(|path| !matches!(path.as_str(), "" | ".")).collect();
    let mut changes = checkout.changes(&from, &to)?;
    changes.retain(|change| paths.is_empty() || paths.iter().any(|path| Path::new(change.path()).starts_with(path)));
    let disk = Files::on_disk(&checkout, None);
    let files = compare(changes, &disk.at(&from), &disk.at(&to))?.iter().map(ChangeView::of).collect();
    let diff = if request.stat { String::new() } else { checkout.patch(&from, &to, &paths)? };
    Ok(DiffReply { from, to, files, diff })
}

/// Returns two commits or trees, and a checkout whose repo has both.
fn span(cx: &Context, names: &[String]) -> Result<(Checkout, String, String)> {
    let location = location::locate(cx)?;
    let revision = match *names.iter().flat_map(|name| name.split("..")).collect::<Vec<_>>() {
        [] => match current_task::current_task(cx, &location)? {
            Some(task) => revision::task_revision(cx, &location, task)?,
            None => {
                cx.require_writable("diff")?;
                let working_copy = read::working_copy(cx, &location, None)?;
                let from = working_copy.base()?.ok_or_else(|| no_commit(&working_copy.repo))?.to_owned();
                let to = snapshot(cx, &working_copy)?.tree;
                return Ok((working_copy.checkout, from, to));
            }
        },
        [name] => revision::revision(cx, &location, name)?,
        [from, to] => {
            let (from, to) = (revision::revision(cx, &location, from)?, revision::revision(cx, &location, to)?);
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
