//! Ways to a record that the search index does not have.

use scholion_model::{Record, Result};

use crate::Store;
use crate::sql::{Row, args};

#[derive(Debug, Clone, Copy)]
pub enum Cue {
    /// A path or a symbol that its kept diff changes.
    Change,
    /// A word of its error.
    Error,
    /// A path at which it was confirmed.
    Confirmed,
}

impl Cue {
    fn name(self) -> &'static str {
        match self {
            Self::Change => "change",
            Self::Error => "error",
            Self::Confirmed => "confirmed",
        }
    }
}

impl Store {
    pub fn add_cue(&self, record: &Record, kind: Cue, cue: &str) -> Result<()> {
        let sql = "INSERT INTO cues (repo_id, kind, cue, record_id) VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING";
        self.db.execute(sql, args![record.repo_id, kind.name(), indexed(cue), record.id]).map(drop)
    }

    /// The numbers of the records with that cue.
    pub fn cued(&self, repo_id: &str, kind: Cue, cue: &str) -> Result<Vec<usize>> {
        let sql = "SELECT number FROM cues JOIN records ON id = record_id WHERE cues.repo_id = ?1 AND cues.kind = ?2 AND cue IN (?3, ?4)";
        self.db.rows(sql, args![repo_id, kind.name(), cue, indexed(cue)], Row::take)
    }

    pub fn cues(&self, repo_id: &str, kind: Cue, limit: usize) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT cue FROM cues WHERE repo_id = ?1 AND kind = ?2 ORDER BY cue LIMIT ?3";
        self.db.rows(sql, args![repo_id, kind.name(), limit], Row::take)
    }
}

/// PostgreSQL indexes no long value. Stores of format 1 hold each whole.
fn indexed(cue: &str) -> &str {
    &cue[..cue.floor_char_boundary(2000)]
}
