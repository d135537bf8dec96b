//! Finding where each token is: on disk, in git or in jj. It asks nothing of the program, and changes nothing.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::token::{self, Tokens};
use super::world::{FORGE, World, entries, read};
use crate::lab::Result;

#[derive(Default)]
pub(super) struct Holdings {
    /// The clear text of each file in the scratch home, the trash included.
    pub(super) files: BTreeMap<PathBuf, Tokens>,
    /// These files have conflict markers.
    pub(super) conflicted: Vec<PathBuf>,
    /// What the refs, heads and stash of the user's repo reach. An index does not count, since it goes with its folder.
    pub(super) in_git: Tokens,
    /// What files, other git repos and jj's visible commits hold.
    pub(super) elsewhere: Tokens,
    /// What the user's repo reaches with its reflogs too, which git expires.
    pub(super) with_reflogs: Tokens,
    pub(super) branches: BTreeMap<String, String>,
}

impl Holdings {
    /// Returns what outlasts `git gc`.
    pub(super) fn firm(&self) -> Tokens {
        &self.in_git | &self.elsewhere
    }

    pub(super) fn all(&self) -> Tokens {
        &self.with_reflogs | &self.firm()
    }

    pub(super) fn under(&self, folder: &Path) -> Tokens {
        self.files.iter().filter(|(path, _)| path.starts_with(folder)).flat_map(|(_, tokens)| tokens).copied().collect()
    }
}

#[derive(Default)]
pub(super) struct Finder {
    /// Git's objects never change, so each is read once.
    objects: HashMap<String, Tokens>,
}

impl Finder {
    pub(super) fn look(&mut self, world: &World) -> Result<Holdings> {
        let mut holdings = Holdings::default();
        for path in entries(world.home()) {
            if !path.ends_with(FORGE) && !path.ends_with("av") {
                self.walk(world, &path, &mut holdings)?;
            }
        }
        holdings.in_git =
            self.reached(world, &world.git_dir, &["--all"], &logged(&world.git_dir.join("logs/refs/stash")))?;
        holdings.with_reflogs = self.reached(world, &world.git_dir, &["--all", "--reflog"], "")?;
        holdings.elsewhere.extend(in_jj(world)?);
        let format = "--format=%(refname:lstrip=2) %(objectname)";
        for line in world.ask_git(&world.checkout, &["for-each-ref", format, "refs/heads"], "")?.lines() {
            holdings.branches.extend(line.split_once(' ').map(|(name, commit)| (name.into(), commit.into())));
        }
        Ok(holdings)
    }

    /// What the user's repo would still reach without the checkpoints of these tasks.
    pub(super) fn without_checkpoints(&mut self, world: &World, task_ids: &[&str]) -> Result<Tokens> {
        let mut args = Vec::new();
        for id in task_ids {
            args.extend(["tasks", "history"].map(|kind| format!("--exclude=refs/scholion/{kind}/{id}")));
        }
        args.push("--all".to_owned());
        let mut logs = vec![world.git_dir.join("logs/refs/stash")];
        logs.extend(entries(&world.git_dir.join("worktrees")).iter().map(|worktree| worktree.join("logs/HEAD")));
        let commits: String = logs.iter().map(|log| logged(log)).collect();
        self.reached(world, &world.git_dir, &args.iter().map(String::as_str).collect::<Vec<_>>(), &commits)
    }

    fn walk(&mut self, world: &World, path: &Path, holdings: &mut Holdings) -> Result<()> {
        if path.is_symlink() || path.file_name().is_some_and(|name| name == ".jj") {
            return Ok(());
        }
        if path.is_file() {
            let text = read(path);
            holdings.elsewhere.extend(token::in_any_form(&text));
            holdings.conflicted.extend(text.contains("<<<<<<<").then(|| path.to_owned()));
            holdings.files.insert(path.to_owned(), token::in_clear(&text));
            return Ok(());
        }
        let mut inner = entries(path);
        if path.join("HEAD").is_file() && path.join("objects").is_dir() {
            if path.canonicalize()? != world.git_dir.canonicalize()? {
                holdings.elsewhere.extend(self.reached(world, path, &["--all", "--reflog"], "")?);
            }
            // Each worktree keeps the repos of its submodules in a folder of its own.
            inner = entries(&path.join("worktrees")).iter().map(|worktree| worktree.join("modules")).collect();
            inner.push(path.join("modules"));
        }
        inner.iter().try_for_each(|path| self.walk(world, path, holdings))
    }

    fn reached(&mut self, world: &World, git_dir: &Path, roots: &[&str], commits: &str) -> Result<Tokens> {
        // A submodule's repo names a working folder that may be gone, and git would refuse to start.
        let repo = ["--git-dir=.", "--work-tree=."];
        let list = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing"];
        let args = [&repo[..], &list, roots, &["--stdin"]].concat();
        let ids = world.ask_git(git_dir, &args, commits)?;
        let unread: String =
            ids.lines().filter(|id| !self.objects.contains_key(*id)).map(|id| format!("{id}\n")).collect();
        if !unread.is_empty() {
            let args = [&repo[..], &["cat-file", "--batch=<object>%(objectname) "]].concat();
            for object in world.ask_git(git_dir, &args, &unread)?.split("<object>") {
                self.objects.extend(object.split_once(' ').map(|(id, text)| (id.into(), token::in_any_form(text))));
            }
        }
        Ok(ids.lines().filter_map(|id| self.objects.get(id)).flatten().copied().collect())
    }
}

/// Returns the commits in a reflog, one on each line.
fn logged(reflog: &Path) -> String {
    read(reflog).lines().filter_map(|line| line.split(' ').nth(1)).map(|commit| format!("{commit}\n")).collect()
}

/// The working copy's own commit is left out, since it only mirrors the disk as it once was.
fn in_jj(world: &World) -> Result<Tokens> {
    let mut tokens = Tokens::new();
    let Some(program) = &world.jj else { return Ok(tokens) };
    for task in world.tasks.values().filter(|task| task.has_used_jj && task.folder.join(".jj").exists()) {
        let args = ["--ignore-working-copy", "log", "-r", "all() ~ @", "--no-graph", "--git"];
        tokens.extend(token::in_any_form(&world.run(program, &task.folder, &args, "")?.stdout));
    }
    Ok(tokens)
}
