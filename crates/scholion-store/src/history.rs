//! A task's checkpoints and events.

use scholion_model::{Checkpoint, Event, Result};

use crate::Store;
use crate::sql::{KEEP_EXISTING, Row, args, table};

table!(
    checkpoints,
    "checkpoints",
    Checkpoint { task_id, number, commit as commit_id, tree, head, base, author, reason, created_at }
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
    pub fn add_event(&self, event: &Event) -> Result<bool> {
        let sql = "INSERT INTO events (id, task_id, kind, agent, detail, at, number)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, (SELECT COALESCE(MAX(number), 0) + 1 FROM events))
                   ON CONFLICT (id) DO NOTHING";
        self.db.execute(sql, args![event.id, event.task_id, event.kind, event.agent, event.detail, event.at])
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
