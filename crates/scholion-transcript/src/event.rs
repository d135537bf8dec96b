//! What happens in a session, in the same terms for every client.

use scholion_model::Time;

/// A place between two lines of a transcript.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    pub offset: u64,
    /// This many lines come before it.
    pub lines: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    /// It counts from 1.
    pub line: u32,
    pub at: Time,
    /// The rows that a fork has copied keep the id of the session that they came from.
    pub session: String,
    pub step: Step,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// The person typed this.
    User(String),
    /// The person stopped a tool from running, and gave this reason. `is_of_change` is set for an edit.
    Refusal {
        reason: String,
        is_of_change: bool,
    },
    Agent(String),
    /// The agent read the file at this path.
    Read(String),
    Edit(Edit),
    Run(Run),
    /// These are all the to-dos that are now open.
    Todos(Vec<String>),
    /// The person took the conversation back to before this line.
    Rewind(u32),
}

/// A change that was applied. For a whole file, `old` is empty where the transcript does not have it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Edit {
    pub path: String,
    pub old: String,
    pub new: String,
    pub is_whole_file: bool,
    /// This is the whole file before the change, where the client kept it.
    pub original: Option<String>,
}

/// A shell command that ran to its end. One that was cancelled or denied is no event.
#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    pub command: String,
    pub output: String,
    pub exit_code: i64,
}

impl Edit {
    /// Returns the file's text after this change, or `None` if the change does not fit that text.
    pub fn applied_to(&self, text: &str) -> Option<String> {
        if self.is_whole_file {
            return Some(self.new.clone());
        }
        (!self.old.is_empty() && text.contains(&self.old)).then(|| text.replacen(&self.old, &self.new, 1))
    }
}

/// What the start of a transcript says.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Header {
    pub client: &'static str,
    pub session: String,
    /// The session began in this folder, which may be another machine's.
    pub folder: Option<String>,
    pub started_at: Time,
    /// It starts with a copy of this session.
    pub forked_from: Option<String>,
    /// Its "user" is another agent.
    pub is_subagent: bool,
}
