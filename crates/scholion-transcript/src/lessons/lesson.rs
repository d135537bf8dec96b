//! What the rules find.

use scholion_model::Time;

use crate::event::Edit;

#[derive(Debug, Clone, PartialEq)]
pub struct Lesson {
    pub finding: Finding,
    pub session: String,
    pub at: Time,
    pub lines: [u32; 2],
    /// The rules knew of it once they had read this line.
    pub found_at: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Finding {
    Correction {
        words: String,
        /// This is how the agent put the lesson when it agreed.
        reply: Option<String>,
        /// These edits show which code it was about.
        edits: Vec<Edit>,
    },
    DeadEnd {
        /// These were taken back. The oldest comes first.
        edits: Vec<Edit>,
        /// This is the line that best shows what was tried.
        tried: String,
        /// The change took that line out.
        is_removal: bool,
        reason: Reason,
    },
    Fix(Fix),
}

/// Why a change was given up.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Reason {
    pub user_said: Option<String>,
    pub agent_said: Option<String>,
    /// This is a check that failed while the change was in, and its error lines.
    pub failed: Option<(String, Vec<String>)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Fix {
    pub failed: String,
    pub error: String,
    /// This is the command that worked, after the install that made it work if there was one.
    pub worked: String,
}
