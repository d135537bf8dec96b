//! What git can prove about a task's work and trunk: that it is there, which commits are it alone, and what is not.

use std::collections::BTreeSet;

use scholion_model::{Checkpoint, Landing, Repo, Result, Task};
use scholion_vcs::Checkout;

use crate::workspaces::branches;

/// How far back trunk is read.
pub(crate) const MOST_COMMITS: usize = 2000;
/// Of the commits that touch a task's files, so many are tested for holding its change.
const MOST_TESTED: usize = 12;
/// A longer run of commits is never taken for one task's.
const LONGEST_RUN: usize = 50;

/// Finds where the checkpoint's whole change came to be on trunk. `rounds` is how often the task was put on a branch.
pub(crate) fn find_landing(
    checkout: &Checkout,
    checkpoint: &Checkpoint,
    tip: &str,
    rounds: usize,
) -> Result<Option<Landing>> {
    let Some(commit) = commit_holding(checkout, &checkpoint.base, &checkpoint.commit, tip)? else { return Ok(None) };
    let most = checkout.count_commits(&checkpoint.head, &checkpoint.base)?.max(rounds).clamp(1, LONGEST_RUN);
    let before = start_of_change(checkout, checkpoint, &commit, most)?;
    Ok(Some(Landing { tree: checkpoint.tree.clone(), commit, before }))
}

/// Returns the landing of a workspace whose own commits were merged as they are, with nothing left over.
pub(crate) fn merged_as_they_are(
    workspace: &Checkout,
    task: &Task,
    last: &Checkpoint,
    tip: &str,
) -> Result<Option<Landing>> {
    if task.base.as_ref() == Some(&last.head)
        || workspace.tree_of(&last.head)? != last.tree
        || !workspace.is_ancestor(&last.head, tip)?
    {
        return Ok(None);
    }
    let authored = workspace.authored_commits()?;
    if !authored.contains(&last.head) {
        return Ok(None);
    }
    let since_start = workspace.log(&last.head, task.base.as_deref(), MOST_COMMITS, &[])?;
    let own: Vec<_> = since_start.iter().filter(|commit| authored.contains(&commit.id)).collect();
    // They are the task's change alone only if nobody else's commit is among them.
    let is_unbroken = own.windows(2).all(|pair| pair[0].parents == [pair[1].id.clone()]);
    let first = own.last().filter(|first| is_unbroken && first.parents.len() == 1);
    let before = first.map(|first| first.parents[0].clone());
    Ok(Some(Landing { tree: last.tree.clone(), commit: last.head.clone(), before }))
}

/// Returns the paths at which trunk lacks what the last checkpoint of a merged task has.
pub(crate) fn unlanded_paths(
    checkout: &Checkout,
    repo: &Repo,
    task: &Task,
    last: &Checkpoint,
    tip: &str,
) -> Result<Vec<String>> {
    let mut on_trunk = Vec::new();
    for commit in task.landing.iter().map(|landing| &landing.commit).chain(&task.landed) {
        if checkout.is_ancestor(commit, tip)? {
            on_trunk.push(commit.as_str());
        }
    }
    let is_proved = |landing: &Landing| landing.tree == last.tree && on_trunk.contains(&&*landing.commit);
    if task.landing.as_ref().is_some_and(is_proved)
        || checkout.commit_of(&last.commit)?.is_none()
        || commit_holding(checkout, &last.base, &last.commit, tip)?.is_some()
        || landed_through_branch(checkout, repo, task, last, tip)?
    {
        return Ok(Vec::new());
    }
    let mut fewest: Option<BTreeSet<String>> = None;
    for commit in on_trunk.into_iter().chain([tip]) {
        let merged = checkout.merge(&last.base, &last.commit, commit)?;
        let differing = checkout.tree_changes(commit, &merged.tree)?.into_iter();
        let paths: BTreeSet<String> =
            differing.map(|change| change.path.display().to_string()).chain(merged.conflicts).collect();
        if fewest.as_ref().is_none_or(|fewest| paths.len() < fewest.len()) {
            fewest = Some(paths);
        }
    }
    Ok(fewest.into_iter().flatten().collect())
}

