//! A real git repo in a scratch folder, for this crate's tests.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use crate::Checkout;

pub(crate) struct Scratch {
    folder: TempDir,
    pub(crate) checkout: Checkout,
}

impl Scratch {
    /// Makes a repo whose one commit holds these files, apart from ignored ones.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().join("repo");
        assert!(Command::new("git").args(["init", "-q", "-b", "main"]).arg(&root).status().unwrap().success());
        let repo = Self { checkout: Checkout::at(&root).unwrap(), folder };
        for (path, text) in files {
            repo.write(path, text);
        }
        repo.commit("Start");
        repo
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.checkout.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Commits every file, and returns the commit.
    pub(crate) fn commit(&self, message: &str) -> String {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub(crate) fn git(&self, args: &[&str]) -> String {
        let git = self.checkout.git("-c commit.gpgSign=false").args(args).acting_as("test");
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").line().unwrap()
    }

    pub(crate) fn scratch(&self) -> PathBuf {
        self.folder.path().join("scratch")
    }
}
