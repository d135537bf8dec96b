//! The database of what people wrote: tables, queries and migrations.
//!
//! Queries are portable SQL over [`sql::Value`]; only [`sqlite`] and [`postgres`] name a driver. Text compares by its
//! bytes in both, and a query whose order reaches output leaves no tie open.

mod answers;
mod capture;
mod conventions;
mod corrections;
mod database;
mod erase;
mod history;
mod listing;
mod lookup_keys;
mod migrate;
mod offline;
mod packs;
mod pool;
mod postgres;
mod records;
mod repos;
mod sessions;
mod sql;
mod sqlite;
mod tasks;
mod teams;
mod tokens;
mod usage;

use std::cell::RefCell;
use std::path::Path;

use scholion_model::{Result, Time};

use crate::database::{Database, Mode};
use crate::postgres::Postgres;
use crate::sqlite::Sqlite;

pub use capture::TranscriptRow;
pub use database::Access;
pub use listing::RecordFilter;
pub use lookup_keys::LookupKey;
pub use records::{Numbered, RecordText, Written};
pub use sqlite::backups_of;
pub use tasks::{TaskMachine, WorkspaceRow};
pub use usage::Usage;

/// While this lives, the process keeps a connection for a while after a [`Store`] is dropped, for the next one to use.
#[must_use = "connections are closed when this is dropped"]
pub struct KeptConnections(());

pub fn keep_connections() -> KeptConnections {
    pool::turn(true);
    KeptConnections(())
}

impl Drop for KeptConnections {
    fn drop(&mut self) {
        pool::turn(false);
        sqlite::POOL.close_all();
        postgres::POOL.close_all();
    }
}

pub struct Store {
    db: Database,
    /// Of the captured records that nobody has confirmed, only this machine's are read. It is empty for none.
    reader: RefCell<String>,
    /// These are the snippets of the records that were read from a distant database. If one is needed, more will be.
    likely_snippets: RefCell<Vec<String>>,
}

impl Store {
    fn over(db: Database) -> Self {
        Self { db, reader: RefCell::default(), likely_snippets: RefCell::default() }
    }

    /// Names the machine whose unconfirmed records may be read, and that new ones belong to.
    pub fn read_as(&self, machine: &str) {
        self.reader.replace(machine.to_owned());
    }

    /// Opens the store at `path`, creating or migrating it as needed.
    pub fn open(path: &Path, access: Access) -> Result<Self> {
        let mut store = Self::over(Database::over(Sqlite::open(path, access)?));
        if access == Access::ReadOnly && !store.is_current()? {
            store.db = Database::over(Sqlite::in_memory(Some(path))?);
        }
        store.migrated()
    }

    /// Connects to the PostgreSQL database at `url`, and brings its tables up to date.
    pub fn connect(url: &str, access: Access) -> Result<Self> {
        Self::over(Database::over(Postgres::connect(url, access)?)).migrated()
    }

    /// Returns its path or its address, without any password.
    pub fn location(&self) -> String {
        self.db.driver.location()
    }

    /// Runs `work` as the only writer. It is on disk when this returns, or not stored at all.
    pub fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.transaction(Mode::Durable, work)
    }

    /// Like [`Self::write`], but a dry run takes everything back.
    pub fn write_unless<T>(&self, dry_run: bool, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.transaction(if dry_run { Mode::Trial } else { Mode::Durable }, work)
    }

    /// Like [`Self::write`], for bookkeeping that a power cut may lose: it does not wait for the disk.
    pub fn write_lightly<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.transaction(Mode::Light, work)
    }

    /// Runs `work` on one consistent state of the store.
    pub fn read<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.db.transaction(Mode::Read, work)
    }

    /// Runs `work`, which is brief, without asking a distant database the same thing twice. What others write meanwhile
    /// may go unseen, except inside a write.
    pub fn remembering<T>(&self, work: impl FnOnce() -> T) -> T {
        let result = self.db.remembering(work);
        self.likely_snippets.take();
        result
    }

    /// Call it after waiting for another process, whose writes must be seen.
    pub fn forget_answers(&self) {
        self.db.forget_answers();
    }

    /// Inside [`Self::remembering`], this gets all that `reads` asks of a distant database in a few trips, however much
    /// that is. `reads` is run several times, on answers that are at first empty, and so must change nothing.
    pub fn read_ahead(&self, reads: impl Fn() -> Result<()>) -> Result<()> {
        self.db.read_ahead(reads)
    }

    /// Reads all of the store, and fails if any of it is damaged.
    pub fn check_integrity(&self) -> Result<()> {
        self.db.driver.check_integrity()
    }

    /// Returns the clock that leases go by: the database's, where machines share one.
    pub fn now(&self) -> Time {
        self.db.driver.now()
    }
}
