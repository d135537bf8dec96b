//! The SQLite driver.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql, params_from_iter};
use scholion_model::text::sqlite_read_only_uri;
use scholion_model::{Code, Error, IoContext, Result, Time};

use crate::database::{Access, Driver, Mode};
use crate::pool::Pool;
use crate::sql::{Row, Value};

const DAMAGED: &str = "it is damaged and was left as it is; move it aside, then `av import` your last export";
const BUSY_PAUSE: Duration = Duration::from_millis(2);
/// That is about a minute in all, which outlasts the largest import.
const BUSY_TRIES: i32 = 30_000;
const HURRIED_WAIT: Duration = Duration::from_millis(300);
const SHORT_LOG_BYTES: u64 = 400 << 10;
/// Without `fullfsync`, macOS leaves a write in the drive's cache.
const SETTINGS: &str = "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON";
/// A large import writes all over the indexes, and would read each page again and again. Only what is used is taken.
const CACHE: &str = "PRAGMA cache_size = -48000";

/// While a connection is open the log is not folded into the file, so none is kept for long.
pub(crate) static POOL: Pool<Connection> = Pool::new(Duration::from_secs(2));

pub(crate) struct Sqlite {
    access: Access,
    connection: Connection,
    path: PathBuf,
    /// It is set for a connection that may be used again.
    pool_key: Option<String>,
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        let is_reusable = |_: &&String| crate::pool::is_on() && self.connection.is_autocommit();
        if let Some(key) = self.pool_key.as_ref().filter(is_reusable)
            && let Ok(stand_in) = Connection::open_in_memory()
        {
            POOL.give_back(key, std::mem::replace(&mut self.connection, stand_in));
        }
    }
}

impl Sqlite {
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
            connection.set_prepared_statement_cache_capacity(64);
            connection.execute_batch(&format!("{SETTINGS}; {CACHE}")).map(|()| connection)
        };
        // Another file may have been put in its place.
        let file = path.metadata().ok().filter(|_| access == Access::Patient);
        let pool_key = file.map(|file| format!("{} {}", path.display(), file.ino()));
        let kept = pool_key.as_ref().and_then(|key| POOL.take(key));
        let connection = kept.map_or_else(open, Ok).map_err(|error| explain(path, &error))?;
        Ok(Self { access, connection, path: path.to_owned(), pool_key })
    }

    /// Returns a database that is gone with this process: a copy of the one at `path`, or else an empty one.
    pub(crate) fn in_memory(path: Option<&Path>) -> Result<Self> {
        let open = || -> rusqlite::Result<Connection> {
            let mut copy = Connection::open_in_memory()?;
            if let Some(path) = path {
                rusqlite::backup::Backup::new(&open_read_only(path)?, &mut copy)?.step(-1)?;
            }
            Ok(copy)
        };
        let path = path.unwrap_or(Path::new("memory"));
        let connection = open().map_err(|error| explain(path, &error))?;
        Ok(Self { access: Access::ReadOnly, connection, path: path.to_owned(), pool_key: None })
    }

    /// Switching needs an exclusive lock, for which SQLite does not always wait by itself.
    fn use_wal(&self) -> Result<()> {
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

    /// Writes a consistent copy into the folder of backups, unless one of that name is there.
    fn back_up(&self, name: &str) -> Result<()> {
        let folder = backups_of(&self.path);
        let (draft, copy) = (folder.join("draft"), folder.join(name));
        let turn = fs::create_dir_all(&folder).and_then(|()| File::open(&folder)).doing("create", &folder)?;
        turn.lock().doing("lock", &folder)?;
        if copy.exists() {
            return Ok(());
        }
        // A killed process may have left these.
        let _ = [&draft, &folder.join("draft-journal")].map(fs::remove_file);
        self.execute("VACUUM INTO ?1", &[Value::Text(draft.display().to_string())])?;
        File::open(&draft)
            .and_then(|file| file.sync_all())
            .and_then(|()| fs::rename(&draft, &copy))
            .and_then(|()| turn.sync_all())
            .doing("write", &copy)
    }

    fn script(&self, sql: &str) -> Result<()> {
        self.check(self.connection.execute_batch(sql))
    }

    fn first<T: rusqlite::types::FromSql>(&self, sql: &str) -> Result<T> {
        self.check(self.connection.query_row(sql, [], |row| row.get(0)))
    }

    fn check<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        result.map_err(|error| {
            // A hook that has waited once does not wait again.
            if self.access == Access::Hurried && error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) {
                let _ = self.connection.busy_timeout(Duration::ZERO);
            }
            explain(&self.path, &error)
        })
    }
}

