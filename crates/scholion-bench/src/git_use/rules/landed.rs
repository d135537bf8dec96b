//! Rule 2: trunk holds exactly what was approved, and other people's commits.

use std::collections::BTreeMap;

use super::{Turn, trees};
use crate::git_use::agent;
use crate::git_use::fault::{broken, forbid};
use crate::git_use::step::{Action, Av, Colleague, DEPLOY, LOCAL, SUBMODULE, User};
use crate::git_use::token::Tokens;
use crate::lab::Result;

#[derive(Default)]
pub(in crate::git_use) struct Landed {
    tasks: BTreeMap<usize, Story>,
    /// What people took out of files in any workspace. All count, since the stash carries changes between them.
    removed: Tokens,
    /// What reached trunk in a colleague's commit that held more than any task's change.
    colleagues: Tokens,
    has_untracked: bool,
    has_moved_submodule: bool,
}

/// What people did in one task.
#[derive(Default)]
struct Story {
    brought: Tokens,
    /// Whether anyone did something that may end with the task merged.
    may_land: bool,
    approved: Option<Change>,
    /// The commit that `merge` made, until it is undone.
    landing: Option<Change>,
}

#[derive(Clone)]
struct Change {
    base: String,
    commit: String,
}

impl Landed {
    pub(in crate::git_use) fn check(&mut self, turn: &Turn<'_>) -> Result<()> {
        let Action::Av(operation) = turn.step.action else { return self.follow_people(turn) };
        check_branches(turn, operation)?;
        let movement = trunk_movement(turn);
        let is_gated = matches!(turn.success(), Some(Av::Submit | Av::Sync | Av::Restore(_)));
        if turn.was_busy && (is_gated || (operation == Av::Merge && movement.is_some())) {
            return broken("rule 2: a step ran in the middle of a rebase or merge", "it did not refuse");
        }
        match (turn.success(), movement) {
            (Some(Av::Submit | Av::Branch | Av::Close), _) => self.story(turn).may_land = true,
            (Some(Av::Approve), _) => self.story(turn).approved = Some(approved_change(turn)?),
            (_, Some(movement)) if operation == Av::Merge => self.check_merge(turn, movement)?,
            (_, Some(movement)) => self.check_undo(turn, &movement)?,
            _ => {}
        }
        for (number, task) in &turn.world.tasks {
            if task.state == "merged" && !self.tasks.get(number).is_some_and(|story| story.may_land) {
                return broken("rule 2: an open task is taken for merged", format!("task {number}"));
            }
        }
        Ok(())
    }

    fn story(&mut self, turn: &Turn<'_>) -> &mut Story {
        self.tasks.entry(turn.step.task.unwrap_or_default()).or_default()
    }

    fn follow_people(&mut self, turn: &Turn<'_>) -> Result<()> {
        match (turn.step.action, trunk_movement(turn)) {
            (Action::User(User::Untrack), _) => self.has_untracked = true,
            // These only change what is on view.
            (Action::User(User::Narrow | User::Widen | User::MoveWorktree), _) => {}
            (Action::User(action), _) if turn.step.task.is_some() => {
                self.story(turn).may_land |= action == User::PushHead;
                self.has_moved_submodule |= action == User::CommitInSubmodule;
                let (taken, brought) = turn.taken_and_brought();
                self.removed.extend(taken);
                self.story(turn).brought.extend(brought);
                // Keeping both sides of a conflict is the user's choice, even of text that trunk has dropped.
                if action == User::Resolve {
                    self.story(turn).brought.extend(turn.in_resolved_files());
                }
            }
            (Action::Colleague(Colleague::Review), _) => _ = self.story(turn).brought.insert(turn.step.token()),
            (Action::Colleague(Colleague::FastForward | Colleague::SquashPushed), Some(_)) => {
                self.story(turn).may_land = true
            }
            (Action::Colleague(Colleague::SameEdit), Some(movement)) => {
                let (_, added) = self.difference(turn, &movement)?;
                self.colleagues.extend(added);
            }
            _ => {}
        }
        Ok(())
    }

    fn check_merge(&mut self, turn: &Turn<'_>, movement: Change) -> Result<()> {
        let Some(approved) = self.story(turn).approved.take() else {
            return broken("rule 2: a task landed unapproved", "no approval came before the merge");
        };
        let parent = turn.world.task(turn.world.task(turn.step.task).and_then(|task| task.parent));
        if parent.is_some_and(|parent| !parent.is_finished()) {
            return broken("rule 2: a task landed before its parent", "it did not refuse");
        }
        let (removed, added) = self.difference(turn, &movement)?;
        forbid(&(&removed - &self.removed), "rule 2: the merge deletes what nobody deleted")?;
        forbid(&(&added - &self.story(turn).brought), "rule 2: the merge adds what nobody added")?;
        let paths = trees::changed_paths(turn.world, &movement.base, &movement.commit)?;
        if !self.has_moved_submodule && paths.iter().any(|path| path == SUBMODULE) {
            return broken("rule 2: the merge moves a submodule that nobody moved", SUBMODULE);
        }
        // The user may have deleted its ref and had git prune it.
        if trees::exists(turn.world, &approved.commit)? {
            let is_rebased = last_checkpoint(turn)?.base != approved.base;
            compare_with_git(turn, &approved, &movement, is_rebased)?;
        }
        self.colleagues = &self.colleagues - &removed;
        self.story(turn).landing = Some(movement);
        Ok(())
    }

