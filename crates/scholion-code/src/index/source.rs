//! What the index asks of a repo.

use scholion_model::Result;

/// This is where the index reads a repo from.
pub trait Source {
    /// Returns the (path, blob id) of each file of a commit.
    fn files(&self, commit: &str) -> Result<Vec<(String, String)>>;
    /// Returns the bytes of (path, blob id) pairs; `None` where a blob is too large.
    fn read(&self, files: &[(&str, &str)]) -> Result<Vec<Option<Vec<u8>>>>;
    fn recent_commits(&self, commit: &str, limit: usize) -> Result<Vec<String>>;
    fn describe_commits(&self, ids: &[&str]) -> Result<Vec<PastCommit>>;
    /// Anything besides the commit that its history depends on.
    fn history_mark(&self) -> String;
}

/// A commit as its repo describes it.
pub struct PastCommit {
    pub id: String,
    pub message: String,
    pub paths: Vec<String>,
}
