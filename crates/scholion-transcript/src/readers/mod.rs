//! One thin reader for each client. It turns rows into events, and knows none of the rules.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod format;
mod gemini;
mod grok;
mod opencode;
mod patch;
mod pi;
mod qwen;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod tests_of_more_clients;
mod tools;

pub(crate) use self::format::{Format, Row};
pub(crate) use self::opencode::FORMAT as OPENCODE;

/// These are the formats that are kept in a file for each session.
pub(crate) static FORMATS: [Format; 8] = [
    claude::FORMAT,
    codex::FORMAT,
    gemini::FORMAT,
    qwen::FORMAT,
    copilot::FORMAT,
    pi::FORMAT,
    grok::FORMAT,
    cursor::FORMAT,
];

/// Returns whether agents go by this name unless they are given another.
pub fn is_client(name: &str) -> bool {
    FORMATS.iter().chain([&OPENCODE]).any(|format| format.client.eq_ignore_ascii_case(name))
}
