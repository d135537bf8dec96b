//! Tasks, their workspaces, and the writers bound to them.

use scholion_model::{Binding, Result, Task, Writer};

use crate::Store;
use crate::sql::{Value, after_prefix, args, table};

table!(
    tasks,
    "tasks",
    Task {
        id,
        repo_id,
        slug,
        title,
        goal,
        state,
        owner,
        generation,
        here,
        base,
        created_by,
        created_at,
        active_at, lease_secs, state_at, prefer, is_returned, landed, needs, after as after_tasks, handed_out, approval, conflicts, exported, trunk, landing, parent }
);

const UNFINISHED: &str = "state IN ('queued', 'open', 'handed_off', 'in_review', 'conflicted')";

/// A task's folder on one machine.
#[derive(Debug, Clone)]
pub struct WorkspaceRow {
    pub path: String,
    pub stamp: Option<String>,
    /// The number of the checkpoint that it was last made from or saved as, where that is known.
    pub checkpoint: Option<i64>,
}

/// Where a task's code is, when several machines share the store.
#[derive(Debug, Clone, Default)]
pub struct TaskMachine {
    /// The one machine whose workspace is the task's, and may be checkpointed. The others have copies.
    pub machine: Option<String>,
    /// The commit of the last checkpoint that reached the git remote.
    pub pushed: Option<String>,
}

impl Store {
    pub fn save_task(&self, task: &Task) -> Result<()> {
        self.db.insert(tasks::insert(task, &tasks::replace())).map(drop)
    }

    /// Takes back a task whose start failed before anyone was told of it.
    pub fn discard_task(&self, id: &str) -> Result<()> {
        for table in ["workspaces", "seats", "bindings", "checkpoints", "events"] {
            self.db.execute(&format!("DELETE FROM {table} WHERE task_id = ?1"), args![id])?;
        }
        self.db.execute("DELETE FROM tasks WHERE id = ?1", args![id]).map(drop)
    }

    pub fn port_of(&self, task_id: &str) -> Result<Option<u32>> {
        self.db.value("SELECT port FROM ports WHERE task_id = ?1", args![task_id])
    }

    /// Gives the task the first of `ports` that no unfinished task has, and returns it.
    pub fn take_port(&self, task_id: &str, mut ports: impl Iterator<Item = u32>) -> Result<Option<u32>> {
        self.db.execute(
            &format!("DELETE FROM ports WHERE task_id NOT IN (SELECT id FROM tasks WHERE {UNFINISHED})"),
            args![],
        )?;
        let taken: Vec<u32> = self.db.rows("SELECT port FROM ports", args![], |row| row.take())?;
        let Some(port) = ports.find(|port| !taken.contains(port)) else { return Ok(None) };
        self.db.execute("INSERT INTO ports (task_id, port) VALUES (?1, ?2)", args![task_id, port])?;
        Ok(Some(port))
    }

    pub fn task(&self, id: &str) -> Result<Option<Task>> {
        self.db.row(&tasks::select("WHERE id = ?1"), args![id], tasks::read)
    }

    pub fn tasks(&self) -> Result<Vec<Task>> {
        self.tasks_where("", args![])
    }

    pub fn unfinished_tasks(&self) -> Result<Vec<Task>> {
        self.tasks_where(&format!("WHERE {UNFINISHED}"), args![])
    }

    /// The `limit` unfinished tasks of a repo that were active last, the latest first. Queued ones only fill up.
    pub fn recent_tasks(&self, repo_id: &str, limit: usize) -> Result<Vec<Task>> {
        let recent = format!(
            "SELECT id FROM tasks WHERE repo_id = ?1 AND {UNFINISHED} ORDER BY state = 'queued', active_at DESC, id LIMIT ?2"
        );
        let mut tasks = self.tasks_where(&format!("WHERE id IN ({recent})"), args![repo_id, limit])?;
        tasks.sort_by_key(|task| std::cmp::Reverse(task.active_at));
        Ok(tasks)
    }

    pub fn tasks_with_slug(&self, slug: &str) -> Result<Vec<Task>> {
        self.tasks_where("WHERE slug = ?1", args![slug])
    }

    pub fn tasks_with_prefix(&self, prefix: &str) -> Result<Vec<Task>> {
        self.tasks_where("WHERE id >= ?1 AND id < ?2", args![prefix, after_prefix(prefix)])
    }

    /// Returns the unfinished tasks whose folder on this machine is `path`.
    pub fn tasks_at(&self, machine: &str, path: &str) -> Result<Vec<Task>> {
        let filter =
            format!("WHERE id IN (SELECT task_id FROM workspaces WHERE machine = ?1 AND path = ?2) AND {UNFINISHED}");
        self.tasks_where(&filter, args![machine, path])
    }

