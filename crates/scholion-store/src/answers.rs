//! The answers that a distant database has given, so that no question costs two trips and many can share one.

use std::collections::{BTreeMap, BTreeSet};

use crate::sql::Value;

pub(crate) type Rows = Vec<Vec<Value>>;
/// Each query has the lists of arguments to run it with.
pub(crate) type Questions = BTreeMap<String, BTreeSet<Vec<Value>>>;

#[derive(Default)]
pub(crate) struct Answers {
    known: BTreeMap<String, BTreeMap<Vec<Value>, Rows>>,
    /// While it is set, a question with no known answer is noted here and not asked.
    pub(crate) to_ask: Option<Questions>,
}

impl Answers {
    /// Returns `None` if the question must be asked now.
    pub(crate) fn get(&mut self, sql: &str, args: &[Value]) -> Option<Rows> {
        if let Some(rows) = self.known.get(sql).and_then(|by_args| by_args.get(args)) {
            return Some(rows.clone());
        }
        self.to_ask.as_mut()?.entry(sql.to_owned()).or_default().insert(args.to_vec());
        Some(Rows::new())
    }

    pub(crate) fn add(&mut self, sql: &str, args: &[Value], rows: Rows) {
        self.known.entry(sql.to_owned()).or_default().insert(args.to_vec(), rows);
    }

    /// Forgets the answers that this `INSERT`, `UPDATE` or `DELETE` could change.
    pub(crate) fn forget_changed_by(&mut self, statement: &str) {
        let mut words = statement.split_whitespace().skip(1);
        let table = words.find(|word| !matches!(*word, "INTO" | "FROM")).unwrap_or("");
        self.known.retain(|sql, _| !sql.contains(table));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_voids_only_the_answers_from_its_table() {
        let queries = ["SELECT 1 FROM ledger JOIN disputes", "SELECT 1 FROM tasks"];
        for (statement, kept) in [
            ("INSERT INTO ledger (item) VALUES (?1)", [false, true]),
            ("DELETE FROM disputes", [false, true]),
            ("UPDATE tasks SET trunk = ?1", [true, false]),
        ] {
            let mut answers = Answers::default();
            queries.iter().for_each(|sql| answers.add(sql, &[], Rows::new()));
            answers.forget_changed_by(statement);
            assert_eq!(queries.map(|sql| answers.get(sql, &[]).is_some()), kept, "{statement}");
        }
    }
}
