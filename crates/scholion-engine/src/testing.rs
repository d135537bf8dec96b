//! A registered git repo and a store in a scratch folder, for this crate's tests.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use scholion_model::{Record, Writer};
use scholion_vcs::Checkout;
use tempfile::TempDir;

use crate::context::caller::Caller;
use crate::context::settings::Settings;
use crate::context::{Context, open};
use crate::ops::init::{self, InitRequest};
use crate::ops::record::{self, RecordRequest};
use crate::records::draft::NewRecord;
use crate::records::lookup;
use crate::repos::location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::read;

pub(crate) struct Scratch {
    folder: TempDir,
    pub(crate) root: PathBuf,
}

impl Scratch {
    /// Makes a repo whose one commit holds these files.
    pub(crate) fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let repo = Self { root: folder.path().canonicalize().unwrap().join("shop"), folder };
        fs::create_dir(&repo.root).unwrap();
        repo.git("init -q -b main");
        repo.commit(files);
        init::init(&repo.context("claude"), &InitRequest::default()).unwrap();
        repo
    }

    /// Opens the store for an agent that is at the top of the repo.
    pub(crate) fn context(&self, agent: &str) -> Context {
        let (home, workspace_root) = (self.folder.path().join("av"), self.folder.path().join("ws"));
        let writer = Writer { agent: agent.to_owned(), ..Writer::default() };
        let caller = Caller { writer, folder: Some(self.root.clone()), ..Caller::default() };
        open::open_context(Settings { home, workspace_root, ..Settings::default() }, caller).unwrap()
    }

    pub(crate) fn checkout(&self) -> Checkout {
        Checkout::at(&self.root).unwrap()
    }

    pub(crate) fn working_copy(&self, cx: &Context) -> WorkingCopy {
        read::working_copy(cx, &location::locate(cx).unwrap(), None).unwrap()
    }

    pub(crate) fn record(&self, new: NewRecord) -> Record {
        let cx = self.context("claude");
        let reply = record::record(&cx, &RecordRequest { records: vec![new] }).unwrap();
        lookup::record_named(&cx, &reply.records[0].id).unwrap().record
    }

    pub(crate) fn write(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            fs::write(self.root.join(path), text).unwrap();
        }
    }

    /// Writes these files, commits all that there are, and returns the commit.
    pub(crate) fn commit(&self, files: &[(&str, &str)]) -> String {
        self.write(files);
        self.git("add -A");
        self.git("commit -q --allow-empty -m Change");
        self.git("rev-parse HEAD")
    }

    pub(crate) fn git(&self, words: &str) -> String {
        let mut git = Command::new("git");
        git.current_dir(&self.root).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let output = git
            .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
            .args(words.split(' '))
            .output()
            .unwrap();
        assert!(output.status.success(), "git {words}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }
}
