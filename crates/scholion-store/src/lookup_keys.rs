//! Ways to a record that the search index does not have.

use scholion_model::{Record, Result};

use crate::Store;
use crate::sql::{Row, args};

#[derive(Debug, Clone, Copy)]
pub enum LookupKey {
    /// A path or a symbol that its kept diff changes.
    Change,
    /// A word of its error.
    Error,
    /// A path at which it was confirmed.
    Confirmed,
    /// An error that the fix in it got past.
    Fix,
    /// This key, which is empty, marks a fix that several sessions needed.
    RecurringFix,
}

impl LookupKey {
    fn name(self) -> &'static str {
        match self {
            Self::Change => "change",
            Self::Error => "error",
            Self::Confirmed => "confirmed",
            Self::Fix => "fix",
            Self::RecurringFix => "recurring_fix",
        }
    }
}

impl Store {
    pub fn add_lookup_key(&self, record: &Record, kind: LookupKey, key: &str) -> Result<()> {
        let sql = "INSERT INTO cues (repo_id, kind, cue, record_id) VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING";
        self.db.execute(sql, args![record.repo_id, kind.name(), indexed(key), record.id]).map(drop)
    }

    /// Returns the numbers of the records with that key.
    pub fn records_with_key(&self, repo_id: &str, kind: LookupKey, key: &str) -> Result<Vec<usize>> {
        if self.db.is_remembering() {
            // All keys of one kind take one trip, where each by itself would take its own.
            let sql = "SELECT cue, number FROM cues JOIN records ON id = record_id WHERE cues.repo_id = ?1 AND cues.kind = ?2";
            let all = self.db.rows(sql, args![repo_id, kind.name()], |row| Ok((row.take::<String>()?, row.take()?)))?;
            return Ok(all
                .into_iter()
                .filter(|(cue, _)| cue == key || cue == indexed(key))
                .map(|(_, number)| number)
                .collect());
        }
        let sql = "SELECT number FROM cues JOIN records ON id = record_id WHERE cues.repo_id = ?1 AND cues.kind = ?2 AND cue IN (?3, ?4)";
        self.db.rows(sql, args![repo_id, kind.name(), key, indexed(key)], Row::take)
    }

    pub fn lookup_keys(&self, repo_id: &str, kind: LookupKey, limit: usize) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT cue FROM cues WHERE repo_id = ?1 AND kind = ?2 ORDER BY cue LIMIT ?3";
        self.db.rows(sql, args![repo_id, kind.name(), limit], Row::take)
    }
}

/// PostgreSQL indexes no long value. Stores of format 1 hold each whole.
fn indexed(key: &str) -> &str {
    &key[..key.floor_char_boundary(2000)]
}
