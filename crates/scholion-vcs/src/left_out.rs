//! What is on disk and stays out of a checkpoint, and why.

use std::collections::BTreeSet;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use scholion_model::{IoContext, Result};

use crate::Checkout;
use crate::git::{joined, paths};

/// This file in the checkout's git folder lists the files that were ignored until we switched the ignore rules.
pub(crate) const ONCE_IGNORED: &str = "scholion-once-ignored";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LeftOut {
    pub path: PathBuf,
    pub reason: Reason,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    InSubmodule,
    OldSubmodule,
    NestedRepo,
    TooLarge,
    Generated,
    LinkOutside,
    TakenOut,
    OnceIgnored,
    IgnoredByUser,
    KeyFile,
    Secret { line: usize },
    Rewritten,
}

impl LeftOut {
    pub(crate) fn new(path: &Path, reason: Reason) -> Self {
        Self { path: path.to_owned(), reason }
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (", self.path.display())?;
        match self.reason {
            Reason::InSubmodule => f.write_str("edits inside a submodule"),
            Reason::OldSubmodule => f.write_str("at an earlier commit; see `git submodule update`"),
            Reason::NestedRepo => f.write_str("another git repo"),
            Reason::TooLarge => f.write_str("untracked, and over the limit of 50 MiB"),
            Reason::Generated => f.write_str("installed or built"),
            Reason::LinkOutside => f.write_str("a link out of the repo"),
            Reason::TakenOut => f.write_str("taken out of git"),
            Reason::OnceIgnored => f.write_str("was ignored until the rules changed"),
            Reason::IgnoredByUser => f.write_str("ignored in the repo's own checkout"),
            Reason::KeyFile => f.write_str("named like a file of keys; `git add` it if it should land"),
            Reason::Secret { line } => write!(f, "seems to hold a key or password on line {line}"),
            Reason::Rewritten => {
                f.write_str("a binary file that keeps being rewritten; `git add` it if it should land")
            }
        }?;
        f.write_str(")")
    }
}

impl Checkout {
    pub(crate) fn once_ignored(&self) -> BTreeSet<PathBuf> {
        BTreeSet::from_iter(paths(&fs::read(self.git_dir.join(ONCE_IGNORED)).unwrap_or_default()))
    }

    /// Keeps these files out of checkpoints until someone adds them to git.
    pub(crate) fn add_once_ignored(&self, new: Vec<PathBuf>) -> Result<()> {
        let file = self.git_dir.join(ONCE_IGNORED);
        let all: Vec<PathBuf> = self.once_ignored().into_iter().chain(new).collect();
        fs::write(&file, joined(&all)).doing("write", &file)
    }
}
