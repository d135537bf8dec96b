//! The database of what people wrote: tables, queries and migrations.
//!
//! Queries are portable SQL over [`sql::Value`]; only [`sqlite`] names a driver. Results that reach output are
//! ordered by numbers or sorted in Rust, never by a text column, so no collation can change them.

mod conventions;
mod corrections;
mod cues;
mod erase;
mod history;
mod migrate;
mod packs;
mod records;
mod repos;
mod sessions;
mod sql;
mod sqlite;
mod tasks;
mod teams;

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use scholion_model::{Result, Time};

pub use cues::Cue;
pub use records::{Numbered, RecordText, Written};
pub use sqlite::Access;
pub use tasks::WorkspaceRow;

pub struct Store {
    db: sqlite::Database,
}

/// Where a store is copied to before it is migrated.
pub fn backups_of(store: &Path) -> std::path::PathBuf {
    store.with_file_name("backups")
}

impl Store {
    /// Opens the store at `path`, creating or migrating it as needed.
    pub fn open(path: &Path, access: Access) -> Result<Self> {
        let store = Self { db: sqlite::Database::open(path, access)? };
        store.migrate()?;
        Ok(store)
    }

    /// Runs `work` as the only writer. It is on disk when this returns, or not stored at all.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.transaction(sqlite::Mode::Durable, work)
    }

    /// Like [`Self::write`], but a dry run takes everything back.
    pub fn write_unless<T>(&self, dry_run: bool, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.transaction(if dry_run { sqlite::Mode::Trial } else { sqlite::Mode::Durable }, work)
    }

    /// Like [`Self::write`], for bookkeeping that a power cut may lose: it does not wait for the disk.
    pub fn write_lightly<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.transaction(sqlite::Mode::Light, work)
    }

    /// Runs `work` on one consistent state of the store.
    pub fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.transaction(sqlite::Mode::Read, work)
    }

    /// Reads all of the store, and fails if any of it is damaged.
    pub fn check_integrity(&self) -> Result<()> {
        self.db.check_integrity()
    }

    /// The clock that leases go by.
    pub fn now(&self) -> Time {
        Time(SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64))
    }
}
