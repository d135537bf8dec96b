//! One thin reader for each client. It turns rows into events, and knows none of the rules.

mod claude;
mod codex;
mod format;
mod gemini;
mod patch;
#[cfg(test)]
mod tests;

pub(crate) use self::format::{Format, Row};

pub(crate) static FORMATS: [Format; 3] = [claude::FORMAT, codex::FORMAT, gemini::FORMAT];
