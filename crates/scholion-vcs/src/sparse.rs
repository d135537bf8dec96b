//! Sparse checkouts, in which a missing file is not a deleted one.

use std::path::{Path, PathBuf};

use scholion_model::Result;

use crate::Checkout;
use crate::git::{entries, joined, to_path};
use crate::scratch_index::ScratchIndex;

impl Checkout {
    pub(crate) fn is_sparse(&self) -> Result<bool> {
        let has_patterns = self.git_dir.join("info/sparse-checkout").exists();
        Ok(has_patterns && self.is_set("core.sparseCheckout")?)
    }

    /// Returns those of `paths` that the checkout's patterns leave off the disk.
    pub(crate) fn outside_sparse_patterns(&self, paths: &[PathBuf], scratch: &Path) -> Result<Vec<PathBuf>> {
        if paths.is_empty() || !self.is_sparse()? {
            return Ok(Vec::new());
        }
        // `sparse-checkout check-rules` needs git 2.41, so the patterns are applied to an index of just these paths.
        let index = ScratchIndex::empty(self, scratch)?;
        let blob = self.git("hash-object --stdin").line()?;
        let rows: Vec<PathBuf> = paths.iter().map(|path| index_row("100644", &blob, path)).collect();
        index.git("-c index.sparse=false update-index -z --index-info").input(joined(&rows)).run()?;
        index.git_aside("-c index.sparse=false sparse-checkout reapply")?.run()?;
        let listed = index.git_aside("-c index.sparse=false ls-files -z -t")?.bytes()?;
        Ok(entries(&listed)
            .filter_map(|entry| entry.strip_prefix(b"S "))
            .map(|path| to_path(path).to_owned())
            .collect())
    }
}

/// One line of input for `git update-index --index-info`.
pub(crate) fn index_row(mode: &str, object: &str, path: &Path) -> PathBuf {
    let mut row = std::ffi::OsString::from(format!("{mode} {object}\t"));
    row.push(path);
    row.into()
}