/// Reviewers may have reworked the task's branch, which then landed in their form.
fn landed_through_branch(checkout: &Checkout, repo: &Repo, task: &Task, last: &Checkpoint, tip: &str) -> Result<bool> {
    for branch in branches::pull_request_tips(repo, task, checkout)? {
        if commit_holding(checkout, &last.base, &last.commit, &branch)?.is_some()
            && commit_holding(checkout, &last.base, &branch, tip)?.is_some()
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns the oldest commit up to `tip` to which the change from `base` to `changed` would add nothing.
///
/// One after which the change was reverted does not count.
fn commit_holding(checkout: &Checkout, base: &str, changed: &str, tip: &str) -> Result<Option<String>> {
    let changes = checkout.changes(base, changed)?;
    let paths: Vec<String> = changes.iter().take(500).map(|change| change.path().to_owned()).collect();
    if paths.is_empty() {
        return Ok(None);
    }
    let touching = checkout.log(tip, Some(base), MOST_COMMITS, &paths)?;
    // Later commits may have changed the same lines again, so both ends are tested.
    let half = MOST_TESTED / 2;
    let mut holder: Option<&str> = None;
    for (_, commit) in touching.iter().enumerate().rev().filter(|(at, _)| *at < half || at + half >= touching.len()) {
        let tree = Some(checkout.tree_of(&commit.id)?);
        let adds_nothing = |from, to| checkout.merge(from, to, &commit.id).map(|merged| merged.clean() == tree);
        match holder {
            None if adds_nothing(base, changed)? => holder = Some(&commit.id),
            Some(earlier) if adds_nothing(changed, base)? && checkout.is_ancestor(earlier, &commit.id)? => {
                holder = None
            }
            _ => {}
        }
    }
    Ok(holder.map(str::to_owned))
}

/// Returns the commit from which at most `most` commits lead to `last`, and make the checkpoint's change and no other.
fn start_of_change(checkout: &Checkout, checkpoint: &Checkpoint, last: &str, most: usize) -> Result<Option<String>> {
    let Checkpoint { base, commit, .. } = checkpoint;
    let tree = checkout.tree_of(last)?;
    if tree == checkpoint.tree && checkout.is_ancestor(base, last)? && checkout.count_commits(last, base)? <= most {
        return Ok(Some(base.clone()));
    }
    for count in 1..=most {
        let Some(before) = checkout.commit_of(&format!("{last}~{count}"))? else { break };
        if checkout.merge(base, &before, commit)?.clean().as_ref() != Some(&tree) {
            continue;
        }
        // A part of the change may have come in an earlier commit, and then taking it out would change `before`.
        if checkout.merge(commit, &before, base)?.tree == checkout.tree_of(&before)? {
            return Ok(Some(before));
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use scholion_model::Time;

    use super::*;
    use crate::testing::Scratch;

    /// A commit is given as the files that it writes.
    type Commit<'a> = &'a [(&'a str, &'a str)];

    #[test]
    fn a_change_has_landed_once_trunk_holds_all_of_it_and_can_be_undone_if_it_came_alone() {
        let (a, b, theirs) = (("a", "new"), ("b", "new"), ("theirs", "new"));
        // Each row has trunk's commits, the one at which the change has landed, and whether it came alone.
        let rows: [(&[Commit<'_>], _); 7] = [
            (&[&[theirs]], None),
            (&[&[a]], None),
            (&[&[theirs], &[a, b]], Some((1, true))),
            (&[&[a, b, theirs]], Some((0, false))),
            (&[&[a], &[theirs], &[b]], Some((2, false))),
            (&[&[a, b], &[("a", "newer")]], Some((0, true))),
            (&[&[a, b], &[("a", "old"), ("b", "old")]], None),
        ];
        let repo = Scratch::with(&[("a", "old"), ("b", "old")]);
        let base = repo.git("rev-parse HEAD");
        let checkpoint = Checkpoint {
            commit: repo.commit(&[a, b]),
            tree: repo.git("rev-parse HEAD^{tree}"),
            head: base.clone(),
            base: base.clone(),
            task_id: String::new(),
            number: 1,
            author: String::new(),
            reason: String::new(),
            created_at: Time(0),
        };
        for (trunk, expected) in rows {
            repo.git(&format!("reset -q --hard {base}"));
            let commits: Vec<String> = trunk.iter().map(|files| repo.commit(files)).collect();
            let landing = find_landing(&repo.checkout(), &checkpoint, &commits[commits.len() - 1], 0).unwrap();
            let found = landing.map(|landing| (landing.commit, landing.before.is_some()));
            assert_eq!(
                found,
                expected.map(|(at, is_alone): (usize, bool)| (commits[at].clone(), is_alone)),
                "{trunk:?}"
            );
        }
    }
}
