//! A repo's own commit messages and files, as stand-ins for what agents write.

use std::ops::Range;
use std::path::Path;

use serde_json::json;

use crate::cases::is_product;
use crate::lab::{Lab, Result};

pub(crate) struct Material {
    /// Each a subject and a body.
    pub(crate) messages: Vec<(String, String)>,
    pub(crate) files: Vec<String>,
}

impl Material {
    pub(crate) fn of(lab: &Lab, repo: &Path) -> Result<Self> {
        let log = lab.git(repo, &["log", "--no-merges", "-5000", "--format=%s%x02%b%x01"])?;
        let messages = log.split('\u{1}').filter_map(|message| message.trim().split_once('\u{2}'));
        let messages: Vec<_> =
            messages.map(|(subject, body)| (subject.to_owned(), body.chars().take(600).collect())).collect();
        let files: Vec<_> = lab
            .git(repo, &["ls-files", "-z"])?
            .split('\0')
            .filter(|path| is_product(path))
            .map(str::to_owned)
            .collect();
        if files.is_empty() || messages.is_empty() {
            Err("this needs a repo with source files".into())
        } else {
            Ok(Self { messages, files })
        }
    }

    /// Returns a record's summary and body, and the file that it is anchored on.
    pub(crate) fn record(&self, number: usize) -> (String, &str, &str) {
        let (subject, body) = &self.messages[number % self.messages.len()];
        (format!("{subject} {number}"), body, &self.files[number % self.files.len()])
    }

    pub(crate) fn store_records(&self, lab: &Lab, repo: &Path, numbers: Range<usize>) -> Result<()> {
        let line = |number: usize| {
            let (summary, body, file) = self.record(number);
            json!({"kind": "decision", "summary": summary, "body": body, "anchors": [file]}).to_string() + "\n"
        };
        lab.av_with_input(repo, &["record", "--no-task", "--input", "-"], &numbers.map(line).collect::<String>())
            .map(drop)
    }
}
