//! Repos, and where each machine keeps them.

use scholion_model::{Repo, Result};

use crate::Store;
use crate::sql::{Row, args, table};

table!(repos, "repos", Repo { id, name, trunk, remote, created_at, removed_at } without upstream);

impl Store {
    pub fn save_repo(&self, repo: &Repo) -> Result<()> {
        self.db.insert(repos::insert(repo, &repos::replace())).map(drop)
    }

    pub fn repo(&self, id: &str) -> Result<Option<Repo>> {
        self.db.row(&repos::select("WHERE id = ?1"), args![id], repos::read)
    }

    /// Removed ones too, oldest first.
    pub fn repos(&self) -> Result<Vec<Repo>> {
        let mut repos = self.db.rows(&repos::select(""), args![], repos::read)?;
        repos.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        Ok(repos)
    }

    /// Returns the paths of a repo's checkouts on one machine, oldest first.
    pub fn checkouts(&self, machine: &str, repo_id: &str) -> Result<Vec<String>> {
        let sql = "SELECT path FROM checkouts WHERE machine = ?1 AND repo_id = ?2 ORDER BY added_at, path";
        self.db.rows(sql, args![machine, repo_id], Row::take)
    }

    /// Every checkout and workspace on one machine, each with its repo's id.
    pub fn folders(&self, machine: &str) -> Result<Vec<(String, String)>> {
        let sql = "SELECT path, repo_id FROM checkouts WHERE machine = ?1
                   UNION SELECT path, repo_id FROM workspaces JOIN tasks ON id = task_id WHERE machine = ?1 ORDER BY 1";
        self.db.rows(sql, args![machine], |row| Ok((row.take()?, row.take()?)))
    }

    pub fn memory_remotes(&self, machine: &str, repo_id: &str) -> Result<Vec<String>> {
        self.db.rows(
            "SELECT remote FROM memory_remotes WHERE machine = ?1 AND repo_id = ?2 ORDER BY remote",
            args![machine, repo_id],
            Row::take,
        )
    }

    pub fn add_memory_remote(&self, machine: &str, repo_id: &str, remote: &str) -> Result<()> {
        let sql = "INSERT INTO memory_remotes (machine, repo_id, remote) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
        self.db.execute(sql, args![machine, repo_id, remote]).map(drop)
    }

    pub fn add_checkout(&self, machine: &str, repo_id: &str, path: &str) -> Result<()> {
        let sql = "INSERT INTO checkouts (machine, path, repo_id, added_at) VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT (machine, path) DO UPDATE SET repo_id = ?3";
        self.db.execute(sql, args![machine, path, repo_id, self.now()]).map(drop)
    }

    pub fn remove_checkout(&self, machine: &str, path: &str) -> Result<()> {
        self.db.execute("DELETE FROM checkouts WHERE machine = ?1 AND path = ?2", args![machine, path]).map(drop)
    }
}
