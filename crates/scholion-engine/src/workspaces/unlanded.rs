//! What a merged task holds that trunk does not.

use scholion_model::{Result, Task, TaskState, text};

use crate::context::Context;
use crate::repos::config::LocalRepo;
use crate::repos::location;
use crate::repos::location::Location;
use crate::workspaces::proof::unlanded_paths;

/// Returns the paths at which trunk lacks what a merged task's last checkpoint has.
pub(crate) fn unlanded_work(cx: &Context, location: &Location, task: &Task) -> Result<Vec<String>> {
    let last = cx.store.last_checkpoint(&task.id)?.filter(|_| task.state == TaskState::Merged && !task.here);
    let Some(last) = last else { return Ok(Vec::new()) };
    let repo = location::repo_of(cx, task)?;
    let local = LocalRepo { home: location::home_checkout(cx, location, &repo)?, repo, config: Default::default() };
    unlanded_paths(&local.home, &local.repo, task, &last, &local.trunk()?.1)
}

/// Names what a merged task holds beyond what has landed, if anything.
pub(crate) fn describe_unlanded_work(cx: &Context, location: &Location, task: &Task) -> Option<String> {
    let paths = unlanded_work(cx, location, task).ok().filter(|paths| !paths.is_empty())?;
    let (slug, paths) = (&task.slug, text::listed(&paths, 8));
    Some(format!("task {slug} is merged, but its changes to {paths} are not on trunk; they are kept: av diff {slug}"))
}

pub(crate) fn warn_of_unlanded_work(cx: &Context, location: &Location, task: &Task) {
    if let Some(warning) = describe_unlanded_work(cx, location, task) {
        cx.warn(warning);
    }
}
