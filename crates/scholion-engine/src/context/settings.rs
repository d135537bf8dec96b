//! What the environment says about where things are kept.

use std::path::PathBuf;

#[derive(Clone, Default)]
pub struct Settings {
    pub home: PathBuf,
    pub workspace_root: PathBuf,
    /// When set, it overrides the lease that each task was last written with.
    pub lease_secs: Option<i64>,
    pub reserve_secs: Option<i64>,
    /// This is the URL of the PostgreSQL database that machines share. Without one, the store is a file in the home.
    pub database_url: Option<String>,
    /// The git remote through which code then travels.
    pub remote: Option<String>,
    pub embed: Option<EmbedSettings>,
    /// No transcript is read, unless someone names it.
    pub is_capture_off: bool,
    /// The agent clients keep their settings and transcripts in these.
    pub client_folders: Vec<PathBuf>,
}

/// An endpoint to use instead of a model in this process.
#[derive(Clone)]
pub struct EmbedSettings {
    pub url: String,
    pub api_key: Option<String>,
    pub model: Option<String>,
}

impl Settings {
    /// Whether anything may have been stored yet.
    pub fn has_store(&self) -> bool {
        self.store_path().exists() || (self.database_url.is_some() && self.home.exists())
    }

    pub(crate) fn store_path(&self) -> PathBuf {
        self.home.join("scholion.db")
    }
}
