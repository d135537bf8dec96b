//! Which transcripts have been read, and which sessions had each captured lesson.

use scholion_model::{Captured, Result, Time};

use crate::Store;
use crate::records::Numbered;
use crate::sql::{args, table};

/// How far one transcript has been read. It holds none of the transcript's text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TranscriptRow {
    /// It is made from the machine, the repo and the path.
    pub id: String,
    pub machine: String,
    pub repo_id: String,
    pub path: String,
    pub client: String,
    pub session: String,
    /// This is the checkout on this machine that the session belongs to.
    pub root: String,
    /// Someone named it to `import --sessions`, so it may be read even where capture is off.
    pub is_named: bool,
    pub is_subagent: bool,
    pub read_bytes: i64,
    pub read_lines: u32,
    /// This is a digest of the last bytes that were read, to notice a file that was rewritten.
    pub read_digest: String,
    /// The next reading starts here, a few turns before the end.
    pub restart_bytes: i64,
    pub restart_lines: u32,
    /// This is the time of its last event.
    pub active_at: Time,
}

table!(
    transcripts,
    "transcripts",
    TranscriptRow {
        id,
        machine,
        repo_id,
        path,
        client,
        session,
        root,
        is_named,
        is_subagent,
        read_bytes,
        read_lines,
        read_digest,
        restart_bytes,
        restart_lines,
        active_at
    }
);

impl Store {
    pub fn allow_capture(&self, machine: &str, repo_id: &str) -> Result<()> {
        let sql = "INSERT INTO capturing (machine, repo_id) VALUES (?1, ?2) ON CONFLICT DO NOTHING";
        self.db.execute(sql, args![machine, repo_id]).map(drop)
    }

    pub fn is_capture_allowed(&self, machine: &str, repo_id: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM capturing WHERE machine = ?1 AND repo_id = ?2";
        Ok(self.db.value::<i64>(sql, args![machine, repo_id])?.is_some())
    }

    pub fn save_transcript(&self, row: &TranscriptRow) -> Result<()> {
        self.db.insert(transcripts::insert(row, &transcripts::replace())).map(drop)
    }

    pub fn transcript(&self, id: &str) -> Result<Option<TranscriptRow>> {
        self.db.row(&transcripts::select("WHERE id = ?1"), args![id], transcripts::read)
    }

    /// Returns those of main sessions, the latest first.
    pub fn latest_transcripts(&self, machine: &str, repo_id: &str, limit: usize) -> Result<Vec<TranscriptRow>> {
        let filter = "WHERE machine = ?1 AND repo_id = ?2 AND is_subagent = 0 ORDER BY active_at DESC, id LIMIT ?3";
        self.db.rows(&transcripts::select(filter), args![machine, repo_id, limit], transcripts::read)
    }

    /// Returns a session's own transcript and then its subagents'.
    pub fn transcripts_of(&self, machine: &str, repo_id: &str, session: &str) -> Result<Vec<TranscriptRow>> {
        let filter = "WHERE machine = ?1 AND repo_id = ?2 AND session = ?3 ORDER BY is_subagent, id";
        self.db.rows(&transcripts::select(filter), args![machine, repo_id, session], transcripts::read)
    }

    /// Returns how many of the repo's sessions were last active after that time.
    pub fn sessions_since(&self, machine: &str, repo_id: &str, since: Time) -> Result<usize> {
        let sql = "SELECT COUNT(*) FROM transcripts WHERE machine = ?1 AND repo_id = ?2 AND is_subagent = 0 AND active_at > ?3";
        Ok(self.db.value(sql, args![machine, repo_id, since])?.unwrap_or(0))
    }

    /// Returns whether neither this session nor a copy of it was known to have had the lesson.
    pub fn add_sighting(&self, record_id: &str, session: &str, at: Time) -> Result<bool> {
        let sql = "INSERT INTO sightings (record_id, session, at) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
        self.db.execute(sql, args![record_id, session, at])
    }

    pub fn has_sighting(&self, record_id: &str, session: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM sightings WHERE record_id = ?1 AND session = ?2";
        Ok(self.db.value::<i64>(sql, args![record_id, session])?.is_some())
    }

    /// Changes a captured record's count, and which session had it first.
    pub fn update_captured(&self, record_id: &str, captured: &Captured, observed_at: Time) -> Result<()> {
        let sql = "UPDATE records SET captured = ?2, session = ?3, observed_at = ?4 WHERE id = ?1";
        self.db.execute(sql, args![record_id, captured, captured.session, observed_at]).map(drop)
    }

    /// Lets every reader see a captured record.
    pub fn share_captured(&self, record_id: &str) -> Result<()> {
        self.db.execute("UPDATE records SET private_to = NULL WHERE id = ?1", args![record_id]).map(drop)
    }

    /// Returns the latest records whose lesson this session had.
    pub fn captured_in(&self, repo_id: &str, session: &str) -> Result<Vec<Numbered>> {
        // With a bare `repo_id`, SQLite would go through all of the repo's records to save itself a sort.
        let filter = "id IN (SELECT record_id FROM sightings WHERE session = ?2) AND repo_id || '' = ?1 ORDER BY number DESC LIMIT 32";
        self.records_where(filter, args![repo_id, session])
    }
}
