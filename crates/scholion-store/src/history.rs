//! A task's checkpoints, checks and events.

use scholion_model::{Check, Checkpoint, Event, Result};

use crate::Store;
use crate::sql::{KEEP_EXISTING, Row, args, table};

table!(
    checkpoints,
    "checkpoints",
    Checkpoint { task_id, number, commit as commit_id, tree, head, base, author, reason, created_at }
);

table!(
    checks,
    "checks",
    Check { id, task_id, checkpoint, tree, on_merge, is_reported, command, exit_code, output, author, created_at }
);

const EVENTS: &str = "SELECT id, task_id, kind, agent, detail, at FROM events";

impl Store {
    /// Returns whether it was new.
    pub fn add_checkpoint(&self, checkpoint: &Checkpoint) -> Result<bool> {
        self.db.insert(checkpoints::insert(checkpoint, KEEP_EXISTING))
    }

    pub fn checkpoints(&self, task_id: &str) -> Result<Vec<Checkpoint>> {
        self.db.rows(&checkpoints::select("WHERE task_id = ?1 ORDER BY number"), args![task_id], checkpoints::read)
    }

    pub fn last_checkpoint(&self, task_id: &str) -> Result<Option<Checkpoint>> {
        let sql = checkpoints::select("WHERE task_id = ?1 ORDER BY number DESC LIMIT 1");
        self.db.row(&sql, args![task_id], checkpoints::read)
    }

    /// Returns whether it was new.
    pub fn add_check(&self, check: &Check) -> Result<bool> {
        self.db.insert(checks::insert(check, KEEP_EXISTING))
    }

    /// The oldest comes first.
    pub fn checks(&self, task_id: &str) -> Result<Vec<Check>> {
        let mut found = self.db.rows(&checks::select("WHERE task_id = ?1"), args![task_id], checks::read)?;
        found.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        Ok(found)
    }

    /// Returns the newest `limit` events of one repo or of all, whose numbers are in `numbers`. Oldest first, each with
    /// its number.
    pub fn events_between(
        &self,
        repo_id: Option<&str>,
        numbers: std::ops::Range<i64>,
        limit: usize,
    ) -> Result<Vec<(i64, Event)>> {
        let sql = "SELECT number, id, task_id, kind, agent, detail, at FROM events
                   WHERE number >= ?1 AND number < ?4 AND (?2 = '' OR task_id IN (SELECT id FROM tasks WHERE repo_id = ?2))
                   ORDER BY number DESC LIMIT ?3";
        let newest = self.db.rows(sql, args![numbers.start, repo_id.unwrap_or(""), limit, numbers.end], |row| {
            Ok((row.take()?, event(row)?))
        })?;
        Ok(newest.into_iter().rev().collect())
    }

    /// Returns whether it was new.
    pub fn add_event(&self, event: &Event) -> Result<bool> {
        let sql = "INSERT INTO events (id, task_id, kind, agent, detail, at, number)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, (SELECT COALESCE(MAX(number), 0) + 1 FROM events))
                   ON CONFLICT (id) DO NOTHING";
        self.db.execute(sql, args![event.id, event.task_id, event.kind, event.agent, event.detail, event.at])
    }

    /// Takes back the event of a step that failed before anyone was told of it.
    pub fn remove_last_event(&self, task_id: &str) -> Result<()> {
        let sql = "DELETE FROM events WHERE number = (SELECT MAX(number) FROM events WHERE task_id = ?1)";
        self.db.execute(sql, args![task_id]).map(drop)
    }

    /// Numbers that change with nearly every write, and are quick to get.
    pub fn change_counts(&self) -> Result<Vec<i64>> {
        let sql = "SELECT (SELECT COALESCE(MAX(number), 0) FROM events), (SELECT COUNT(*) FROM checkpoints), (SELECT COUNT(*) FROM disputes),
                          (SELECT COUNT(*) FROM confirmations), (SELECT COUNT(*) FROM tombstones), (SELECT COUNT(*) FROM retirements)";
        Ok(self.db.row(sql, args![], |row| (0..6).map(|_| row.take()).collect())?.unwrap_or_default())
    }

    pub fn events_of(&self, task_id: &str) -> Result<Vec<Event>> {
        self.db.rows(&format!("{EVENTS} WHERE task_id = ?1 ORDER BY number"), args![task_id], event)
    }

    pub fn events(&self) -> Result<Vec<Event>> {
        self.db.rows(&format!("{EVENTS} ORDER BY number"), args![], event)
    }
}

fn event(row: &mut Row) -> Result<Event> {
    Ok(Event {
        id: row.take()?,
        task_id: row.take()?,
        kind: row.take()?,
        agent: row.take()?,
        detail: row.take()?,
        at: row.take()?,
    })
}
