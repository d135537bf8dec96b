//! Lists of a repo's records by what they are: handoffs, answers, imports, and those that fit a filter.

use scholion_model::{Kind, Record, Result, Time};

use crate::Store;
use crate::records::is_current;
use crate::sql::{Row, args};

/// Each field that is set narrows the list.
#[derive(Debug, Default)]
pub struct RecordFilter<'a> {
    /// With no kind, handoffs and verdicts are left out.
    pub kind: Option<Kind>,
    pub author: Option<&'a str>,
    pub task_id: Option<&'a str>,
    pub since: Option<Time>,
    pub before: Option<Time>,
    /// Only those that were captured, and that nobody has confirmed.
    pub is_captured: bool,
    /// Superseded and retired ones too.
    pub has_ended_ones: bool,
}

impl Store {
    /// Returns the numbers of the records that fit, the newest first.
    pub fn record_numbers(&self, repo_id: &str, filter: &RecordFilter<'_>) -> Result<Vec<usize>> {
        let sql = format!(
            "SELECT number FROM records WHERE repo_id = ?1
             AND (kind = ?2 OR (?2 = '' AND handoff IS NULL AND verdict IS NULL)) AND (?3 = '' OR author = ?3)
             AND (?4 = '' OR task_id = ?4) AND observed_at >= ?5 AND observed_at < ?6 AND (private_to = ?7 {}) {}
             ORDER BY observed_at DESC, number DESC",
            if filter.is_captured { "" } else { "OR private_to IS NULL" },
            if filter.has_ended_ones { String::new() } else { format!("AND {}", is_current()) }
        );
        let [kind, author, task] =
            [filter.kind.map(Kind::as_str), filter.author, filter.task_id].map(Option::unwrap_or_default);
        let (since, before) = (filter.since.unwrap_or(Time(i64::MIN)), filter.before.unwrap_or(Time(i64::MAX)));
        self.db.rows(&sql, args![repo_id, kind, author, task, since, before, self.reader.borrow().clone()], Row::take)
    }

    /// Returns those of `numbers` that are current and are neither handoffs nor verdicts, each with its kind.
    pub fn current_lessons_among(&self, repo_id: &str, numbers: &[usize]) -> Result<Vec<(usize, Kind)>> {
        let mut found = Vec::new();
        for some in numbers.chunks(5000) {
            let listed = some.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
            let sql = format!(
                "SELECT number, kind FROM records WHERE repo_id = ?1 AND number IN ({listed}) AND handoff IS NULL
                 AND verdict IS NULL AND COALESCE(private_to, ?2) = ?2 AND {}",
                is_current()
            );
            found.extend(
                self.db
                    .rows(&sql, args![repo_id, self.reader.borrow().clone()], |row| Ok((row.take()?, row.take()?)))?,
            );
        }
        Ok(found)
    }

    /// Returns the numbers of the records that were anchored in a file. It reads every anchor; the search index is quick.
    pub fn records_anchored_in(&self, repo_id: &str, path: &str) -> Result<Vec<usize>> {
        let sql = "SELECT number FROM records WHERE id IN (SELECT record_id FROM anchors WHERE path = ?2) AND repo_id || '' = ?1";
        self.db.rows(sql, args![repo_id, path], Row::take)
    }

    /// Returns the numbers of the records that have ever been retired, the newest first.
    pub fn once_retired_numbers(&self, repo_id: &str) -> Result<Vec<usize>> {
        // With a bare `repo_id`, SQLite would go through all of the repo's records to save itself a sort.
        let sql = "SELECT number FROM records WHERE id IN (SELECT record_id FROM retirements) AND repo_id || '' = ?1
                   ORDER BY number DESC";
        self.db.rows(sql, args![repo_id], Row::take)
    }

    /// Returns whether some handoff outside a task has asked something.
    pub fn has_branch_questions(&self, repo_id: &str) -> Result<bool> {
        let sql = r#"SELECT 1 FROM records WHERE repo_id = ?1 AND handoff IS NOT NULL AND task_id IS NULL
                     AND handoff NOT LIKE '%"questions":""%' LIMIT 1"#;
        Ok(self.db.value::<i64>(sql, args![repo_id])?.is_some())
    }

    /// Returns the latest current handoffs that were left outside a task, the newest first.
    pub fn branch_handoffs(&self, repo_id: &str, limit: usize) -> Result<Vec<Record>> {
        let filter = format!(
            "repo_id = ?1 AND handoff IS NOT NULL AND task_id IS NULL AND {} ORDER BY number DESC LIMIT ?2",
            is_current()
        );
        Ok(self.records_where(&filter, args![repo_id, limit])?.into_iter().map(|found| found.record).collect())
    }

    /// Returns all of a task's handoffs, the oldest first.
    pub fn task_handoffs(&self, task_id: &str) -> Result<Vec<Record>> {
        let filter = "task_id = ?1 AND kind = 'handoff' AND handoff IS NOT NULL ORDER BY number";
        Ok(self.records_where(filter, args![task_id])?.into_iter().map(|found| found.record).collect())
    }

    /// Returns the ids of the repo's tasks of which some handoff has asked something.
    pub fn tasks_with_questions(&self, repo_id: &str) -> Result<Vec<String>> {
        let sql = r#"SELECT DISTINCT task_id FROM records WHERE repo_id = ?1 AND handoff IS NOT NULL AND task_id IS NOT NULL
                     AND handoff NOT LIKE '%"questions":""%' ORDER BY task_id"#;
        self.db.rows(sql, args![repo_id], Row::take)
    }

    /// Returns the latest current answer to a question.
    pub fn answer_to(&self, question_id: &str) -> Result<Option<Record>> {
        let filter = format!("answers = ?1 AND {} ORDER BY created_at DESC LIMIT 1", is_current());
        Ok(self.records_where(&filter, args![question_id])?.pop().map(|found| found.record))
    }

    /// Returns all that was imported from one source, the oldest first.
    pub fn imported_from(&self, repo_id: &str, source: &str) -> Result<Vec<Record>> {
        let mut found = self.records_where("repo_id = ?1 AND source = ?2", args![repo_id, source])?;
        found.sort_by_key(|found| found.number);
        Ok(found.into_iter().map(|found| found.record).collect())
    }
}
