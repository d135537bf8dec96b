//! A few conventions and records that a hook brings up by itself.

use scholion_model::text;

use crate::pack::ConventionItem;
use crate::page::{NOTICE, digest, steady_tokens};
use crate::record::ShownRecord;

#[derive(Debug, Default)]
pub struct Note {
    /// It is empty if nothing fits.
    pub text: String,
    /// The ledger's key and digest for each item in it.
    pub sent: Vec<(String, String)>,
}

/// Returns the conventions and records that fit in `budget` tokens, under a line that says why they come. `more` is
/// the command that lists the records, and how many there are besides `records`.
pub fn note(
    reason: &str,
    conventions: &[ConventionItem],
    records: &[ShownRecord],
    budget: usize,
    more: Option<(&str, usize)>,
) -> Note {
    let footer = |shown: usize| match more.map(|(command, count)| (command, count + records.len() - shown)) {
        Some((command, count)) if count > 0 => {
            format!("{count} more: {}\n", text::printable(command).replace('\n', " "))
        }
        _ => String::new(),
    };
    let heading = text::one_line(&format!("Scholion: {reason}")) + "\n";
    let (mut used, mut sent) = (steady_tokens(&(heading.clone() + NOTICE + &footer(0))), Vec::new());
    let mut fit = |line: String, entry: (String, String)| {
        let cost = steady_tokens(&line);
        (used + cost <= budget).then(|| {
            used += cost;
            sent.push(entry);
            line
        })
    };
    let rule = |rule: &ConventionItem| {
        fit(rule.line().replacen("- ", "- convention: ", 1) + "\n", (rule.id.clone(), digest(&rule.line())))
    };
    let rules: String = conventions.iter().filter_map(rule).collect();
    let lines: Vec<String> = records.iter().filter_map(|record| fit(record.line() + "\n", record.as_sent())).collect();
    let claims =
        if lines.is_empty() { String::new() } else { NOTICE.to_owned() + &lines.concat() + &footer(lines.len()) };
    Note { text: if sent.is_empty() { String::new() } else { heading + &rules + &claims }, sent }
}