    /// The unfinished tasks that a session started or claimed and has not let go of, the latest first.
    pub fn tasks_of_session(&self, agent: &str, session: &str) -> Result<Vec<Task>> {
        let filter = format!(
            "JOIN (SELECT task_id, working_since FROM bindings
                   WHERE agent = ?1 AND session = ?2 AND working_since IS NOT NULL) AS mine ON task_id = id
             WHERE {UNFINISHED} ORDER BY working_since DESC, id"
        );
        self.db.rows(&tasks::select(&filter), args![agent, session], tasks::read)
    }

    /// The oldest comes first.
    fn tasks_where(&self, filter: &str, args: &[Value]) -> Result<Vec<Task>> {
        let mut tasks = self.db.rows(&tasks::select(filter), args, tasks::read)?;
        tasks.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        Ok(tasks)
    }

    pub fn workspace(&self, machine: &str, task_id: &str) -> Result<Option<WorkspaceRow>> {
        let sql = "SELECT path, stamp, checkpoint FROM workspaces WHERE machine = ?1 AND task_id = ?2";
        self.db.row(sql, args![machine, task_id], |row| {
            Ok(WorkspaceRow { path: row.take()?, stamp: row.take()?, checkpoint: row.take()? })
        })
    }

    /// A row with no checkpoint keeps the one that was known.
    pub fn save_workspace(&self, machine: &str, task_id: &str, row: &WorkspaceRow) -> Result<()> {
        let sql = "INSERT INTO workspaces (machine, task_id, path, stamp, checkpoint) VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT (machine, task_id) DO UPDATE SET path = ?3, stamp = ?4, checkpoint = COALESCE(?5, workspaces.checkpoint)";
        self.db.execute(sql, args![machine, task_id, row.path, row.stamp, row.checkpoint]).map(drop)
    }

    /// Forgets the task's workspaces on every machine.
    pub fn forget_workspaces(&self, task_id: &str) -> Result<()> {
        self.db.execute("DELETE FROM workspaces WHERE task_id = ?1", args![task_id]).map(drop)
    }

    pub fn task_machine(&self, task_id: &str) -> Result<TaskMachine> {
        let sql = "SELECT machine, pushed FROM seats WHERE task_id = ?1";
        Ok(self
            .db
            .row(sql, args![task_id], |row| Ok(TaskMachine { machine: row.take()?, pushed: row.take()? }))?
            .unwrap_or_default())
    }

    pub fn save_task_machine(&self, task_id: &str, task_machine: &TaskMachine) -> Result<()> {
        let sql = "INSERT INTO seats (task_id, machine, pushed) VALUES (?1, ?2, ?3)
                   ON CONFLICT (task_id) DO UPDATE SET machine = ?2, pushed = ?3";
        self.db.execute(sql, args![task_id, task_machine.machine, task_machine.pushed]).map(drop)
    }

    pub fn remove_workspace(&self, machine: &str, task_id: &str) -> Result<()> {
        let sql = "DELETE FROM workspaces WHERE machine = ?1 AND task_id = ?2";
        self.db.execute(sql, args![machine, task_id]).map(drop)
    }

    pub fn bindings(&self, task_id: &str) -> Result<Vec<Binding>> {
        let sql = "SELECT agent, NULLIF(session, ''), generation, wrote_at FROM bindings
                   WHERE task_id = ?1 ORDER BY wrote_at DESC, agent, bindings.session";
        self.db.rows(sql, args![task_id], |row| {
            Ok(Binding { agent: row.take()?, session: row.take()?, generation: row.take()?, wrote_at: row.take()? })
        })
    }

    /// Binds a writer to the task's generation, as of the task's last write.
    pub fn bind(&self, task: &Task, writer: &Writer) -> Result<()> {
        let sql = "INSERT INTO bindings (task_id, agent, session, generation, working_since, wrote_at)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                   ON CONFLICT (task_id, agent, session) DO UPDATE SET generation = ?4, wrote_at = ?6,
                   working_since = CASE WHEN bindings.generation = ?4 THEN COALESCE(bindings.working_since, ?5) ELSE ?5 END";
        let session = writer.session.as_deref().unwrap_or("");
        let working_since = task.state.is_held().then_some(task.active_at);
        self.db.execute(sql, args![task.id, writer.agent, session, task.generation, working_since, task.active_at])?;
        Ok(())
    }

    /// Puts a writer's binding back as it was before a claim that failed.
    pub fn rebind(&self, task: &Task, writer: &Writer, before: Option<&Binding>) -> Result<()> {
        let sql = "DELETE FROM bindings WHERE task_id = ?1 AND agent = ?2 AND session = ?3";
        self.db.execute(sql, args![task.id, writer.agent, writer.session.as_deref().unwrap_or("")])?;
        before.map_or(Ok(()), |old| {
            self.bind(&Task { generation: old.generation, active_at: old.wrote_at, ..task.clone() }, writer)
        })
    }

    /// Notes that the current holder's sessions have let go of the task.
    pub fn release(&self, task: &Task) -> Result<()> {
        let sql = "UPDATE bindings SET working_since = NULL WHERE task_id = ?1 AND generation = ?2";
        self.db.execute(sql, args![task.id, task.generation]).map(drop)
    }
}
