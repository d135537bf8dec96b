//! A repo's conventions.

use scholion_model::{Convention, Result};

use crate::Store;
use crate::sql::{KEEP_EXISTING, args, table};

table!(
    conventions,
    "conventions",
    Convention { id, repo_id, glob, summary, required, author, created_at, removed_at, source }
);

impl Store {
    /// Returns whether it was new.
    pub fn add_convention(&self, convention: &Convention) -> Result<bool> {
        self.db.insert(conventions::insert(convention, KEEP_EXISTING))
    }

    pub fn remove_convention(&self, id: &str) -> Result<()> {
        self.db.execute("UPDATE conventions SET removed_at = ?2 WHERE id = ?1", args![id, self.now()]).map(drop)
    }

    /// Removed ones too, oldest first.
    pub fn conventions(&self, repo_id: &str) -> Result<Vec<Convention>> {
        let mut found = self.db.rows(&conventions::select("WHERE repo_id = ?1"), args![repo_id], conventions::read)?;
        found.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        Ok(found)
    }
}
