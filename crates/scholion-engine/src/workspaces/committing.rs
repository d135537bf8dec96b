//! Making commits for the user's branches, through the repo's hooks.
//!
//! Hooks stash, format and stage files, so they run in a worktree of their own and never among anyone's edits.

use std::fs;
use std::path::{Path, PathBuf};

use scholion_model::{Code, Error, IoContext, Result, Task, text};
use scholion_vcs::{Checkout, NewCommit};

use crate::context::Context;
use crate::context::process::last_lines;
use crate::repos::config::LocalRepo;
use crate::repos::message;
use crate::workspaces::gate::{Scratch, in_scratch_worktree};
use crate::workspaces::{locks, provision};

/// The hooks that a commit must pass. They are those of the user's own checkout, which no task can edit.
#[derive(Default)]
pub(crate) struct Hooks {
    pre_commit: Option<PathBuf>,
    commit_msg: Option<PathBuf>,
}

pub(crate) struct Committer<'a> {
    cx: &'a Context,
    home: &'a Checkout,
    hooks: &'a Hooks,
    /// There is none if there is no hook.
    worktree: Option<&'a Checkout>,
}

impl Hooks {
    pub(crate) fn of(local: &LocalRepo, no_verify: bool) -> Result<Self> {
        if no_verify {
            return Ok(Self::default());
        }
        Ok(Self { pre_commit: local.home.hook("pre-commit")?, commit_msg: local.home.hook("commit-msg")? })
    }

    pub(crate) fn without_pre_commit(self) -> Self {
        Self { pre_commit: None, ..self }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.pre_commit.is_none() && self.commit_msg.is_none()
    }

    /// Runs `work` with the change from `parent` to `tree` staged for the hooks.
    pub(crate) fn with_staged<T>(
        &self,
        cx: &Context,
        local: &LocalRepo,
        task: &Task,
        [parent, tree]: [&str; 2],
        work: impl FnOnce(&Committer<'_>) -> Result<T>,
    ) -> Result<T> {
        let home = &local.home;
        if self.is_empty() {
            return work(&Committer { cx, home, hooks: self, worktree: None });
        }
        let lock = locks::lock_hooks(cx, &local.repo)?;
        let folder = cx.settings.home.join("hooks").join(&local.repo.id);
        lend_node_packages(home, &folder)?;
        let scratch = Scratch { path: folder.join(&local.repo.name), commit: parent, staged: Some(tree) };
        in_scratch_worktree(cx, local, &scratch, &lock, |worktree| {
            if self.pre_commit.is_some() {
                provision::provision(cx, local, task, worktree);
            }
            work(&Committer { cx, home, hooks: self, worktree: Some(worktree) })
        })
    }

    /// Makes one commit. Its first parent is what the hooks compare it with.
    pub(crate) fn commit(
        &self,
        cx: &Context,
        local: &LocalRepo,
        task: &Task,
        new: NewCommit,
        parents: &[&str],
    ) -> Result<String> {
        self.with_staged(cx, local, task, [parents[0], &new.tree], |committer| {
            committer.commit(&NewCommit { tree: committer.run_pre_commit(&new)?, ..new.clone() }, parents)
        })
    }
}

/// Many hooks are Node programs, and Node looks for packages in the folders above its own.
fn lend_node_packages(home: &Checkout, folder: &Path) -> Result<()> {
    let (packages, link) = (home.root.join("node_modules"), folder.join("node_modules"));
    fs::create_dir_all(folder).doing("create", folder)?;
    let _ = fs::remove_file(&link);
    if packages.is_dir() { std::os::unix::fs::symlink(packages, &link).doing("create", &link) } else { Ok(()) }
}

impl Committer<'_> {
    /// Returns the tree to commit, which the hook may have changed, as a formatter does.
    pub(crate) fn run_pre_commit(&self, new: &NewCommit) -> Result<String> {
        let Some((hook, worktree)) = self.hooks.pre_commit.as_ref().zip(self.worktree) else {
            return Ok(new.tree.clone());
        };
        self.run(worktree, hook, &[], new, "fix what it reports; `--no-verify` skips the hooks")?;
        let tree = worktree.staged_tree()?;
        let changed: Vec<String> =
            worktree.tree_changes(&new.tree, &tree)?.iter().map(|it| it.path.display().to_string()).collect();
        if !changed.is_empty() {
            self.cx.warn(format!("the pre-commit hook changed {}", text::listed(&changed, 8)));
        }
        Ok(tree)
    }

    /// Has the `commit-msg` hook read the message, and makes the commit.
    pub(crate) fn commit(&self, new: &NewCommit, parents: &[&str]) -> Result<String> {
        let mut new = new.clone();
        if let Some((hook, worktree)) = self.hooks.commit_msg.as_ref().zip(self.worktree) {
            let file = worktree.message_file();
            fs::write(&file, &new.message).doing("write", &file)?;
            let hint = "give a message that it takes with `--message`; `--no-verify` skips the hooks";
            self.run(worktree, hook, &[&file], &new, hint)?;
            let edited = fs::read(&file).doing("read", &file)?;
            new.message = message::keeping_trailers(&new.message, &String::from_utf8_lossy(&edited));
        }
        self.home.commit(&new, parents, self.cx.agent())
    }

    fn run(&self, worktree: &Checkout, hook: &Path, args: &[&Path], new: &NewCommit, hint: &str) -> Result<()> {
        let author = new.author.clone().unwrap_or_else(|| self.home.user(self.cx.agent()));
        let programs = Some(self.home.root.join("node_modules/.bin")).filter(|folder| folder.is_dir());
        let Some(output) = worktree.run_hook(hook, args, &author, programs.as_deref())? else { return Ok(()) };
        let name = hook.file_name().unwrap_or_default().display();
        let message = format!("the repo's {name} hook refuses the commit: {}", last_lines(&output));
        Err(Error::new(Code::CheckFailed, message, format!("nothing has moved; {hint}")))
    }
}
