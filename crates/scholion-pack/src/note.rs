//! A few records that a hook brings up by itself.

use scholion_model::text;

use crate::page::NOTICE;
use crate::record::ShownRecord;
use crate::tokens::count_tokens;

#[derive(Debug, Default)]
pub struct Note {
    /// It is empty if no record fits.
    pub text: String,
    /// The ledger's key and digest for each record in it.
    pub sent: Vec<(String, String)>,
}

/// Returns the first of `records` that fit in `budget` tokens, under a line that says why they come. `more` is the
/// command
/// that lists the rest, if there are any besides `records`, and how many.
pub fn note(reason: &str, records: &[ShownRecord], budget: usize, more: Option<(&str, usize)>) -> Note {
    let footer = |shown: usize| match more.map(|(command, count)| (command, count + records.len() - shown)) {
        Some((command, count)) if count > 0 => text::one_line(&format!("{count} more: {command}")) + "\n",
        _ => String::new(),
    };
    let mut note =
        Note { text: format!("{}\n{NOTICE}", text::one_line(&format!("Scholion: {reason}"))), sent: Vec::new() };
    let mut used = count_tokens(&note.text) + count_tokens(&footer(0));
    for record in records {
        let line = record.line() + "\n";
        let cost = count_tokens(&line);
        if used + cost <= budget {
            used += cost;
            note.text += &line;
            note.sent.push((record.id.clone(), record.version()));
        }
    }
    note.text = if note.sent.is_empty() { String::new() } else { note.text + &footer(note.sent.len()) };
    note
}
