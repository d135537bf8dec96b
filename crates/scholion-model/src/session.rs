//! What the hooks remember of one agent session.

use crate::Time;

/// It is kept for a week, on the machine where it ran, and is never exported.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Session {
    /// Of the machine, the repo, the agent and the client's id for the session.
    pub id: String,
    pub machine: String,
    pub repo_id: String,
    pub agent: String,
    /// The checkout that it runs in.
    pub root: String,
    /// The task that it last worked on.
    pub task_id: Option<String>,
    /// Where git's `HEAD` was when it started.
    pub head: Option<String>,
    /// A digest of each change that it found, and so need not explain.
    pub found: Vec<String>,
    /// Redacted.
    pub prompt: String,
    /// From the top of the repo, the latest last.
    pub edited: Vec<String>,
    /// It has handed off or submitted since its last prompt and edit.
    pub has_handed_off: bool,
    pub was_reminded: bool,
    pub started_at: Time,
    /// When it last lost its context, to a compaction or a clear.
    pub forgot_at: Option<Time>,
    pub active_at: Time,
}

impl Session {
    pub const KEPT_SECS: i64 = 7 * 24 * 3600;
}
