//! The commits that a task puts on trunk.

use scholion_model::{Checkpoint, Code, Error, Result, Task, short, text};
use scholion_vcs::{Checkout, NewCommit};

use crate::context::Context;
use crate::repos::config::LocalRepo;
use crate::repos::message;
use crate::workspaces::checks::check_no_copies;
use crate::workspaces::committing::Committer;
use crate::workspaces::own_commits::{self, History, Squashed};

/// The commits that take trunk to the merged tree, not yet made.
pub(crate) struct Plan {
    tip: String,
    /// Each line of work that the task only pulled lands as it is. This is its tip, and its merge if it needs one.
    pulled: Vec<(String, Option<NewCommit>)>,
    /// These are the task's own commits before its last.
    earlier: Vec<NewCommit>,
    pub(crate) last: NewCommit,
}

/// What a task is about to land, and on what.
pub(crate) struct Merge<'a> {
    pub(crate) task: &'a Task,
    /// This is the task's workspace if it has one here.
    pub(crate) checkout: &'a Checkout,
    pub(crate) checkpoint: &'a Checkpoint,
    pub(crate) tip: &'a str,
    pub(crate) tree: &'a str,
    /// With a message of the caller's, there is one commit whatever the config says.
    pub(crate) message: Option<&'a str>,
}

pub(crate) fn plan(cx: &Context, local: &LocalRepo, merge: &Merge<'_>) -> Result<Plan> {
    let &Merge { task, checkout, checkpoint, tip, tree, message: given } = merge;
    let History { mut own, pulled, reviewers } = own_commits::history(cx, local, task, checkout, checkpoint)?;
    let (mut top, mut joins) = (tip.to_owned(), Vec::new());
    for commit in pulled {
        let Some(join) = join(checkout, task, &top, &commit)? else { continue };
        let count = text::counted(checkout.count_commits(&commit, &top)?, "commit");
        cx.warn(format!(
            "{count} that the task only pulled, up to {}, will land unchanged before its own",
            short(&commit)
        ));
        let is_ahead = checkout.is_ancestor(&top, &commit)?;
        top = if is_ahead {
            commit.clone()
        } else {
            checkout.commit_as(&join.tree, &[&top, &commit], "Pulled", cx.agent())?
        };
        joins.push((commit, (!is_ahead).then_some(join)));
    }
    if !joins.is_empty() {
        let unlanded = checkout.commits(&checkpoint.head, std::slice::from_ref(&top))?;
        own.retain(|commit| unlanded.iter().any(|it| it.id == commit.id));
    }

    let keeps_commits = local.config.squash == Some(false) && given.is_none();
    let (mut earlier, rest) =
        if keeps_commits { own_commits::replayed(cx, checkout, &top, &own)? } else { (Vec::new(), &own[..]) };
    let mut before = checkout.tree_of(&top)?;
    for commit in &mut earlier {
        check_no_copies(
            local,
            checkout.tree_changes(&before, &commit.tree)?.iter().filter(|it| it.is_added()).map(|it| &*it.path),
        )?;
        (commit.message, before) = (message::of_commit(task, &commit.message), commit.tree.clone());
    }
    if keeps_commits && rest.len() > 1 {
        cx.warn(format!(
            "commit {} does not apply to trunk by itself, so it and those after it land as one",
            short(&rest[0].id)
        ));
    }
    let is_whole = checkout.tree_of(&checkpoint.head)? == checkpoint.tree;
    let squash = || {
        own_commits::squashed(cx, checkout, task, tree, Squashed { own: rest, reviewers: &reviewers, is_whole, given })
    };
    let last = earlier.pop_if(|last| last.tree == tree).unwrap_or_else(squash);
    Ok(Plan { tip: tip.to_owned(), pulled: joins, earlier, last })
}

/// Returns the merge of pulled commits into `top`, or `None` if that has their change already.
fn join(checkout: &Checkout, task: &Task, top: &str, commit: &str) -> Result<Option<NewCommit>> {
    let merged = checkout.merge_base(top, commit)?.map(|base| checkout.merge(&base, top, commit)).transpose()?;
    let Some(tree) = merged.and_then(|merged| merged.clean()) else {
        let message = format!(
            "task {} has pulled other people's commits, up to {}, which conflict with trunk",
            task.slug,
            short(commit)
        );
        return Err(Error::new(Code::Conflict, message, "merge those into trunk with git first, then run `av sync`"));
    };
    let message = format!("Merge commit '{}'\n\nThe task {} builds on it.\n", short(commit), task.slug);
    Ok((tree != checkout.tree_of(top)?).then_some(NewCommit { tree, author: None, message }))
}

impl Plan {
    /// Returns the commit that the task's own start from, and the last of them, which has `tree`.
    pub(crate) fn carry_out(&self, committer: &Committer<'_>, tree: String) -> Result<[String; 2]> {
        let mut before = self.tip.clone();
        for (commit, merge) in &self.pulled {
            before = merge
                .as_ref()
                .map_or_else(|| Ok(commit.clone()), |merge| committer.commit(merge, &[&before, commit]))?;
        }
        let mut top = before.clone();
        for new in self.earlier.iter().chain([&NewCommit { tree, ..self.last.clone() }]) {
            top = committer.commit(new, &[&top])?;
        }
        Ok([before, top])
    }
}