impl Driver for Sqlite {
    fn begin(&self, mode: Mode) -> Result<()> {
        self.script(match mode {
            Mode::Read => "BEGIN",
            Mode::Light => "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
            Mode::Durable | Mode::Trial => "BEGIN IMMEDIATE",
        })
    }

    fn end(&self, mode: Mode, commit: bool) -> Result<()> {
        let ended = if commit { self.script("COMMIT") } else { Ok(()) };
        if !self.connection.is_autocommit() {
            self.script("ROLLBACK")?;
        }
        if mode == Mode::Light {
            self.script(SETTINGS)?;
        }
        ended
    }

    fn define(&self, sql: &str) -> Result<()> {
        self.script(sql)
    }

    fn execute(&self, sql: &str, args: &[Value]) -> Result<bool> {
        let mut statement = self.check(self.connection.prepare_cached(sql))?;
        Ok(self.check(statement.execute(params_from_iter(args)))? > 0)
    }

    fn query(&self, sql: &str, args: &[Value], visit: &mut dyn FnMut(Row) -> Result<()>) -> Result<()> {
        let mut statement = self.check(self.connection.prepare_cached(sql))?;
        let width = statement.column_count();
        let mut rows = self.check(statement.query(params_from_iter(args)))?;
        while let Some(row) = self.check(rows.next())? {
            let values: rusqlite::Result<Vec<Value>> = (0..width).map(|at| row.get_ref(at).map(owned)).collect();
            visit(Row(self.check(values)?.into_iter()))?;
        }
        Ok(())
    }

    fn has_table(&self, name: &str) -> Result<bool> {
        self.first(&format!("SELECT COUNT(*) > 0 FROM sqlite_master WHERE type = 'table' AND name = '{name}'"))
    }

    fn prepare_to_migrate(&self, version: usize) -> Result<()> {
        if self.access == Access::ReadOnly {
            return Ok(());
        }
        if version > 0 {
            self.back_up(&format!("format-{version}.db"))?;
        }
        self.use_wal()
    }

    fn check_integrity(&self) -> Result<()> {
        match self.first::<String>("PRAGMA integrity_check(1)")? {
            verdict if verdict == "ok" => Ok(()),
            fault => Err(Error::new(Code::StoreFailed, format!("{}: {fault}", self.path.display()), DAMAGED)),
        }
    }

    fn scrub(&self) -> Result<Option<&'static str>> {
        self.script("PRAGMA secure_delete = ON; VACUUM")?;
        let is_busy: bool = self.first("PRAGMA wal_checkpoint(TRUNCATE)")?;
        Ok(is_busy.then_some("the store's write-ahead log, which another process is reading; purge again later"))
    }

    fn now(&self) -> Time {
        Time(SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64))
    }

    fn location(&self) -> String {
        self.path.display().to_string()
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
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => "check that its disk has room, then try again",
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => DAMAGED,
        _ => "check that AV_HOME is a folder you can write to",
    };
    Error::new(Code::StoreFailed, format!("cannot use the store at {}: {error}", path.display()), hint)
}

/// Where a store is copied to before it is migrated.
pub fn backups_of(store: &Path) -> std::path::PathBuf {
    store.with_file_name("backups")
}
