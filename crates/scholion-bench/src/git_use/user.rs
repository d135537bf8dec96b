//! What people and agents do in a workspace or a checkout, with an editor, git and jj.

use std::fs;
use std::path::Path;

use super::layout::Layout;
use super::step::{File, LOCAL, SUBMODULE, Step, User};
use super::token;
use super::world::{World, entries, read, write};
use crate::lab::Result;

/// The submodule is left out, so that its pointer moves only when someone means it to.
const STAGE: &[&str] = &["add", "-A", "--", ".", ":!vendor"];
/// An editor for the plan of a rebase, which stops it at its first commit.
const PAUSE: &str = "sequence.editor=sed -i.old 1s/pick/edit/";

/// Returns whether it could be done.
pub(super) fn act(world: &mut World, step: &Step, action: User) -> Result<bool> {
    let Some(folder) = world.folder(step.task) else { return Ok(false) };
    let (trunk, name) = (world.trunk, &format!("step-{}", step.number));
    let git = |commands: &[&[&str]]| world.try_each(&folder, commands);
    match action {
        User::Edit(file) => edit(&folder, step, file),
        User::Overwrite(file) => Ok(fs::remove_file(folder.join(file.path(0))).is_ok() && edit(&folder, step, file)?),
        User::Delete(file) => Ok(fs::remove_file(folder.join(file.path(0))).is_ok()),
        User::Ignore => {
            let path = folder.join(".gitignore");
            write(&path, &format!("{}{LOCAL}\n", read(&path))).map(|()| true)
        }
        User::Untrack => git(&[&["rm", "-q", "--cached", LOCAL]]),
        User::AssumeUnchanged => git(&[&["update-index", "--assume-unchanged", LOCAL]]),
        User::Stage => git(&[STAGE]),
        User::Commit => git(&[STAGE, &["commit", "-qm", name]]),
        // Only a commit that trunk lacks is amended, as a careful person would.
        User::Amend => Ok(!git(&[&["merge-base", "--is-ancestor", "HEAD", trunk]])?
            && git(&[STAGE, &["commit", "-q", "--amend", "-m", name]])?),
        User::Stash => git(&[&["stash", "-q", "--include-untracked"]]),
        User::Pop => git(&[&["stash", "pop", "-q"]]),
        User::ResetHard => git(&[&["reset", "-q", "--hard"]]),
        User::Rebase => git(&[&["rebase", "-q", trunk]]),
        User::PauseRebase => git(&[&["-c", PAUSE, "rebase", "-q", "-i", trunk]]),
        User::MergeTrunk => git(&[&["merge", "-q", "--no-ff", "--no-commit", trunk]]),
        User::Resolve => {
            keep_both_sides(&folder)?;
            git(&[STAGE])?;
            Ok(!world.is_busy(step.task) || git(&[&["rebase", "--continue"]])? || git(&[&["merge", "--continue"]])?)
        }
        User::Abort => Ok(git(&[&["rebase", "--abort"]])? || git(&[&["merge", "--abort"]])?),
        User::NewBranch => git(&[&["switch", "-qc", name]]),
        User::PushHead => {
            let current = world.try_git(&folder, &["branch", "--show-current"])?.stdout;
            Ok(current.starts_with("task/") && git(&[&["push", "-qu", "origin", "HEAD"]])?)
        }
        User::Detach => git(&[&["switch", "-q", "--detach", trunk]]),
        User::SwitchBack => git(&[&["checkout", "-q", if step.task.is_some() { "-" } else { trunk }]]),
        User::Narrow => git(&[&["sparse-checkout", "set", "shop"]]),
        User::Widen => git(&[&["sparse-checkout", "disable"]]),
        User::NestRepo => {
            let nested = folder.join(name);
            write(&nested.join("plugin.py"), &token::source(step.token()))?;
            world.try_each(&nested, &[&["init", "-q"], &["add", "-A"], &["commit", "-qm", name]])
        }
        User::FillSubmodule => Ok(world.layout == Layout::Submodule && git(&[&["submodule", "update", "--init"]])?),
        User::CommitInSubmodule => {
            let inner = folder.join(SUBMODULE);
            Ok(inner.join(".git").exists()
                && edit(&folder, step, File::InSubmodule)?
                && world.try_each(&inner, &[&["add", "-A"], &["commit", "-qm", name]])?)
        }
        User::PruneWorktree => prune_while_away(world, &folder),
        User::MoveWorktree => move_worktree(world, step, &folder),
        User::DeleteFolder => Ok(fs::remove_dir_all(&folder).is_ok()),
        User::DeleteRefs => {
            let orders =
                world.ask_git(&folder, &["for-each-ref", "--format=delete %(refname)", "refs/scholion"], "")?;
            let orders: String = orders.lines().map(|order| format!("{order}\n")).collect();
            world.ask_git(&folder, &["update-ref", "--stdin"], &orders).map(|_| true)
        }
        User::GitGc => git(&[&["reflog", "expire", "--expire-unreachable=now", "--all"], &["gc", "-q", "--prune=now"]]),
        User::JjCommit => jj(world, step, &folder, &["commit", "-m", name]),
        User::JjNew => jj(world, step, &folder, &["new"]),
        // The root commit is ruled out, since going there would delete every file.
        User::JjNewBeside => jj(world, step, &folder, &["new", "@-- ~ root()"]),
        User::JjDescribe => jj(world, step, &folder, &["describe", "-m", name]),
    }
}

