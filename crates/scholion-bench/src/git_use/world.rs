//! One episode's scratch home, and what its people know of their tasks.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::fault::broken;
use super::layout::Layout;
use super::process::{self, Ended};
use crate::lab::{Lab, Result};

/// The folder of the scratch home that stands for other machines.
pub(super) const FORGE: &str = "forge";

pub(super) struct World {
    pub(super) lab: Lab,
    pub(super) layout: Layout,
    pub(super) jj: Option<PathBuf>,
    pub(super) checkout: PathBuf,
    /// The git folder that all worktrees share.
    pub(super) git_dir: PathBuf,
    pub(super) trunk: &'static str,
    pub(super) tasks: BTreeMap<usize, Task>,
}

#[derive(Default)]
pub(super) struct Task {
    pub(super) id: String,
    pub(super) slug: String,
    pub(super) owner: String,
    /// This is where its agent works, which need not exist.
    pub(super) folder: PathBuf,
    /// This and the next are as the program last reported them.
    pub(super) state: String,
    pub(super) is_approved: bool,
    /// This is the number of the task that it was started on.
    pub(super) parent: Option<usize>,
    pub(super) has_used_jj: bool,
}

impl Task {
    pub(super) fn is_finished(&self) -> bool {
        self.state == "merged" || self.state == "abandoned"
    }
}

impl World {
    pub(super) fn home(&self) -> &Path {
        self.lab.home()
    }

    pub(super) fn remote(&self) -> PathBuf {
        self.home().join(FORGE).join("shop.git")
    }

    pub(super) fn task(&self, task: Option<usize>) -> Option<&Task> {
        self.tasks.get(&task?)
    }

    /// Returns the task's workspace or the user's checkout, if it is there.
    pub(super) fn folder(&self, task: Option<usize>) -> Option<PathBuf> {
        let folder = if task.is_some() { &self.task(task)?.folder } else { &self.checkout };
        (folder.is_absolute() && folder.join(".git").exists()).then(|| folder.clone())
    }

    /// Whether a rebase or a merge has stopped in this folder.
    pub(super) fn is_busy(&self, task: Option<usize>) -> bool {
        let Some(folder) = self.folder(task) else { return false };
        let link = fs::read_to_string(folder.join(".git")).unwrap_or_default();
        let own = folder.join(link.trim().strip_prefix("gitdir: ").unwrap_or(".git"));
        ["rebase-merge", "rebase-apply", "MERGE_HEAD"].iter().any(|name| own.join(name).exists())
    }

    pub(super) fn run(&self, program: &Path, folder: &Path, args: &[&str], input: &str) -> Result<Ended> {
        let mut command = self.lab.command(program, folder, args);
        // In a folder that has lost its repo, git must not find one that holds the scratch home.
        command.envs(self.home().parent().map(|parent| ("GIT_CEILING_DIRECTORIES", parent)));
        process::run(command.env("JJ_USER", "bench").env("JJ_EMAIL", "bench@example.com"), input)
    }

    /// People's commands often fail, and that is part of the test.
    pub(super) fn try_git(&self, folder: &Path, args: &[&str]) -> Result<Ended> {
        self.run(Path::new("git"), folder, args, "")
    }

    /// Runs each command until one fails, and returns whether none did.
    pub(super) fn try_each(&self, folder: &Path, commands: &[&[&str]]) -> Result<bool> {
        for args in commands {
            if !self.try_git(folder, args)?.is_ok() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// This is for a question that git can answer in any sound repo.
    pub(super) fn ask_git(&self, folder: &Path, args: &[&str], input: &str) -> Result<String> {
        let ended = self.run(Path::new("git"), folder, args, input)?;
        if !ended.is_ok() {
            return broken("git cannot read a repo", format!("git {}: {}", args.join(" "), ended.stderr.trim()));
        }
        Ok(ended.stdout.trim_end().to_owned())
    }
}

pub(super) fn write(path: &Path, text: &str) -> Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(path, text)?)
}

/// The text is empty if there is no such file.
pub(super) fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// The list is empty if there is no such folder.
pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
