//! Profiles, and what each machine has been told to trust and has seen of trunk.

use std::collections::BTreeSet;

use scholion_model::{Profile, Result};

use crate::Store;
use crate::sql::{Row, args, table};

table!(profiles, "profiles", Profile { name, best, can, cost, max_open });

impl Store {
    pub fn save_profile(&self, profile: &Profile) -> Result<()> {
        self.db.insert(profiles::insert(profile, &profiles::replace())).map(drop)
    }

    /// The profiles are sorted by name.
    pub fn profiles(&self) -> Result<Vec<Profile>> {
        let mut found = self.db.rows(&profiles::select(""), args![], profiles::read)?;
        found.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(found)
    }

    /// Agents with a profile, a task, or a token that may write.
    pub fn known_agents(&self) -> Result<BTreeSet<String>> {
        let sql = "SELECT name FROM profiles UNION SELECT owner FROM tasks WHERE owner IS NOT NULL
                   UNION SELECT agent FROM tokens WHERE revoked_at IS NULL AND role <> 'reader'";
        Ok(self.db.rows(sql, args![], Row::take)?.into_iter().collect())
    }

    pub fn is_trusted(&self, machine: &str, repo_id: &str, command: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM trusted WHERE machine = ?1 AND repo_id = ?2 AND command = ?3";
        Ok(self.db.value::<i64>(sql, args![machine, repo_id, command])?.is_some())
    }

    /// Trusts exactly these commands from now on.
    pub fn set_trusted(&self, machine: &str, repo_id: &str, commands: &[&str]) -> Result<()> {
        self.db.execute("DELETE FROM trusted WHERE machine = ?1 AND repo_id = ?2", args![machine, repo_id])?;
        let sql = "INSERT INTO trusted (machine, repo_id, command) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
        commands.iter().try_for_each(|command| self.db.execute(sql, args![machine, repo_id, command]).map(drop))
    }

    /// Returns the tip up to which a trunk has been searched for tasks that have landed.
    pub fn trunk_seen(&self, machine: &str, repo_id: &str, name: &str) -> Result<Option<String>> {
        let sql = "SELECT tip FROM trunks WHERE machine = ?1 AND repo_id = ?2 AND name = ?3";
        self.db.value(sql, args![machine, repo_id, name])
    }

    pub fn set_trunk_seen(&self, machine: &str, repo_id: &str, name: &str, tip: &str) -> Result<()> {
        let sql = "INSERT INTO trunks (machine, repo_id, name, tip) VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT (machine, repo_id, name) DO UPDATE SET tip = ?4";
        self.db.change(sql, args![machine, repo_id, name, tip])
    }

    /// Renames it for the repo and for its tasks, wherever `old` is their trunk.
    pub fn rename_trunk(&self, repo_id: &str, old: &str, new: &str) -> Result<()> {
        self.db.execute("UPDATE repos SET trunk = ?3 WHERE id = ?1 AND trunk = ?2", args![repo_id, old, new])?;
        self.db
            .execute("UPDATE tasks SET trunk = ?3 WHERE repo_id = ?1 AND trunk = ?2", args![repo_id, old, new])
            .map(drop)
    }
}
