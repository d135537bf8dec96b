//! The one place where text is destroyed.

use scholion_model::Result;

use crate::Store;
use crate::sql::{Row, args};

/// Free text that belongs to no record: each a table, what names a row of it, and the column.
const FREE_TEXT: &[[&str; 3]] = &[
    ["tasks", "id", "title"],
    ["tasks", "id", "goal"],
    ["events", "id", "detail"],
    ["checks", "id", "command"],
    ["checks", "id", "output"],
    ["checkpoints", "task_id || '/' || number", "reason"],
    ["sessions", "id", "prompt"],
];

impl Store {
    /// Deletes the record, dispute, confirmation, retirement, convention or snippet with that id, and leaves a
    /// tombstone. Follow it with [`Self::close_gaps`] in the same transaction. Returns whether the tombstone is new.
    pub fn erase(&self, id: &str) -> Result<bool> {
        for table in ["anchors", "disputes", "confirmations", "retirements", "cues", "sightings", "deliveries"] {
            self.db.execute(&format!("DELETE FROM {table} WHERE record_id = ?1"), args![id])?;
        }
        for table in ["records", "disputes", "confirmations", "retirements", "conventions"] {
            self.db.execute(&format!("DELETE FROM {table} WHERE id = ?1"), args![id])?;
        }
        self.db.execute("DELETE FROM snippets WHERE hash = ?1", args![id])?;
        self.db.execute("INSERT INTO tombstones (id) VALUES (?1) ON CONFLICT DO NOTHING", args![id])
    }

    /// Returns the hashes of the snippets for whose text `is_doomed` holds.
    pub fn snippets_where(&self, is_doomed: &dyn Fn(&str) -> bool) -> Result<Vec<String>> {
        let read = |row: &mut Row| {
            Ok(Some(row.take::<String>()?).filter(|_| row.take::<String>().is_ok_and(|text| is_doomed(&text))))
        };
        Ok(self.db.rows("SELECT hash, text FROM snippets", args![], read)?.into_iter().flatten().collect())
    }

    /// Deletes a snippet, unless another record than this one uses it.
    pub fn release_snippet(&self, hash: &str, record_id: &str) -> Result<()> {
        let sql = "DELETE FROM snippets WHERE hash = ?1
                   AND NOT EXISTS (SELECT 1 FROM anchors WHERE record_id <> ?2 AND ?1 IN (written_snippet, base_snippet))
                   AND NOT EXISTS (SELECT 1 FROM confirmations WHERE record_id <> ?2 AND anchors LIKE ?3)";
        self.db.execute(sql, args![hash, record_id, format!("%{hash}%")]).map(drop)
    }

    /// Returns the id of the record that a dispute is about.
    pub fn disputed_by(&self, dispute_id: &str) -> Result<Option<String>> {
        self.db.value("SELECT record_id FROM disputes WHERE id = ?1", args![dispute_id])
    }

    /// Replaces the detail of a task's events that is one of `quotes`. Returns for how many quotes there was one.
    pub fn mask_events(&self, task_id: &str, quotes: &[String], mask: &str) -> Result<usize> {
        let sql = "UPDATE events SET detail = ?3 WHERE task_id = ?1 AND detail = ?2";
        quotes.iter().map(|quote| self.db.execute(sql, args![task_id, quote, mask]).map(usize::from)).sum()
    }

    /// Numbers a repo's records from 0 again. Its search index is void afterwards.
    pub fn close_gaps(&self, repo_id: &str) -> Result<()> {
        let numbers: Vec<usize> =
            self.db.rows("SELECT number FROM records WHERE repo_id = ?1 ORDER BY number", args![repo_id], Row::take)?;
        let sql = "UPDATE records SET number = ?3 WHERE repo_id = ?1 AND number = ?2";
        numbers
            .into_iter()
            .enumerate()
            .filter(|(new, old)| new != old)
            .try_for_each(|(new, old)| self.db.execute(sql, args![repo_id, old, new]).map(drop))
    }

    pub fn is_erased(&self, id: &str) -> Result<bool> {
        Ok(self.db.value::<i64>("SELECT 1 FROM tombstones WHERE id = ?1", args![id])?.is_some())
    }

    /// Returns the purged ids, sorted.
    pub fn tombstones(&self) -> Result<Vec<String>> {
        let mut ids: Vec<String> = self.db.rows("SELECT id FROM tombstones", args![], Row::take)?;
        ids.sort();
        Ok(ids)
    }

    /// Replaces each piece of free text for which `rewrite` gives another. Returns the table and row of each.
    pub fn rewrite_free_text(&self, rewrite: &dyn Fn(&str) -> Option<String>) -> Result<Vec<(&'static str, String)>> {
        let mut rewritten = Vec::new();
        for [table, key, column] in FREE_TEXT {
            let read = |row: &mut Row| Ok((row.take::<String>()?, rewrite(&row.take::<String>()?)));
            for (id, text) in self.db.rows(&format!("SELECT {key}, {column} FROM {table}"), args![], read)? {
                if let Some(text) = text {
                    self.db.execute(&format!("UPDATE {table} SET {column} = ?2 WHERE {key} = ?1"), args![id, text])?;
                    rewritten.push((*table, id));
                }
            }
        }
        rewritten.sort();
        rewritten.dedup();
        Ok(rewritten)
    }

    /// Deletes the receipts that hold `text`, in any case of its ASCII letters. Returns how many.
    pub fn remove_receipts(&self, text: &str) -> Result<usize> {
        let sql = "DELETE FROM receipts WHERE REPLACE(LOWER(content), ?1, '') <> LOWER(content) RETURNING id";
        Ok(self.db.rows(sql, args![text.to_ascii_lowercase()], Row::take::<String>)?.len())
    }

    /// Clears deleted text from the disk. Returns where some may remain.
    pub fn scrub(&self) -> Result<Option<&'static str>> {
        self.db.driver.scrub()
    }
}
