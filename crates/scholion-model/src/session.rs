//! What the hooks remember of one agent session.

use crate::Time;
use crate::task::DEFAULT_LEASE_SECS;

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
    /// This is its last request, redacted. Any small talk since then is on a second line.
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
    pub ended_at: Option<Time>,
    /// The branch that its checkout was last seen on.
    pub branch: Option<String>,
    /// The hooks have seen it read, edit or run something.
    pub has_used_tools: bool,
    /// This is the path of its transcript, if its client named one.
    pub transcript: Option<String>,
}

impl Session {
    pub const KEPT_SECS: i64 = 7 * 24 * 3600;

    /// A session that was killed never says so, and is taken to have ended once it has been silent for a lease.
    pub fn is_live(&self, now: Time) -> bool {
        self.ended_at.is_none() && now < self.active_at.plus_secs(DEFAULT_LEASE_SECS)
    }
}
