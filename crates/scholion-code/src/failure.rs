//! Knowing an error when it is printed again, at other paths, lines and addresses.

use std::collections::BTreeSet;

use scholion_model::text;

const MARKS: &[&str] = &[
    "error",
    "exception",
    "fail",
    "fatal",
    "cannot",
    "denied",
    "refused",
    "assert",
    "not found",
    "fault",
    "timed out",
];
/// How lines start that come with any failure of a tool, or only say where it happened.
const BOILERPLATE: &[&str] = &[
    "traceback",
    "file path",
    "at ",
    "raise ",
    "throw ",
    "error could not compile",
    "error aborting",
    "error test failed",
    "note ",
    "for more information",
    "test result",
    "make ",
    "failed path",
    "exit ",
    "process exited",
    "during handling",
    "the above exception",
    "error command failed",
    "npm err code",
    "failures",
    "fail path",
    "build failed",
];

/// What a command printed.
pub struct Printed {
    /// Each word with a space on either side.
    text: String,
    words: BTreeSet<String>,
}

impl Printed {
    pub fn new(output: &str) -> Self {
        let text = format!(" {} ", lines_of(output).join(" "));
        Self { words: text.split(' ').map(str::to_owned).collect(), text }
    }

    /// This is a quick first test, with what [`failure_key`] gave.
    pub fn may_show(&self, key: &str) -> bool {
        self.words.contains(key)
    }

    pub fn shows(&self, error: &str) -> bool {
        let lines = telling_lines(error);
        let is_there = |line: &&String| self.text.contains(&format!(" {line} "));
        let [found, all] =
            [lines.iter().filter(is_there).map(String::len).sum::<usize>(), lines.iter().map(String::len).sum()];
        lines.iter().max_by_key(|line| line.len()).is_some_and(|longest| is_there(&longest)) && found * 5 >= all * 3
    }
}

/// Returns a word that any output which shows this error holds, or `None` if it says too little to be known again.
pub fn failure_key(error: &str) -> Option<String> {
    let line = telling_lines(error).into_iter().max_by_key(String::len).filter(|line| line.len() >= 8)?;
    line.split(' ').max_by_key(|word| word.len()).map(str::to_owned)
}

/// Returns the messages among the lines; all of them if no message says more than its kind.
fn telling_lines(error: &str) -> Vec<String> {
    let lines = lines_of(error);
    let is_message = |&at: &usize| {
        let (line, follows_panic) = (&lines[at], at > 0 && lines[at - 1].ends_with("panicked at path"));
        let is_plain = BOILERPLATE.iter().all(|start| !line.starts_with(start)) && !line.ends_with("panicked at path");
        // A traceback quotes the source under each frame, and that differs by caller.
        let is_source = at > 0 && at + 1 < lines.len() && lines[at - 1].starts_with("file path");
        is_plain && !is_source && line.contains(' ') && (follows_panic || MARKS.iter().any(|mark| line.contains(mark)))
    };
    let mut messages: BTreeSet<String> = (0..lines.len()).filter(is_message).map(|at| lines[at].clone()).collect();
    if messages.iter().any(|line| line.starts_with("assertionerror ")) {
        messages.retain(|line| !line.starts_with("assert "));
    }
    if messages.is_empty() { lines } else { messages.into_iter().collect() }
}

fn lines_of(output: &str) -> Vec<String> {
    text::printable(output).to_lowercase().lines().map(normalised).filter(|line| !line.is_empty()).collect()
}

/// Returns its words, with one stand-in for each path, and without line numbers, addresses, times and ids.
fn normalised(line: &str) -> String {
    let mut words: Vec<&str> = Vec::new();
    for chunk in line
        .split(|c: char| c.is_whitespace() || "\"'`()[]<>{},=".contains(c))
        .map(|chunk| chunk.trim_end_matches([':', '.']))
    {
        let (name, position) = chunk.split_once(':').unwrap_or((chunk, ""));
        let is_file = name.contains('.')
            && name.starts_with(char::is_alphabetic)
            && (crate::has_symbols(name) || position.starts_with(char::is_numeric));
        if is_file || (chunk.contains(['/', '\\']) && chunk.len() > 2) {
            words.extend((words.last() != Some(&"path")).then_some("path"));
            continue;
        }
        let is_number = chunk.starts_with(char::is_numeric);
        let is_position =
            words.last().is_some_and(|last| matches!(*last, "line" | "column" | "col" | "pid" | "port" | "path"));
        let is_id = chunk.len() >= 8
            && chunk.contains(char::is_numeric)
            && chunk.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
        let is_varying = is_position
            || chunk.starts_with("0x")
            || chunk.contains(':')
            || chunk.ends_with('s')
            || chunk.matches('.').count() == 3
            || (chunk.len() > 4 && !chunk.contains('.'));
        if !(is_id || (is_number && is_varying)) {
            words.extend(chunk.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty()));
        }
    }
    // pytest puts an `E` before each line of the error, and a log often a place.
    words.iter().skip_while(|word| matches!(**word, "e" | "path")).copied().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_seen(error: &str, output: &str) -> bool {
        let printed = Printed::new(output);
        failure_key(error).is_some_and(|key| printed.may_show(&key)) && printed.shows(error)
    }

    #[test]
    fn an_error_is_known_at_other_paths_lines_and_addresses() {
        let traceback = |path: &str, last: &str| {
            format!("Traceback (most recent call last):\n  File \"{path}\", line {}, in f\n    g()\n{last}", path.len())
        };
        let error = traceback("/a/fees.py", "TypeError: <Cart at 0x7f3a10> is not iterable");
        assert!(is_seen(&error, "\u{1b}[31mE   TypeError: <Cart at 0x55d2c0ffee> is not iterable\u{1b}[0m"));
        assert!(!is_seen(&error, &traceback("/a/fees.py", "KeyError: 'total'")));

        let panic = |place: &str, message: &str| {
            format!(
                "thread 'main' ({}) panicked at {place}:\n{message}\nnote: run with `RUST_BACKTRACE=1`\nerror: test failed, to rerun",
                20000 + place.len()
            )
        };
        assert!(is_seen(
            &panic("src/a.rs:3:5", "attempt to add with overflow"),
            &panic("/w/src/b.rs:91:17", "attempt to add with overflow")
        ));
        assert!(!is_seen(
            &panic("src/a.rs:3:5", "attempt to add with overflow"),
            &panic("src/a.rs:3:5", "index out of bounds")
        ));

        assert!(is_seen(
            "connect ECONNREFUSED 127.0.0.1:5432",
            "Error: connect ECONNREFUSED 10.0.0.7:6543\n    at TCP"
        ));
        assert!(!is_seen("request failed with status 404", "request failed with status 500"));
        for source in
            ["Traceback:\n  File \"t.py\", line 4, in f\n    fail_unless(fee(50) == 0)", ">  assert shipping(50) == 0"]
        {
            assert!(is_seen(&format!("{source}\nAssertionError: fee is 5"), "AssertionError: fee is 5"), "{source}");
        }
        assert!(!is_seen("error", "error"));
    }
}
