//! A Claude Code session that writes its transcript as it goes, and makes its edits for real.

use std::cell::Cell;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use scholion_model::Time;
use serde_json::{Value, json};

use crate::hooks::{Agent, agent};
use crate::world::*;

pub(crate) const REQUEST: &str = "Please waive the shipping fee from a total of fifty euros";
pub(crate) const CORRECTION: &str = "No, never round before tax, the invoices drift";
pub(crate) const FLAT: &str = "return FLAT";
pub(crate) const ROUNDED: &str = "return round(total * 0.1) if total < 50 else 0";
pub(crate) const TRIED_BEFORE: &str = "this change was tried before";
pub(crate) const FAILED_TEST: &str = "FAILED tests/test_fees.py::test_fifty - AssertionError: fee is 5";

pub(crate) struct Session {
    pub(crate) path: PathBuf,
    pub(crate) hooks: Agent,
    shell: Shell,
    id: String,
    day: String,
    rows: Cell<u32>,
}

/// A session starts with only the dead ends that are recent.
pub(crate) fn yesterday() -> String {
    Time(std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64).plus_secs(-24 * 60 * 60).date()
}

/// Starts a session in the shell's folder, with its transcript where Claude Code keeps it.
pub(crate) fn session(shell: &Shell, id: &str, day: &str) -> Session {
    let project = shell.dir.to_str().unwrap().replace(|c: char| !c.is_alphanumeric(), "-");
    let path = shell.home.join(format!(".claude/projects/{project}/{id}.jsonl"));
    shell.write(&path, "");
    let hooks = agent(shell, "claude", id).with_transcript(&path);
    Session { path, hooks, shell: shell.clone(), id: id.to_owned(), day: day.to_owned(), rows: Cell::new(0) }
}

impl Session {
    /// Starts a subagent, whose transcript is in this folder below the session's `subagents`.
    pub(crate) fn subagent(&self, folder: &str) -> Self {
        let path = self.path.with_extension("").join("subagents").join(folder).join("agent-1.jsonl");
        self.shell.write(&path, "");
        let (shell, hooks, id) = (self.shell.clone(), self.hooks.clone(), self.id.clone());
        Self { path, hooks, shell, id, day: self.day.clone(), rows: self.rows.clone() }
    }

    pub(crate) fn append(&self, bytes: impl AsRef<[u8]>) -> &Self {
        File::options().append(true).open(&self.path).unwrap().write_all(bytes.as_ref()).unwrap();
        self
    }

    pub(crate) fn line(&self, role: &str, content: Value) -> String {
        let second = self.rows.replace(self.rows.get() + 1);
        let at = format!("{}T10:{:02}:{:02}Z", self.day, second / 60, second % 60);
        let message = json!({"role": role, "content": content});
        json!({"type": role, "sessionId": self.id, "cwd": self.shell.dir, "timestamp": at, "message": message})
            .to_string()
            + "\n"
    }

    pub(crate) fn user(&self, words: &str) -> &Self {
        self.append(self.line("user", json!(words)))
    }

    pub(crate) fn says(&self, words: &str) -> &Self {
        self.append(self.line("assistant", json!([{"type": "text", "text": words}])))
    }

    pub(crate) fn calls(&self, tool: &str, input: Value, is_error: bool, output: &str) -> &Self {
        let id = format!("call-{}", self.rows.get());
        self.append(self.line("assistant", json!([{"type": "tool_use", "id": id, "name": tool, "input": input}])));
        let result = json!([{"type": "tool_result", "tool_use_id": id, "is_error": is_error, "content": output}]);
        self.append(self.line("user", result))
    }

    pub(crate) fn edits(&self, path: &str, old: &str, new: &str) -> &Self {
        self.shell.edit(path, old, new);
        let input = json!({"file_path": self.shell.dir.join(path), "old_string": old, "new_string": new});
        self.calls("Edit", input, false, "Updated")
    }

    pub(crate) fn runs(&self, command: &str, exit_code: u8, output: &str) -> &Self {
        let output = if exit_code == 0 { output.to_owned() } else { format!("Exit code {exit_code}\n{output}") };
        self.calls("Bash", json!({"command": command}), exit_code != 0, &output)
    }

    /// Makes a change, is corrected with these words, and takes it back.
    pub(crate) fn is_corrected(&self, words: &str) -> &Self {
        self.user(REQUEST).edits("shop/fees.py", FLAT, ROUNDED).says("Done.");
        self.user(words).edits("shop/fees.py", ROUNDED, FLAT)
    }
}

/// Returns the captured records of one sort, as an export has them.
pub(crate) fn captured(shell: &Shell, what: &str) -> Vec<Value> {
    shell.exported("record").into_iter().filter(|record| record["captured"]["what"] == what).collect()
}
