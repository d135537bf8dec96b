//! What people do to trunk with plain git, in the user's checkout.

use super::step::{Colleague, File, SUBMODULE, Step};
use super::user::edit;
use super::world::{FORGE, World, entries, read, write};
use crate::lab::Result;

/// Returns whether it could be done.
pub(super) fn act(world: &mut World, step: &Step, action: Colleague) -> Result<bool> {
    let name = &format!("step-{}", step.number);
    let git = |commands: &[&[&str]]| world.try_each(&world.checkout, commands);
    if !git(&[&["switch", "-q", world.trunk]])? {
        return Ok(false);
    }
    match action {
        Colleague::Commit(file) => {
            Ok(edit(&world.checkout, step, file)? && commit(world, name, &[file.path(step.number)])?)
        }
        Colleague::SameEdit => same_edit(world, step, name),
        Colleague::Review => review(world, step, name),
        Colleague::Squash | Colleague::SquashPushed => {
            let Some(task) = world.task(step.task) else { return Ok(false) };
            // A forge has no staged changes of its own to take along.
            if !git(&[&["diff", "--cached", "--quiet"]])? {
                return Ok(false);
            }
            let start = if action == Colleague::Squash { "av" } else { "origin/task" };
            let squash = ["merge", "-q", "--squash", &format!("{start}/{}", task.slug)];
            // Half the time the message is git's own, which quotes the branch's and so has the trailer.
            let message = if step.number.is_multiple_of(2) { "--no-edit".to_owned() } else { format!("-m{name}") };
            let is_done = git(&[&squash, &["commit", "-q", &message]])?;
            if !is_done {
                git(&[&["reset", "-q", "--merge"]])?;
            }
            Ok(is_done)
        }
        Colleague::FastForward => {
            let Some(folder) = world.folder(step.task) else { return Ok(false) };
            let head = world.try_git(&folder, &["rev-parse", "HEAD"])?;
            Ok(head.is_ok() && git(&[&["merge", "-q", "--ff-only", head.stdout.trim()]])?)
        }
        Colleague::UpdateSubmodule => {
            let inner = world.checkout.join(SUBMODULE);
            let push = ["push", "-q", "origin", &format!("HEAD:refs/heads/{name}")];
            Ok(inner.join(".git").exists()
                && world.try_each(&inner, &[&["commit", "-q", "--allow-empty", "-m", name], &push])?
                && commit(world, name, &[SUBMODULE.to_owned()])?)
        }
        Colleague::RenameTrunk => {
            let is_done = git(&[&["branch", "-m", "main", "stable"]])?;
            if is_done {
                world.trunk = "stable";
            }
            Ok(is_done)
        }
        Colleague::Push => git(&[&["push", "-q", "origin", world.trunk, "refs/heads/av/*:refs/heads/av/*"]]),
    }
}

/// Pushes a commit with a new file to the task's branch, from a clone of the reviewer's own.
fn review(world: &World, step: &Step, name: &str) -> Result<bool> {
    let Some(task) = world.task(step.task) else { return Ok(false) };
    let (forge, branch) = (world.home().join(FORGE), format!("task/{}", task.slug));
    let clone = forge.join(name);
    let is_done = world.try_each(&forge, &[&["clone", "-q", "-b", &branch, "shop.git", name]])?
        && edit(&clone, step, File::New)?
        && world.try_each(&clone, &[&["add", "shop"], &["commit", "-qm", name], &["push", "-q"]])?;
    let _ = std::fs::remove_dir_all(clone);
    Ok(is_done)
}

/// Commits what the task has in its ordinary files, along with a file that is none of the task's.
fn same_edit(world: &World, step: &Step, name: &str) -> Result<bool> {
    let Some(folder) = world.folder(step.task) else { return Ok(false) };
    let mut paths = vec![File::New.path(step.number)];
    for file in entries(&folder.join("shop")) {
        let path = file.strip_prefix(&folder)?;
        write(&world.checkout.join(path), &read(&file))?;
        paths.push(path.to_string_lossy().into_owned());
    }
    Ok(edit(&world.checkout, step, File::New)? && commit(world, name, &paths)?)
}

/// Other edits in the checkout stay uncommitted.
fn commit(world: &World, message: &str, paths: &[String]) -> Result<bool> {
    let (mut add, mut commit) = (vec!["add", "--sparse", "--"], vec!["commit", "-qm", message, "--"]);
    add.extend(paths.iter().map(String::as_str));
    commit.extend(paths.iter().map(String::as_str));
    world.try_each(&world.checkout, &[&add, &commit])
}