/// Adds the step's token to a file, and takes nothing out of it.
pub(super) fn edit(folder: &Path, step: &Step, file: File) -> Result<bool> {
    let path = folder.join(file.path(step.number));
    let text = match file {
        // It holds no token, since its merge driver rightly drops one side's text.
        File::Deploy => format!("replicas = {}\n", step.number),
        _ if path.exists() => token::inserted(&read(&path), step.token()),
        // It may be outside the sparse checkout, where nobody would see it to edit it.
        File::Tool => return Ok(false),
        _ => token::source(step.token()),
    };
    write(&path, &text).map(|()| true)
}

fn keep_both_sides(folder: &Path) -> Result<()> {
    let is_marker =
        |line: &&str| ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|mark| line.starts_with(mark));
    for path in [folder, &folder.join("shop"), &folder.join("tools")].into_iter().flat_map(entries) {
        let text = read(&path);
        if text.contains("<<<<<<<") {
            write(&path, &text.split_inclusive('\n').filter(|line| !is_marker(line)).collect::<String>())?;
        }
    }
    Ok(())
}

/// This happens as when the workspace is on a disk that is not mounted.
fn prune_while_away(world: &World, folder: &Path) -> Result<bool> {
    let away = world.home().join("away");
    fs::rename(folder, &away)?;
    let is_done = world.try_each(&world.checkout, &[&["worktree", "prune"]])?;
    fs::rename(&away, folder)?;
    Ok(is_done)
}

fn move_worktree(world: &mut World, step: &Step, folder: &Path) -> Result<bool> {
    let target = world.home().join(format!("moved-{}", step.number));
    // Twice the force also moves a worktree that is locked.
    let args = ["worktree", "move", "-f", "-f", &folder.to_string_lossy(), &target.to_string_lossy()];
    let is_done = world.try_each(&world.checkout, &[&args])?;
    if let Some(task) = step.task.and_then(|task| world.tasks.get_mut(&task)).filter(|_| is_done) {
        task.folder = target;
    }
    Ok(is_done)
}

fn jj(world: &mut World, step: &Step, folder: &Path, args: &[&str]) -> Result<bool> {
    let Some(program) = world.jj.clone().filter(|_| folder.join(".jj").exists()) else { return Ok(false) };
    if let Some(task) = step.task.and_then(|task| world.tasks.get_mut(&task)) {
        task.has_used_jj = true;
    }
    Ok(world.run(&program, folder, args, "")?.is_ok())
}
