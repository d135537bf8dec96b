//! OpenCode keeps all its sessions in one SQLite file. A session's path is that file's, followed by the session's id.

use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use scholion_model::{Error, Result, Time};
use serde_json::{Value, json};

use crate::event::{Header, Position};
use crate::lines::{self, LONGEST_LINE};
use crate::paths::name_of;

/// The parts of a session count as its lines, and their lengths as its bytes. A model's summary has no role.
const PARTS: &str = "SELECT octet_length(part.data), part.time_created,
        iif(message.data ->> 'summary' IS 1, '', message.data ->> 'role'), iif(octet_length(part.data) < ?2, part.data, '')
    FROM part JOIN message ON message.id = part.message_id WHERE part.session_id = ?1
    ORDER BY message.time_created, message.id, part.id";

/// A part is given its time under this key, in milliseconds.
pub(crate) const TIME: &str = "time_created";

pub(crate) struct Database {
    connection: Connection,
    file: PathBuf,
}

/// Returns the database that the path is a session of, if it is one.
pub(crate) fn file_of(session: &Path) -> Option<&Path> {
    session.parent().filter(|file| file.is_file())
}

impl Database {
    pub(crate) fn open(file: &Path) -> Result<Self> {
        // With no log beside it nobody is writing, and reading in the usual way would leave one there.
        let mut log = file.as_os_str().to_owned();
        log.push("-wal");
        let mode = if Path::new(&log).exists() { "mode=ro" } else { "immutable=1" };
        let address = format!("file:{}?{mode}", percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
        let connection =
            Connection::open_with_flags(address, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI);
        Ok(Self { connection: connection.map_err(|error| unread(file, &error))?, file: file.to_owned() })
    }

    /// Returns the sessions that `parent` started, or else those that a person did, each with when it last changed.
    pub(crate) fn sessions(&self, parent: Option<&str>) -> Result<Vec<(PathBuf, Time)>> {
        let list = || {
            let mut query =
                self.connection.prepare("SELECT id, time_updated FROM session WHERE parent_id IS ?1 ORDER BY id")?;
            query
                .query_map([parent], |row| Ok((self.file.join(row.get::<_, String>(0)?), Time(row.get(1)?))))?
                .collect()
        };
        self.checked(list())
    }

    /// Returns the session's header and its size.
    pub(crate) fn header(&self, session: &Path) -> Result<Option<(Header, u64)>> {
        let query = "SELECT directory, time_created, parent_id IS NOT NULL,
                (SELECT coalesce(sum(octet_length(data)), 0) FROM part WHERE session_id = ?1) FROM session WHERE id = ?1";
        let read = |row: &rusqlite::Row<'_>| {
            let (session, folder, started_at) = (name_of(session).to_owned(), row.get(0)?, Time(row.get(1)?));
            let header = Header { session, folder, started_at, is_subagent: row.get(2)?, ..Header::default() };
            Ok((header, row.get::<_, i64>(3)?.cast_unsigned()))
        };
        self.checked(self.connection.query_row(query, [name_of(session)], read).optional())
    }

    /// Hands over each part that ends after `offset`, with where it ends. It is `None` if it cannot be read.
    pub(crate) fn each_part(
        &self,
        session: &Path,
        offset: u64,
        visit: &mut dyn FnMut(Option<Value>, Position) -> Result<bool>,
    ) -> Result<()> {
        let mut query = self.checked(self.connection.prepare(PARTS))?;
        let mut rows = self.checked(query.query((name_of(session), LONGEST_LINE.cast_signed())))?;
        let mut end = Position::default();
        while let Some(row) = self.checked(rows.next())? {
            let (length, at, role, data): (i64, i64, Option<String>, String) = self.checked(row.try_into())?;
            end = Position { offset: end.offset + length.cast_unsigned(), lines: end.lines.saturating_add(1) };
            if end.offset <= offset {
                continue;
            }
            let mut part = lines::parse(data.as_bytes());
            if let Some(part) = &mut part {
                (part["role"], part[TIME]) = (json!(role), json!(at));
            }
            if !visit(part, end)? {
                break;
            }
        }
        Ok(())
    }

    fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        result.map_err(|error| unread(&self.file, &error))
    }
}

fn unread(file: &Path, error: &rusqlite::Error) -> Error {
    let reason = scholion_model::text::one_line(error.to_string().split(" in SELECT").next().unwrap_or(""));
    Error::bad_input(format!("{} was not read as OpenCode's database: {reason}", file.display()), "name a transcript")
}
