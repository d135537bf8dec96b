//! Asking git what a tree holds, and what a merge should give.

use crate::git_use::token::{self, Tokens};
use crate::git_use::world::World;
use crate::lab::Result;

/// Returns the lines of every file in a commit, apart from the paths to leave out.
pub(super) fn text(world: &World, commit: &str, left_out: &[&str]) -> Result<String> {
    let excluded: Vec<String> = left_out.iter().map(|path| format!(":!{path}")).collect();
    let mut args = vec!["grep", "-h", "--text", "-e", "", commit, "--", "."];
    args.extend(excluded.iter().map(String::as_str));
    world.ask_git(&world.checkout, &args, "")
}

pub(super) fn tokens(world: &World, commit: &str, left_out: &[&str]) -> Result<Tokens> {
    Ok(token::in_any_form(&text(world, commit, left_out)?))
}

pub(super) fn changed_paths(world: &World, from: &str, to: &str) -> Result<Vec<String>> {
    let listed = world.ask_git(&world.checkout, &["diff-tree", "-r", "--name-only", from, to], "")?;
    Ok(listed.lines().map(str::to_owned).collect())
}

pub(super) fn exists(world: &World, name: &str) -> Result<bool> {
    Ok(world.try_git(&world.checkout, &["cat-file", "-e", name])?.is_ok())
}

/// Returns the tree that git makes of the change from `base` to `theirs` on top of `ours`, or `None` on a conflict.
pub(super) fn merged(world: &World, base: &str, ours: &str, theirs: &str) -> Result<Option<String>> {
    // Copies with one common parent fix the merge base, which git before 2.40 cannot be told.
    let copy = |commit: &str, parent: &[&str]| {
        let tree = format!("{commit}^{{tree}}");
        world.ask_git(&world.checkout, &[&["commit-tree", "-m", commit, &tree], parent].concat(), "")
    };
    let base = copy(base, &[])?;
    let (ours, theirs) = (copy(ours, &["-p", &base])?, copy(theirs, &["-p", &base])?);
    let ended = world.try_git(&world.checkout, &["merge-tree", "--write-tree", &ours, &theirs])?;
    Ok(ended.is_ok().then(|| ended.stdout.trim().to_owned()))
}
