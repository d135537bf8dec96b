//! Submodules, whose commits live in another repo than the tree that names them.

use std::path::{Path, PathBuf};

use scholion_model::Result;

use crate::Checkout;
use crate::git::{Git, entries, to_path};
use crate::remote::PATIENCE;

impl Checkout {
    pub fn has_submodules(&self) -> bool {
        self.root.join(".gitmodules").is_file()
    }

    /// Returns the paths that the `.gitmodules` of `tree` lists.
    pub fn submodules_in(&self, tree: &str) -> Result<Vec<PathBuf>> {
        let git = self.git("config -z").arg(format!("--blob={tree}:.gitmodules"));
        let listed = git.args(["--get-regexp", r"^submodule\..*\.path$"]).output()?.stdout;
        let values = entries(&listed).filter_map(|entry| entry.splitn(2, |&byte| byte == b'\n').nth(1));
        Ok(values.map(|path| to_path(path).to_owned()).collect())
    }

    /// Whether the submodule at `path` is filled, and has `commit` although its remote does not.
    pub fn is_unpushed_in_submodule(&self, path: &Path, commit: &str) -> Result<bool> {
        match Checkout::at(&self.root.join(path)) {
            Some(inner) => has_unpushed(&inner.git_dir, &[commit]),
            None => Ok(false),
        }
    }

    /// Returns whether the submodule differs from `recorded` only because git never updates it after a merge or a
    /// checkout.
    pub(crate) fn is_submodule_left_behind(&self, path: &Path, recorded: &str) -> Result<bool> {
        let Some(inner) = Checkout::at(&self.root.join(path)) else { return Ok(false) };
        let Some(checked_out) = inner.commit_of("HEAD")? else { return Ok(false) };
        let history = self.git("log -200 -m --first-parent --raw --no-abbrev --no-show-signature --format= HEAD --");
        let pointers = history.arg(path).env("GIT_LITERAL_PATHSPECS", "1").output()?.stdout;
        Ok(String::from_utf8_lossy(&pointers).contains(&checked_out) || inner.is_ancestor(&checked_out, recorded)?)
    }
}

/// Returns the submodules' own repos in a worktree's git folder that hold commits which are nowhere else.
pub(crate) fn unpushed_repos(git_dir: &Path) -> Result<Vec<PathBuf>> {
    let (mut found, mut folders) = (Vec::new(), vec![git_dir.join("modules")]);
    while let Some(folder) = folders.pop() {
        if !(folder.join("HEAD").is_file() && folder.join("objects").is_dir()) {
            folders.extend(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
        } else if has_unpushed(&folder, &["--all", "--reflog"])? {
            found.push(folder);
        } else {
            folders.push(folder.join("modules"));
        }
    }
    found.sort();
    Ok(found)
}

/// Whether any commit of `revisions` is on none of the repo's remotes.
fn has_unpushed(git_dir: &Path, revisions: &[&str]) -> Result<bool> {
    // The repo's config may name a working folder that is gone.
    let git = |words| Git::new(git_dir, words).env("GIT_DIR", git_dir).env("GIT_WORK_TREE", git_dir);
    let has_more_than = |known: String| -> Result<bool> {
        let git = git("rev-list -1 --ignore-missing --stdin").args(revisions).args(["--not", "--remotes"]);
        Ok(!git.input(known).line()?.is_empty())
    };
    if !has_more_than(String::new())? {
        return Ok(false);
    }
    // A tag that was fetched looks just like one that was made here, so only the remote can tell.
    let listed = git("ls-remote -q").within(PATIENCE).output()?.stdout;
    let listed = String::from_utf8_lossy(&listed);
    has_more_than(listed.lines().filter_map(|line| line.split_once('\t')).map(|(id, _)| format!("^{id}\n")).collect())
}