    fn check_undo(&mut self, turn: &Turn<'_>, movement: &Change) -> Result<()> {
        if let Some(Change { base, commit }) = self.story(turn).landing.take() {
            return compare_with_git(turn, &Change { base: commit, commit: base }, movement, false);
        }
        // It landed through git, so there is no one commit to compare with.
        let (removed, added) = self.difference(turn, movement)?;
        let mut foreign = &(&removed - &self.story(turn).brought) | &(&removed & &self.colleagues);
        foreign.extend(&added - &self.removed);
        forbid(&foreign, "rule 2: undo takes back someone else's change")
    }

    /// Returns what a change removes, and what it adds.
    fn difference(&self, turn: &Turn<'_>, change: &Change) -> Result<(Tokens, Tokens)> {
        // A file that is taken out of git stays on disk, so the disk cannot tell that its deletion was meant.
        let left_out: &[&str] = if self.has_untracked { &[LOCAL] } else { &[] };
        let before = trees::tokens(turn.world, &change.base, left_out)?;
        let after = trees::tokens(turn.world, &change.commit, left_out)?;
        Ok((&before - &after, &after - &before))
    }
}

fn trunk_movement(turn: &Turn<'_>) -> Option<Change> {
    let (base, commit) = (turn.before.branches.get(turn.world.trunk)?, turn.after.branches.get(turn.world.trunk)?);
    (base != commit).then(|| Change { base: base.clone(), commit: commit.clone() })
}

fn check_branches(turn: &Turn<'_>, operation: Av) -> Result<()> {
    for name in turn.before.branches.keys().chain(turn.after.branches.keys()) {
        let (old, new) = (turn.before.branches.get(name), turn.after.branches.get(name));
        // Rule 1 sees to it that no work goes with a workspace's branch.
        if old == new || name.starts_with("av/") || name.starts_with("task/") {
            continue;
        }
        if operation == Av::Sync && is_own_branch_advanced(turn, name)? {
            continue;
        }
        let may_move = name == turn.world.trunk && matches!(operation, Av::Merge | Av::Undo);
        let (Some(old), Some(new), true) = (old, new, may_move) else {
            return broken("rule 2: a branch of the user's moved", name);
        };
        if parents(turn, new)? != *old {
            return broken("rule 2: trunk did not gain exactly one commit", name);
        }
    }
    Ok(())
}

/// Like `git merge`, a sync takes along the branch that the agent has checked out in the workspace.
fn is_own_branch_advanced(turn: &Turn<'_>, name: &str) -> Result<bool> {
    let (Some(folder), Some(old)) = (turn.world.folder(turn.step.task), turn.before.branches.get(name)) else {
        return Ok(false);
    };
    let current = turn.world.try_git(&folder, &["branch", "--show-current"])?.stdout;
    Ok(name != turn.world.trunk
        && current.trim() == name
        && turn.world.try_git(&folder, &["merge-base", "--is-ancestor", old, "HEAD"])?.is_ok())
}

fn parents(turn: &Turn<'_>, commit: &str) -> Result<String> {
    turn.world.ask_git(&turn.world.checkout, &["rev-parse", &format!("{commit}^@")], "")
}

fn last_checkpoint(turn: &Turn<'_>) -> Result<Change> {
    let task = turn.world.task(turn.step.task).ok_or("the step has no task")?;
    let reply = agent::call(turn.world, &turn.world.checkout, &["task", "show", &task.slug])?;
    let field = |key: &str| reply.json["checkpoint"][key].as_str().map(str::to_owned);
    match (field("base"), field("commit")) {
        (Some(base), Some(commit)) => Ok(Change { base, commit }),
        _ => broken("rule 2: a reviewed task has no checkpoint", reply.text),
    }
}

/// The program names the checkpoint that the reviewer saw, and the disk says whether that is the task's work.
fn approved_change(turn: &Turn<'_>) -> Result<Change> {
    let (world, change) = (turn.world, last_checkpoint(turn)?);
    if !trees::exists(world, &change.commit)? {
        return broken("rule 2: git has pruned the checkpoint that was approved", change.commit);
    }
    let Some(folder) = world.folder(turn.step.task).filter(|_| !turn.was_busy) else { return Ok(change) };
    let mut missing = &turn.ordinary_work() - &trees::tokens(world, &change.commit, &[])?;
    let deletions = world.try_git(&folder, &["diff", "--cached", "--no-renames", "--name-only", "--diff-filter=D"])?;
    for path in deletions.stdout.lines() {
        missing = &missing - &turn.after.under(&folder.join(path));
        if path == LOCAL && trees::exists(world, &format!("{}:{LOCAL}", change.commit))? {
            return broken("rule 2: the approved change keeps a file that was taken out of git", LOCAL);
        }
    }
    forbid(&missing, "rule 2: the approved change lacks some of the work")?;
    Ok(change)
}

/// An approval outlives a clean rebase, after which a conflict or a merge driver may have been dealt with already.
fn compare_with_git(turn: &Turn<'_>, change: &Change, movement: &Change, is_rebased: bool) -> Result<()> {
    let kind = "rule 2: trunk is not what git would have made";
    let Some(expected) = trees::merged(turn.world, &change.base, &movement.base, &change.commit)? else {
        return if is_rebased { Ok(()) } else { broken(kind, "git finds a conflict") };
    };
    let mut paths = trees::changed_paths(turn.world, &expected, &movement.commit)?;
    paths.retain(|path| !(is_rebased && path == DEPLOY));
    if paths.is_empty() { Ok(()) } else { broken(kind, paths.join(", ")) }
}
