//! A git index of our own, in which trees are built and compared while the user's index stays as it is.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use scholion_model::{IoContext, Result};
use tempfile::TempDir;

use crate::Checkout;
use crate::git::{Git, joined, paths};

pub(crate) struct ScratchIndex {
    pub(crate) checkout: Checkout,
    folder: TempDir,
}

impl ScratchIndex {
    /// `scratch` is the folder to make it in.
    pub(crate) fn empty(checkout: &Checkout, scratch: &Path) -> Result<Self> {
        fs::create_dir_all(scratch).doing("create", scratch)?;
        Ok(Self { checkout: checkout.clone(), folder: tempfile::tempdir_in(scratch).doing("write in", scratch)? })
    }

    pub(crate) fn copy_of(checkout: &Checkout, scratch: &Path) -> Result<Self> {
        let (index, original) = (Self::empty(checkout, scratch)?, checkout.git_dir.join("index"));
        copy_index(&original, &index.path()).doing("copy", &original)?;
        Ok(index)
    }

    /// It knows nothing of the files on disk, so git has to read each one to compare it.
    pub(crate) fn of_tree(checkout: &Checkout, tree: &str, scratch: &Path) -> Result<Self> {
        let index = Self::empty(checkout, scratch)?;
        index.git("-c core.sparseCheckout=false -c core.ignoreStat=false read-tree").arg(tree).run()?;
        Ok(index)
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.folder.path().join("index")
    }

    pub(crate) fn git(&self, words: &'static str) -> Git {
        self.checkout.git(words).env("GIT_INDEX_FILE", self.path()).without_hooks()
    }

    /// Runs git with an empty folder in place of the checkout's files.
    pub(crate) fn git_aside(&self, words: &'static str) -> Result<Git> {
        let aside = self.folder.path().join("files");
        fs::create_dir_all(&aside).doing("create", &aside)?;
        let git = Git::new(&aside, words).env("GIT_DIR", &self.checkout.git_dir).env("GIT_WORK_TREE", &aside);
        Ok(git.env("GIT_INDEX_FILE", self.path()).without_hooks())
    }
}

impl Checkout {
    /// Returns the files of `tree` that its own `.gitignore` files match.
    pub fn ignored_in(&self, tree: &str, scratch: &Path) -> Result<BTreeSet<PathBuf>> {
        let index = ScratchIndex::of_tree(self, tree, scratch)?;
        let rules = paths(&index.git("ls-files -z -- :(glob)**/.gitignore").bytes()?);
        index.git_aside("checkout-index -z --stdin")?.input(joined(&rules)).run()?;
        let listed = index.git_aside("ls-files -z --cached --ignored --exclude-per-directory=.gitignore")?.bytes()?;
        Ok(BTreeSet::from_iter(paths(&listed)))
    }
}

/// Keeps the modification time, by which git tells which entries it may trust without reading the file.
fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    let mut source = match File::open(from) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
        opened => opened?,
    };
    let mut copy = File::create(to)?;
    std::io::copy(&mut source, &mut copy)?;
    copy.set_modified(source.metadata()?.modified()?)
}
