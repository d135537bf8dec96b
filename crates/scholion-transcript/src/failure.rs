//! Whether a command really failed, and the lines that say how.

use scholion_model::text;

use crate::command::Command;
use crate::event::Run;
use crate::words::{end_of, start_of};

/// Runners and compilers start a line so when something has failed.
const STARTS: [&str; 11] =
    ["--- FAIL", "FAIL\t", "FAIL ", "FAIL:", "FAILED ", "ERROR:", "ERROR ", "error:", "error[", "fatal:", "panic: "];
const PHRASES: [&str; 6] =
    ["command not found", "No module named", ": error ", ": error: ", " panicked at ", ": not found"];
const READ_BYTES: usize = 64 << 10;
const LINE_BYTES: usize = 300;
const MOST_LINES: usize = 20;

/// Returns the lines of an output that say what failed, the most telling first.
pub(crate) fn error_lines(output: &str) -> Vec<String> {
    let printed = text::printable(end_of(output, READ_BYTES));
    let lines = || printed.lines().map(without_prefix);
    // Of several exceptions, the last is the one that ended the program.
    let raised = lines().rev().filter(|line| is_exception(line));
    let mut marked: Vec<&str> = lines().filter(|line| !is_exception(line) && is_marked(line)).collect();
    // A runner also says that it failed, in a few words that tell nothing more.
    marked.sort_by_key(|line| line.ends_with(" failed") && line.split(' ').count() <= 3);
    let mut found: Vec<String> = Vec::new();
    for line in raised.chain(marked).map(|line| start_of(line, LINE_BYTES)) {
        if found.len() < MOST_LINES && found.iter().all(|known| known != line) {
            found.push(line.to_owned());
        }
    }
    found
}

/// Returns an error line without its paths and numbers, which differ each time that it comes.
pub fn error_key(line: &str) -> String {
    let words =
        line.split_whitespace().filter(|word| !word.contains('/')).map(|word| word.replace(char::is_numeric, ""));
    start_of(&crate::words::plain_words(&words.collect::<Vec<_>>().join(" ")), 120).to_owned()
}

/// Returns the error lines if `command`, which is part of the run, failed. A pipe into `tail` hides the exit code.
pub(crate) fn failure(run: &Run, command: &Command) -> Option<Vec<String>> {
    if run.exit_code == 0 && !command.is_followed {
        return None;
    }
    let mut lines = error_lines(&run.output);
    if lines.is_empty() && run.exit_code != 0 {
        let last = run.output.lines().map(str::trim).rfind(|line| !line.is_empty());
        lines.extend(last.map(|line| text::printable(start_of(line, LINE_BYTES))));
    }
    (run.exit_code != 0 || !lines.is_empty()).then_some(lines)
}

/// Returns the error lines of a command line, which are none if it worked.
pub fn errors_of(run: &Run) -> Vec<String> {
    Command::main_in(&run.command).and_then(|command| failure(run, &command)).unwrap_or_default()
}

/// pytest puts an `E` before each line of an error, and a task runner the task's name.
fn without_prefix(line: &str) -> &str {
    let line = line.trim();
    let line = line.strip_prefix('[').and_then(|rest| rest.split_once("] ")).map_or(line, |(_, rest)| rest);
    line.strip_prefix("E ").unwrap_or(line).trim_start()
}

/// Recognises `ValueError: …`, and any other name with a module's before it, as in `app.errors.NotConfigured: …`.
fn is_exception(line: &str) -> bool {
    let name = line.split_once(": ").map_or(line, |(name, _)| name);
    let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '.' || c == '_');
    let is_qualified = name.rsplit_once('.').is_some_and(|(module, last)| {
        (module.contains("exception") || module.contains("error")) && last.starts_with(char::is_uppercase)
    });
    is_name && (name.ends_with("Error") || name.ends_with("Exception") || is_qualified) && line != "Error"
}

fn is_marked(line: &str) -> bool {
    // A compiler names the file, the line and the column.
    let place: Vec<&str> = line.split_once(": ").map_or(Vec::new(), |(place, _)| place.split(':').collect());
    let is_placed = matches!(place[..], [file, row, column]
        if file.contains('.') && !file.contains(' ') && row.parse::<u32>().is_ok() && column.parse::<u32>().is_ok());
    (is_placed && !line.contains(": warning") && !line.contains(": note"))
        || STARTS.iter().any(|start| line.starts_with(start))
        || PHRASES.iter().any(|phrase| line.contains(phrase))
}
