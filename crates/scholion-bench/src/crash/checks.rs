//! What must hold after a kill.

use std::path::Path;

use crate::lab::Result;

pub(super) fn check_database(path: &Path) -> Result<()> {
    let database = rusqlite::Connection::open_with_flags(path, rusqlite::OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let verdict: String = database.query_row("PRAGMA integrity_check", [], |row| row.get(0))?;
    require(verdict == "ok", &format!("{}: {verdict}", path.display()))
}

pub(super) fn require(holds: bool, fault: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(fault.into()) }
}
