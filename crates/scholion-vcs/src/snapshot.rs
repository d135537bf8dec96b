//! A checkout's files as a git tree.

use std::path::{Path, PathBuf};

use scholion_model::Result;

use crate::git::joined;
use crate::scratch_index::ScratchIndex;
use crate::{Checkout, LeftOut, Status};

pub struct Snapshot {
    pub tree: String,
    /// The files in the tree that were never added to git.
    pub untracked: Vec<PathBuf>,
    pub left_out: Vec<LeftOut>,
    pub(crate) index: ScratchIndex,
    pub(crate) sparse: Vec<PathBuf>,
}

impl Checkout {
    /// Writes the files to git's objects. `scratch` is a folder for the index that this needs.
    pub fn snapshot(&self, status: &Status, scratch: &Path) -> Result<Snapshot> {
        let index = ScratchIndex::copy_of(self, scratch)?;
        // Deletions go first, since a folder may have become a file or a link.
        if !status.deleted.is_empty() {
            index.git("update-index --force-remove -z --stdin").input(joined(&status.deleted)).run()?;
        }
        let newer: Vec<&PathBuf> = status.edited.iter().chain(&status.untracked).collect();
        if !newer.is_empty() {
            let words =
                "-c core.safecrlf=false -c core.ignoreCase=false update-index --add --remove --replace -z --stdin";
            index.git(words).input(joined(&newer)).run()?;
        }
        Ok(Snapshot {
            tree: index.git("write-tree").line()?,
            untracked: status.untracked.clone(),
            left_out: status.left_out.clone(),
            sparse: status.sparse.clone(),
            index,
        })
    }
}
