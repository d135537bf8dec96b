//! The SQLite driver.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql, params_from_iter};
use scholion_model::text::sqlite_read_only_uri;
use scholion_model::{Code, Error, IoContext, Result};

use crate::sql::{FromValue, Row, Value};

const DAMAGED: &str = "it is damaged and was left as it is; move it aside, then `av import` your last export";
const BUSY_PAUSE: Duration = Duration::from_millis(2);
/// About a minute in all, which outlasts the largest import.
const BUSY_TRIES: i32 = 30_000;
const HURRIED_WAIT: Duration = Duration::from_millis(300);
const SHORT_LOG_BYTES: u64 = 400 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Read,
    Light,
    Durable,
    Trial,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Waits for other writers.
    Patient,
    /// Waits for them only a moment, and not at all once that has failed.
    Hurried,
    /// For a folder that cannot be written.
    ReadOnly,
}

pub(crate) struct Database {
    access: Access,
    connection: Connection,
    path: PathBuf,
}

impl Database {
    pub(crate) fn open(path: &Path, access: Access) -> Result<Self> {
        let open = || -> rusqlite::Result<Connection> {
            let mut connection =
                if access == Access::ReadOnly { open_read_only(path) } else { Connection::open(path) }?;
            if access == Access::Hurried {
                connection.busy_timeout(HURRIED_WAIT)?;
                // Folding the log into the file waits for the disk four times, so a short one is left for later.
                let is_short = path.with_extension("db-wal").metadata().map_or(true, |log| log.len() < SHORT_LOG_BYTES);
                connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_short)?;
            } else {
                // SQLite's own back-off sleeps longer and longer, which starves the writer that has waited most.
                connection.busy_handler(Some(pause))?;
            }
            Ok(connection)
        };
        let db = Self { access, connection: open().map_err(|error| explain(path, &error))?, path: path.to_owned() };
        db.connection.set_prepared_statement_cache_capacity(64);
        db.script("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")?;
        Ok(db)
    }

    /// Switching needs an exclusive lock, for which SQLite does not always wait by itself.
    pub(crate) fn use_wal(&self) -> Result<()> {
        let mut tries = 0;
        loop {
            match self.connection.execute_batch("PRAGMA journal_mode = WAL") {
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && self.access == Access::Patient
                        && pause(tries) =>
                {
                    tries += 1
                }
                result => return self.check(result),
            }
        }
    }

    pub(crate) fn check_integrity(&self) -> Result<()> {
        match self.value::<String>("PRAGMA integrity_check(1)", &[])?.filter(|verdict| verdict != "ok") {
            Some(fault) => Err(Error::new(Code::StoreFailed, format!("{}: {fault}", self.path.display()), DAMAGED)),
            None => Ok(()),
        }
    }

    /// Writes a consistent copy into the folder of backups, unless one of that name is there.
    pub(crate) fn back_up(&self, name: &str) -> Result<()> {
        let folder = crate::backups_of(&self.path);
        let (draft, copy) = (folder.join(format!("{name}.{}", std::process::id())), folder.join(name));
        if !copy.exists() {
            std::fs::create_dir_all(&folder).doing("create", &folder)?;
            self.execute("VACUUM INTO ?1", &[Value::Text(draft.display().to_string())])?;
            std::fs::File::open(&draft)
                .and_then(|file| file.sync_all())
                .and_then(|()| std::fs::rename(&draft, &copy))
                .doing("write", &copy)?;
        }
        Ok(())
    }

    pub(crate) fn scrub(&self) -> Result<bool> {
        self.script("PRAGMA secure_delete = ON; VACUUM")?;
        Ok(self.value::<i64>("PRAGMA wal_checkpoint(TRUNCATE)", &[])? == Some(0))
    }

    pub(crate) fn has_table(&self, name: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?1";
        Ok(self.value::<i64>(sql, &[Value::Text(name.to_owned())])?.is_some())
    }

    /// A transaction inside another one is part of it.
    pub(crate) fn transaction<T>(&self, mode: Mode, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.connection.is_autocommit() {
            return work();
        }
        let begin = match mode {
            Mode::Read => "BEGIN",
            Mode::Light => "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
            Mode::Durable | Mode::Trial => "BEGIN IMMEDIATE",
        };
        let end = if mode == Mode::Trial { "ROLLBACK" } else { "COMMIT" };
        let result = self.script(begin).and_then(|()| work()).and_then(|value| self.script(end).map(|()| value));
        if !self.connection.is_autocommit() {
            self.script("ROLLBACK")?;
        }
        if mode == Mode::Light {
            self.script("PRAGMA synchronous = FULL")?;
        }
        result
    }

    pub(crate) fn script(&self, sql: &str) -> Result<()> {
        self.check(self.connection.execute_batch(sql))
    }

    /// Returns whether any row changed.
    pub(crate) fn execute(&self, sql: &str, args: &[Value]) -> Result<bool> {
        let mut statement = self.check(self.connection.prepare_cached(sql))?;
        Ok(self.check(statement.execute(params_from_iter(args)))? > 0)
    }

    pub(crate) fn insert(&self, (sql, args): (String, Vec<Value>)) -> Result<bool> {
        self.execute(&sql, &args)
    }

    pub(crate) fn rows<T>(&self, sql: &str, args: &[Value], read: impl Fn(&mut Row) -> Result<T>) -> Result<Vec<T>> {
        let mut statement = self.check(self.connection.prepare_cached(sql))?;
        let width = statement.column_count();
        let mut rows = self.check(statement.query(params_from_iter(args)))?;
        let mut found = Vec::new();
        while let Some(row) = self.check(rows.next())? {
            let values: rusqlite::Result<Vec<Value>> = (0..width).map(|at| row.get_ref(at).map(owned)).collect();
            found.push(read(&mut Row(self.check(values)?.into_iter()))?);
        }
        Ok(found)
    }

    pub(crate) fn row<T>(&self, sql: &str, args: &[Value], read: impl Fn(&mut Row) -> Result<T>) -> Result<Option<T>> {
        Ok(self.rows(sql, args, read)?.into_iter().next())
    }

    /// The first column of the first row; `None` for no row or for NULL.
    pub(crate) fn value<T: FromValue>(&self, sql: &str, args: &[Value]) -> Result<Option<T>> {
        Ok(self.row(sql, args, Row::take::<Option<T>>)?.flatten())
    }

    fn check<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        result.map_err(|error| {
            if self.access == Access::Hurried && error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) {
                let _ = self.connection.busy_timeout(Duration::ZERO);
            }
            explain(&self.path, &error)
        })
    }
}

fn open_read_only(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(
        sqlite_read_only_uri(path, path.with_extension("db-wal").exists()),
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI,
    )
}

fn pause(tries: i32) -> bool {
    std::thread::sleep(BUSY_PAUSE);
    tries < BUSY_TRIES
}

fn owned(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Integer(n) => Value::Int(n),
        ValueRef::Text(text) => Value::Text(String::from_utf8_lossy(text).into_owned()),
        ValueRef::Null | ValueRef::Real(_) | ValueRef::Blob(_) => Value::Null,
    }
}

impl ToSql for Value {
    fn to_sql(&self, to: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Value::Null => to.assign_null(),
            Value::Int(n) => to.assign_int(*n),
            Value::Text(text) => to.assign_transient_text(text),
        }
    }
}

fn explain(path: &Path, error: &rusqlite::Error) -> Error {
    let hint = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => "another process is holding it; try again",
        Some(ErrorCode::DiskFull) => "free some disk space and try again",
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => DAMAGED,
        _ => "check that AV_HOME is a folder you can write to",
    };
    Error::new(Code::StoreFailed, format!("cannot use the store at {}: {error}", path.display()), hint)
}
