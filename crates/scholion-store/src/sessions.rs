//! What the hooks remember of each agent session.

use scholion_model::{Result, Session};

use crate::Store;
use crate::sql::{args, table};

table!(
    sessions,
    "sessions",
    Session {
        id,
        machine,
        repo_id,
        agent,
        root,
        task_id,
        head,
        found,
        prompt,
        edited,
        has_handed_off,
        was_reminded,
        started_at,
        forgot_at,
        active_at,
        ended_at,
        branch,
        has_used_tools,
        transcript
    }
);

impl Store {
    pub fn save_session(&self, session: &Session) -> Result<()> {
        let (sql, values) = sessions::insert(session, &sessions::replace());
        self.db.change(&sql, &values)
    }

    pub fn session(&self, id: &str) -> Result<Option<Session>> {
        self.db.row(&sessions::select("WHERE id = ?1"), args![id], sessions::read)
    }

    /// The latest comes first.
    pub fn recent_sessions(&self, machine: &str, repo_id: &str) -> Result<Vec<Session>> {
        let sql = sessions::select(
            "WHERE machine = ?1 AND repo_id = ?2 AND active_at >= ?3 ORDER BY active_at DESC, id LIMIT 32",
        );
        self.db.rows(&sql, args![machine, repo_id, self.now().plus_secs(-Session::KEPT_SECS)], sessions::read)
    }

    pub fn forget_old_sessions(&self) -> Result<()> {
        self.db.change("DELETE FROM sessions WHERE active_at < ?1", args![self.now().plus_secs(-Session::KEPT_SECS)])
    }
}
