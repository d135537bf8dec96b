//! Answers that never change and that git is slow to give, such as what a commit changed.

use std::path::Path;

use rusqlite::params;
use scholion_model::Result;

use super::database::{Database, encode};
use crate::fingerprint_bytes;

const SCHEMA: &str = "CREATE TABLE IF NOT EXISTS answers (question TEXT NOT NULL UNIQUE, answer BLOB NOT NULL);";
const KEPT: u32 = 5000;

pub struct Memo {
    db: Database,
}

impl Memo {
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { db: Database::open(folder, "memo", SCHEMA)? })
    }

    /// Returns an answer for each question. `ask` is given the positions of those that are not known, and may lack some
    /// too.
    pub fn answers(
        &self,
        questions: &[String],
        ask: impl FnOnce(&[usize]) -> Result<Vec<Option<Vec<String>>>>,
    ) -> Result<Vec<Vec<String>>> {
        let keys: Vec<String> = questions.iter().map(|question| fingerprint_bytes(question.as_bytes())).collect();
        self.db.script("BEGIN")?;
        let known =
            keys.iter().map(|key| self.db.value("SELECT answer FROM answers WHERE question = ?1", [key])).collect();
        let mut answers: Vec<Option<Vec<String>>> = self.db.script("COMMIT").and(known)?;
        let unknown: Vec<usize> = (0..keys.len()).filter(|&at| answers[at].is_none()).collect();
        if !unknown.is_empty() {
            let asked = ask(&unknown)?;
            self.db.write(|| {
                for (&at, answer) in unknown.iter().zip(asked).filter_map(|(at, answer)| Some((at, answer?))) {
                    self.db.execute(
                        "INSERT OR IGNORE INTO answers VALUES (?1, ?2)",
                        params![keys[at], encode(&answer)?],
                    )?;
                    answers[at] = Some(answer);
                }
                self.db.execute("DELETE FROM answers WHERE rowid <= (SELECT MAX(rowid) FROM answers) - ?1", [KEPT])
            })?;
        }
        Ok(answers.into_iter().map(Option::unwrap_or_default).collect())
    }
}
