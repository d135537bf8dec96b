//! Counts of what agents were told. They hold no text, and outlast the receipts.

use scholion_model::{Result, Time};

use crate::Store;
use crate::sql::{after_prefix, args};

const DAY_MS: i64 = 24 * 3600 * 1000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Usage {
    pub packs: usize,
    pub pack_tokens: usize,
    /// These went to the records, conventions and alarms that hooks brought up outside a pack.
    pub note_tokens: usize,
    /// A record counts each time that it is sent.
    pub records: usize,
    pub alarms: usize,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.packs += other.packs;
        self.pack_tokens += other.pack_tokens;
        self.note_tokens += other.note_tokens;
        self.records += other.records;
        self.alarms += other.alarms;
    }
}

impl Store {
    /// Adds to today's counts. `prefixes` are the starts of the ids of the records that were sent.
    pub fn add_usage(&self, repo_id: &str, usage: Usage, prefixes: &[&str]) -> Result<()> {
        let sql = "INSERT INTO usage (repo_id, day, packs, pack_tokens, note_tokens, records, alarms)
                   VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (repo_id, day) DO UPDATE SET
                   packs = usage.packs + ?3, pack_tokens = usage.pack_tokens + ?4, note_tokens = usage.note_tokens + ?5,
                   records = usage.records + ?6, alarms = usage.alarms + ?7";
        let Usage { packs, pack_tokens, note_tokens, records, alarms } = usage;
        let day = self.now().0 / DAY_MS;
        self.db.change(sql, args![repo_id, day, packs, pack_tokens, note_tokens, records, alarms])?;
        let sql = "INSERT INTO deliveries (record_id, repo_id, times) SELECT id, repo_id, 1 FROM records WHERE id >= ?1 AND id < ?2
                   ON CONFLICT (record_id) DO UPDATE SET times = deliveries.times + 1";
        prefixes.iter().try_for_each(|prefix| self.db.change(sql, args![prefix, after_prefix(prefix)]))
    }

    /// Returns the start of each day on which something was sent, and its counts. The earliest comes first.
    pub fn usage_by_day(&self, repo_id: &str) -> Result<Vec<(Time, Usage)>> {
        let sql =
            "SELECT day, packs, pack_tokens, note_tokens, records, alarms FROM usage WHERE repo_id = ?1 ORDER BY day";
        self.db.rows(sql, args![repo_id], |row| {
            let day = Time(row.take::<i64>()? * DAY_MS);
            let (packs, pack_tokens, note_tokens) = (row.take()?, row.take()?, row.take()?);
            Ok((day, Usage { packs, pack_tokens, note_tokens, records: row.take()?, alarms: row.take()? }))
        })
    }

    /// Returns the number of each record that has been sent, and how often. The most sent comes first.
    pub fn deliveries(&self, repo_id: &str) -> Result<Vec<(usize, usize)>> {
        let sql = "SELECT number, times FROM deliveries JOIN records ON id = record_id
                   WHERE deliveries.repo_id = ?1 ORDER BY times DESC, number DESC";
        self.db.rows(sql, args![repo_id], |row| Ok((row.take()?, row.take()?)))
    }

    /// Returns when each record that the reader may see was captured, from `since` on.
    pub fn capture_times(&self, repo_id: &str, since: Time) -> Result<Vec<Time>> {
        let sql = "SELECT created_at FROM records WHERE repo_id = ?1 AND captured IS NOT NULL AND created_at >= ?2
                   AND COALESCE(private_to, ?3) = ?3";
        self.db.rows(sql, args![repo_id, since, self.reader.borrow().clone()], |row| row.take())
    }

    /// Numbers that change when something is sent, or a convention is added or removed. They are quick to get.
    pub fn sending_counts(&self) -> Result<Vec<i64>> {
        let sql = "SELECT (SELECT CAST(COALESCE(SUM(pack_tokens + note_tokens), 0) AS BIGINT) FROM usage),
                          (SELECT COUNT(*) + COUNT(removed_at) FROM conventions)";
        Ok(self.db.row(sql, args![], |row| (0..2).map(|_| row.take()).collect())?.unwrap_or_default())
    }
}
