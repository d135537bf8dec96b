//! What has been sent: receipts, and each session's ledger.

use std::collections::BTreeMap;

use scholion_model::{Result, Time};

use crate::Store;
use crate::sql::{Row, after_prefix, args};

const OLD_LEDGERS: &str = "ledger WHERE sent_at < ?1";
const OLD_RECEIPTS: &str = "receipts WHERE created_at < ?1";

impl Store {
    pub fn add_receipt(&self, id: &str, content: &str) -> Result<()> {
        let sql = "INSERT INTO receipts (id, content, created_at) VALUES (?1, ?2, ?3)
                   ON CONFLICT (id) DO UPDATE SET created_at = ?3";
        self.db.change(sql, args![id, content, self.now()])
    }

    pub fn set_receipt_repo(&self, id: &str, repo_id: &str) -> Result<()> {
        self.db.change("UPDATE receipts SET repo_id = ?2 WHERE id = ?1", args![id, repo_id])
    }

    /// Returns the content of the newest receipt whose id starts with `prefix`.
    pub fn receipt(&self, prefix: &str) -> Result<Option<String>> {
        let sql = "SELECT content FROM receipts WHERE id >= ?1 AND id < ?2 ORDER BY created_at DESC, id LIMIT 1";
        self.db.value(sql, args![prefix, after_prefix(prefix)])
    }

    /// The time and the content of each, the newest first.
    pub fn recent_receipts(&self, skip: usize, limit: usize) -> Result<Vec<(Time, String)>> {
        self.receipts_of(None, skip, limit)
    }

    /// Like [`Self::recent_receipts`], of one repo if one is named.
    pub fn receipts_of(&self, repo_id: Option<&str>, skip: usize, limit: usize) -> Result<Vec<(Time, String)>> {
        let sql = "SELECT created_at, content FROM receipts WHERE ?3 = '' OR repo_id = ?3
                   ORDER BY created_at DESC, id LIMIT ?1 OFFSET ?2";
        self.db.rows(sql, args![limit, skip, repo_id.unwrap_or("")], |row| Ok((row.take()?, row.take()?)))
    }

    /// Returns the digest of each item that a session has been sent.
    pub fn ledger(&self, agent: &str, session: &str, repo_id: &str) -> Result<BTreeMap<String, String>> {
        let sql = "SELECT item, digest FROM ledger WHERE agent = ?1 AND session = ?2 AND repo_id = ?3";
        let read = |row: &mut Row| Ok((row.take()?, row.take()?));
        Ok(self.db.rows(sql, args![agent, session, repo_id], read)?.into_iter().collect())
    }

    pub fn is_in_ledger(&self, agent: &str, session: &str, repo_id: &str, item: &str) -> Result<bool> {
        if self.db.is_remembering() {
            return Ok(self.ledger(agent, session, repo_id)?.contains_key(item));
        }
        let sql = "SELECT 1 FROM ledger WHERE agent = ?1 AND session = ?2 AND repo_id = ?3 AND item = ?4";
        Ok(self.db.value::<i64>(sql, args![agent, session, repo_id, item])?.is_some())
    }

    /// Returns each disputed record in a session's ledger: its item, its digest and how many disputes it has now.
    pub fn disputed_in_ledger(
        &self,
        agent: &str,
        session: &str,
        repo_id: &str,
    ) -> Result<Vec<(String, String, usize)>> {
        // An item is `rec:` and the start of an id, whose characters all sort before `g`.
        let sql = "SELECT item, digest, COUNT(*) FROM ledger
                   JOIN disputes ON record_id >= SUBSTR(item, 5) AND record_id < SUBSTR(item, 5) || 'g'
                   WHERE agent = ?1 AND session = ?2 AND repo_id = ?3 AND SUBSTR(item, 1, 4) = 'rec:'
                   GROUP BY item, digest ORDER BY item";
        self.db.rows(sql, args![agent, session, repo_id], |row| Ok((row.take()?, row.take()?, row.take()?)))
    }

    pub fn add_to_ledger(&self, agent: &str, session: &str, repo_id: &str, item: &str, digest: &str) -> Result<()> {
        let sql = "INSERT INTO ledger (agent, session, repo_id, item, digest, sent_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                   ON CONFLICT (agent, session, repo_id, item) DO UPDATE SET digest = ?5, sent_at = ?6";
        self.db.change(sql, args![agent, session, repo_id, item, digest, self.now()])
    }

    pub fn remove_from_ledger(&self, agent: &str, session: &str, item: &str) -> Result<()> {
        self.db
            .execute("DELETE FROM ledger WHERE agent = ?1 AND session = ?2 AND item = ?3", args![agent, session, item])
            .map(drop)
    }

    /// How many ledger entries and how many receipts are from before `time`.
    pub fn count_sent_before(&self, time: Time) -> Result<[usize; 2]> {
        let count = |rows: &str| Ok(self.db.value(&format!("SELECT COUNT(*) FROM {rows}"), args![time])?.unwrap_or(0));
        Ok([count(OLD_LEDGERS)?, count(OLD_RECEIPTS)?])
    }

    pub fn forget_sent_before(&self, time: Time) -> Result<()> {
        [OLD_LEDGERS, OLD_RECEIPTS]
            .iter()
            .try_for_each(|rows| self.db.execute(&format!("DELETE FROM {rows}"), args![time]).map(drop))
    }

    pub fn reset_ledger(&self, agent: &str, session: &str) -> Result<()> {
        self.db.change("DELETE FROM ledger WHERE agent = ?1 AND session = ?2", args![agent, session])
    }
}
