//! The git folder behind a task's jj store. It can read the user's objects, and keeps what jj writes to itself.
//!
//! That keeps jj's refs out of the user's repo, and jj's commits out of reach of the user's `git gc`. Older commits are
//! listed as shallow, so jj never imports the whole of the repo's history.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use scholion_model::{IoContext, Result};

use crate::Checkout;
use crate::git::{Git, paths};

/// So many commits of git's history are shown to jj at once, since each task's store indexes them anew.
const MOST_IMPORTED: usize = 100;

pub(super) struct SideFolder(PathBuf);

impl SideFolder {
    pub(super) fn of(store: &Path) -> Self {
        Self(store.join("git"))
    }

    pub(super) fn prepare(&self, checkout: &Checkout, parent: &str) -> io::Result<()> {
        let side = &self.0;
        if !side.join("HEAD").exists() {
            fs::create_dir_all(side.join("refs"))?;
            let format = if parent.len() == 64 { "\tobjectFormat = sha256\n" } else { "" };
            let config = "[gc]\n\tauto = 0\n[core]\n\trepositoryFormatVersion = 1\n\tbare = true\n";
            fs::write(side.join("config"), format!("{config}[extensions]\n\tpreciousObjects = true\n{format}"))?;
            fs::write(side.join("HEAD"), "ref: refs/heads/main\n")?;
        }
        if self.shares_objects() {
            fs::remove_file(side.join("objects"))?;
        }
        let alternates = format!("{}\n", checkout.common_dir.join("objects").display());
        write_if_changed(&side.join("objects/info/alternates"), alternates.as_bytes())?;
        // Without this, jj would store the files that only the user's own list ignores.
        write_if_changed(&side.join("info/exclude"), &fs::read(checkout.exclude_file()).unwrap_or_default())
    }

    /// Lets jj see `head` and the latest commits before it.
    pub(super) fn show_history(&self, checkout: &Checkout, head: &str) -> Result<()> {
        let (mut known, mut shallow) = (self.git_commits(), self.list("shallow"));
        if known.contains(head) {
            return Ok(());
        }
        let wanted: String = known.iter().map(|commit| format!("^{commit}\n")).chain([format!("{head}\n")]).collect();
        let git = checkout.git("--no-replace-objects rev-list --parents --ignore-missing --stdin");
        let listed = git.arg(format!("--max-count={MOST_IMPORTED}")).input(wanted).line()?;
        // Git lists nothing for a `head` that is older than all that jj knows.
        let rows: Vec<Vec<&str>> =
            listed.lines().chain(listed.is_empty().then_some(head)).map(|line| line.split(' ').collect()).collect();
        known.extend(rows.iter().map(|row| row[0].to_owned()));
        // A commit with no parent may be the last of a shallow clone.
        let is_cut = |row: &&Vec<&str>| row.len() == 1 || row[1..].iter().any(|parent| !known.contains(*parent));
        shallow.extend(rows.iter().filter(is_cut).map(|row| row[0].to_owned()));
        for (name, commits) in [("shallow", shallow), ("GIT_COMMITS", known)] {
            let (file, lines) =
                (self.0.join(name), commits.iter().map(|commit| format!("{commit}\n")).collect::<String>());
            write_if_changed(&file, lines.as_bytes()).doing("write", &file)?;
        }
        Ok(())
    }

    /// A store of format 2 has a link to the user's objects, where `git gc` may prune what jj wrote.
    pub(super) fn shares_objects(&self) -> bool {
        self.0.join("objects").is_symlink()
    }

    /// Takes copies of jj's commits, and of the files that they change.
    pub(super) fn copy_in(&self) -> Result<()> {
        let git =
            Git::new(&self.0, "pack-objects -q --revs --all --non-empty objects/pack/pack").env("GIT_DIR", &self.0);
        git.input(self.own_history(&[])).run()
    }

    /// Lists, for git to read, these commits and those under them that did not come from git.
    fn own_history(&self, commits: &[String]) -> String {
        let from_git = self.git_commits().into_iter().map(|commit| format!("^{commit}"));
        commits.iter().cloned().chain(from_git).map(|revision| revision + "\n").collect()
    }

    /// Returns the commits that came from git. An older store lists them only as shallow.
    pub(super) fn git_commits(&self) -> BTreeSet<String> {
        &self.list("GIT_COMMITS") | &self.list("shallow")
    }

    fn list(&self, name: &str) -> BTreeSet<String> {
        fs::read_to_string(self.0.join(name)).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// Git's `HEAD` as it was when the working copy's commit was last put on top of it.
    pub(super) fn last_head(&self) -> Option<String> {
        fs::read_to_string(self.0.join("LAST_HEAD")).ok().filter(|commit| !commit.is_empty())
    }

    pub(super) fn set_last_head(&self, commit: Option<&str>) -> io::Result<()> {
        write_if_changed(&self.0.join("LAST_HEAD"), commit.unwrap_or("").as_bytes())
    }

    pub(super) fn paths_in(&self, commits: &[String]) -> Result<Vec<PathBuf>> {
        let words = "log -m -z --name-only --no-renames --diff-filter=AMT --format= --ignore-missing --stdin";
        Ok(paths(&Git::new(&self.0, words).env("GIT_DIR", &self.0).input(self.own_history(commits)).bytes()?))
    }

    /// Gives the user's repo a checkpoint that jj has just written. Its tree and its parent are there already.
    pub(super) fn share_commit(&self, checkout: &Checkout, commit: &str) -> io::Result<()> {
        let file = Path::new("objects").join(&commit[..2]).join(&commit[2..]);
        let (from, to) = (self.0.join(&file), checkout.common_dir.join(&file));
        // jj writes no object that the user's repo has.
        if to.exists() || !from.exists() {
            return Ok(());
        }
        let folder = to.with_file_name("");
        fs::create_dir_all(&folder)?;
        let draft = tempfile::Builder::new().prefix("tmp_obj_").tempfile_in(folder)?;
        fs::copy(from, draft.path())?;
        draft.persist(to)?;
        Ok(())
    }

    /// Gives the user's repo these commits, with all that they need.
    pub(super) fn share_history(&self, checkout: &Checkout, commits: &[String]) -> Result<()> {
        let git = Git::new(&self.0, "pack-objects -q --revs --local --stdout").env("GIT_DIR", &self.0);
        let pack = git.input(commits.join("\n") + "\n").bytes()?;
        checkout.git("unpack-objects -q").input(pack).run()
    }
}

fn write_if_changed(file: &Path, content: &[u8]) -> io::Result<()> {
    if fs::read(file).is_ok_and(|old| old == content) {
        return Ok(());
    }
    fs::create_dir_all(file.with_file_name(""))?;
    fs::write(file, content)
}
