//! What a machine keeps of a shared store, so that a record finds its repo and its task while the database is down.
//!
//! It is never written back, and whatever it allowed is checked again against the real store.

use scholion_model::{Error, Result};

use crate::Store;
use crate::database::Database;
use crate::sql::{Value, args};
use crate::sqlite::Sqlite;

const OWN_TASKS: &str = "IN (SELECT task_id FROM workspaces WHERE machine = ?1)";

/// Returns each table with the rows to keep of it.
fn kept() -> [(&'static str, String); 5] {
    [
        ("repos", "id IN (SELECT repo_id FROM checkouts WHERE machine = ?1)".to_owned()),
        ("checkouts", "machine = ?1".to_owned()),
        ("tasks", format!("id {OWN_TASKS}")),
        ("workspaces", "machine = ?1".to_owned()),
        ("bindings", format!("task_id {OWN_TASKS}")),
    ]
}

impl Store {
    /// It is `None` if nothing was written since this was last asked.
    pub fn offline_snapshot(&self, machine: &str) -> Result<Option<Vec<u8>>> {
        if !self.db.has_written.take() {
            return Ok(None);
        }
        let rows = |(table, filter): &(&str, String)| {
            let sql = format!("SELECT * FROM {table} WHERE {filter}");
            self.db.rows(&sql, args![machine], |row| Ok(row.0.as_slice().to_vec()))
        };
        let read_all = || kept().iter().map(rows).collect::<Result<Vec<_>>>();
        let tables = self.remembering(|| self.read_ahead(|| read_all().map(drop)).and_then(|()| read_all()))?;
        serde_json::to_vec(&tables).map(Some).map_err(Error::unexpected)
    }

    /// Returns a store in memory that holds just that.
    pub fn from_offline_snapshot(offline_snapshot: &[u8]) -> Result<Self> {
        let tables: Vec<Vec<Vec<Value>>> = serde_json::from_slice(offline_snapshot).map_err(Error::unexpected)?;
        let store = Self::over(Database::over(Sqlite::in_memory(None)?)).migrated()?;
        store.db.driver.define("PRAGMA foreign_keys = OFF")?;
        for ((table, _), rows) in kept().iter().zip(tables) {
            let columns: Option<usize> = store.db.value("SELECT COUNT(*) FROM pragma_table_info(?1)", args![table])?;
            for mut row in rows {
                // One that was written before a migration lacks the newest columns.
                row.resize(columns.unwrap_or(0), Value::Null);
                store.db.execute(&format!("INSERT INTO {table} VALUES ({})", vec!["?"; row.len()].join(", ")), &row)?;
            }
        }
        Ok(store)
    }
}
