//! One SQLite file of the index.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row};
use scholion_model::text::sqlite_read_only_uri;
use scholion_model::{Code, Error, IoContext, Result};
use serde::{Serialize, de::DeserializeOwned};

/// This is part of each file's name. Raise it with any change to the tables, the outlines or the words.
const FORMAT: u32 = 4;

const HURRIED_WAIT: Duration = Duration::from_millis(50);

const POSTINGS: &str = "CREATE TABLE IF NOT EXISTS postings (
    term INTEGER NOT NULL, first_doc INTEGER NOT NULL, hits BLOB NOT NULL, PRIMARY KEY (term, first_doc)
) WITHOUT ROWID;";

pub(super) struct Database {
    connection: Connection,
    /// Its user would rather do without the index than wait for it.
    pub(super) is_hurried: bool,
    /// Shared while the file is open, so that a reset waits for its readers.
    _in_use: Option<File>,
}

/// Deletes every index in `folder`, once nobody is using it.
pub fn reset_index(folder: &Path) -> Result<()> {
    let lock = lock_file(folder).doing("write in", folder)?;
    tracing::debug_span!("lock", file = %folder.display()).in_scope(|| lock.lock()).doing("lock", folder)?;
    for entry in folder.read_dir().doing("read", folder)?.flatten().filter(|entry| entry.file_name() != "lock") {
        fs::remove_file(entry.path()).doing("remove", &entry.path())?;
    }
    Ok(())
}

/// Nothing reads them again, and format 1 may hold the clear text of encrypted files.
fn remove_older_formats(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name();
        if (1..FORMAT).any(|older| name.to_string_lossy().contains(&format!("-{older}.db"))) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn copy_in_memory(path: &Path) -> rusqlite::Result<Connection> {
    let uri = sqlite_read_only_uri(path, path.with_extension("db-wal").exists());
    let stored = Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
    let mut copy = Connection::open_in_memory()?;
    rusqlite::backup::Backup::new(&stored, &mut copy)?.step(-1)?;
    Ok(copy)
}

fn lock_file(folder: &Path) -> std::io::Result<File> {
    fs::create_dir_all(folder)?;
    File::options().create(true).append(true).open(folder.join("lock"))
}

impl Database {
    /// Works on a copy in memory where the folder cannot be written: slower, with the same results.
    pub(super) fn open(folder: &Path, name: &str, schema: &str) -> Result<Self> {
        let in_use = lock_file(folder).and_then(|file| file.lock_shared().map(|()| file)).ok();
        let path = folder.join(format!("{name}-{FORMAT}.db"));
        let mut connection = match in_use {
            Some(_) => Connection::open(path),
            None => copy_in_memory(&path).or_else(|_| Connection::open_in_memory()),
        }
        .map_err(failed)?;
        connection.busy_handler(Some(pause)).map_err(failed)?;
        let db = Self { connection, is_hurried: false, _in_use: in_use };
        db.script("PRAGMA synchronous = NORMAL")?;
        if db.row("PRAGMA user_version", [], |row| row.get::<_, u32>(0))? != Some(FORMAT) {
            remove_older_formats(folder);
            // SQLite does not always wait for the lock that this switch needs.
            let switch = || db.connection.execute_batch("PRAGMA journal_mode = WAL");
            let mut tries = 0;
            while switch().is_err_and(|error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
                && pause(tries)
            {
                tries += 1;
            }
            db.write(|| db.script(&format!("{POSTINGS} {schema} PRAGMA user_version = {FORMAT}")))?;
        }
        Ok(db)
    }

    /// From here on, it waits only a moment for another writer.
    pub(super) fn hurry(&mut self) -> Result<()> {
        self.is_hurried = true;
        self.connection.busy_timeout(HURRIED_WAIT).map_err(failed)
    }

    pub(super) fn write<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.script("BEGIN IMMEDIATE")?;
        let result = work().and_then(|value| self.script("COMMIT").map(|()| value));
        if !self.connection.is_autocommit() {
            self.script("ROLLBACK")?;
        }
        result
    }

    pub(super) fn script(&self, sql: &str) -> Result<()> {
        let _span = logged(sql).entered();
        self.connection.execute_batch(sql).map_err(failed)
    }

    pub(super) fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        let _span = logged(sql).entered();
        self.connection
            .prepare_cached(sql)
            .and_then(|mut statement| statement.execute(params))
            .map(drop)
            .map_err(failed)
    }

    pub(super) fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        let _span = logged(sql).entered();
        self.connection
            .prepare_cached(sql)
            .and_then(|mut statement| statement.query_row(params, read).optional())
            .map_err(failed)
    }

    pub(super) fn each_row(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> rusqlite::Result<()>,
    ) -> Result<()> {
        let _span = logged(sql).entered();
        let mut statement = self.connection.prepare_cached(sql).map_err(failed)?;
        let mut rows = statement.query(params).map_err(failed)?;
        while let Some(row) = rows.next().map_err(failed)? {
            visit(row).map_err(failed)?;
        }
        Ok(())
    }

    /// Returns the one value that [`encode`] wrote in the first column.
    pub(super) fn value<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        self.row(sql, params, |row| decoded(row, 0))
    }
}

pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(value).map_err(damaged)
}

pub(super) fn decoded<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
    postcard::from_bytes(row.get_ref(column)?.as_blob()?).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(column, rusqlite::types::Type::Blob, Box::new(error))
    })
}

/// Only the statement is logged, and never the values that are bound to it.
fn logged(sql: &str) -> tracing::Span {
    tracing::debug_span!("index_sql", statement = scholion_model::text::one_line(sql))
}

/// Waits for up to ten minutes: another process may be indexing a large repo for the first time.
fn pause(tries: i32) -> bool {
    std::thread::sleep(Duration::from_millis(3));
    tries < 200_000
}

pub(super) fn damaged(reason: impl std::fmt::Display) -> Error {
    Error::new(Code::IndexDamaged, format!("the search index is damaged: {reason}"), "rebuild it with `av reindex`")
}

fn failed(error: rusqlite::Error) -> Error {
    use ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, ReadOnly, SystemIoFailure};
    if let Some(CannotOpen | DatabaseBusy | DiskFull | ReadOnly | SystemIoFailure) = error.sqlite_error_code() {
        let hint = "check that AV_HOME can be written and that its disk has room";
        return Error::new(Code::Failed, format!("cannot use the search index: {error}"), hint);
    }
    damaged(error)
}
