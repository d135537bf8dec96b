//! Knowing an error when it is printed again, in other folders and at other lines and addresses.

use std::collections::BTreeSet;

use scholion_model::text;

/// A line that holds one of these says what went wrong.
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
    "expected",
    "received",
    " want ",
    " got ",
    " left ",
    " right ",
];
/// Runners say these words of any failure. A line that has hardly any others is not about this one.
const RUNNER_WORDS: &str = "a above again all an and are assertion assertionerror at be because build built by can code \
    collected command compilation complete completed could debug deselected details did due duration elifecycle err error errors \
    errored exception execute execution exit exited fail failed failing failure failures fatal finished following for found from \
    full get goal had has have help in info information is it item items its job log logging logs more non not npm occurred of \
    on one option or output pass passed passing path please pnpm previous process ran recipe report rerun result returned run \
    running script see session short skipped some stack stacktrace starts status step steps stopped successfully suite suites \
    summary switch task test tests the there this time to total trace try unsuccessful use v verbose warning warnings was were \
    which with yarn zero";
/// Runners give numbers of these.
const COUNTED: &[&str] = &[
    "code", "duration", "error", "exit", "fail", "item", "pass", "status", "step", "suite", "test", "time", "warning",
];
/// An error of so few lines was picked out by whoever recorded it, so each line counts.
const PICKED_LINES: usize = 4;
/// The first messages name the cause, and the later ones are often its effects.
const MOST_MESSAGES: usize = 4;
/// How lines start that come with any failure of a tool, or only say where it happened.
const BOILERPLATE: &[&str] = &[
    "traceback",
    "file path",
    "at ",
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
        let lines = lines_of(output);
        // The line that raises an error has its words whether or not it has run.
        let said = lines.iter().map(|line| line.words.as_str()).filter(|words| !raises(words));
        let text = format!(" {} ", said.collect::<Vec<_>>().join(" "));
        Self { words: text.split(' ').map(str::to_owned).collect(), text }
    }

    /// This is a quick first test, with what [`failure_key`] gave.
    pub fn may_show(&self, key: &str) -> bool {
        self.words.contains(key)
    }

    /// Returns whether the output has all that is particular to `error`.
    pub fn shows(&self, error: &str) -> bool {
        let lines = telling_lines(error);
        key_of(&lines).is_some() && lines.iter().all(|line| self.text.contains(&format!(" {} ", line.words)))
    }
}

/// Returns a word that any output which shows this error holds, or `None` if it says too little to be known again.
pub fn failure_key(error: &str) -> Option<String> {
    key_of(&telling_lines(error))
}

/// Returns the line of an error that best says what went wrong, as it was printed.
pub fn failure_line(error: &str) -> Option<String> {
    telling_lines(error).into_iter().next().map(|line| line.printed)
}

fn key_of(lines: &[Line]) -> Option<String> {
    let line = lines.iter().map(|line| &line.words).max_by_key(|words| words.len()).filter(|words| words.len() >= 8)?;
    line.split(' ').max_by_key(|word| word.len()).map(str::to_owned)
}

struct Line {
    printed: String,
    /// This is the line as [`normalised`] gives it.
    words: String,
}

/// Returns the lines that tell this error from any other, in order.
fn telling_lines(error: &str) -> Vec<Line> {
    let lines = lines_of(error);
    let has_assertion = lines.iter().any(|line| line.words.starts_with("assertionerror "));
    let (count, mut previous) = (lines.len(), String::new());
    let mut particular: Vec<(Line, bool)> = Vec::new();
    for (at, line) in lines.into_iter().enumerate() {
        // A traceback quotes the source under each frame, and that differs by caller.
        let is_source = (previous.starts_with("file path") && at + 1 < count)
            || (has_assertion && line.words.starts_with("assert "))
            || is_quoted_source(&line.printed);
        let padded = format!(" {} ", line.words);
        let is_message = previous.ends_with("panicked at path") || MARKS.iter().any(|mark| padded.contains(mark));
        previous.clone_from(&line.words);
        if !is_source && !is_boilerplate(&line.words) && (is_message || !is_progress(&line.words)) {
            particular.push((line, is_message));
        }
    }
    if particular.len() > PICKED_LINES && particular.iter().any(|(_, is_message)| *is_message) {
        particular.retain(|(_, is_message)| *is_message);
        particular.truncate(MOST_MESSAGES);
    }
    // With no message to go by, the end of an output is where the error is.
    let skipped = particular.len().saturating_sub(PICKED_LINES);
    particular.into_iter().skip(skipped).map(|(line, _)| line).collect()
}

fn is_boilerplate(line: &str) -> bool {
    let is_stock = |word: &&str| RUNNER_WORDS.split_whitespace().any(|stock| stock == *word);
    let words: Vec<&str> = line.split(' ').filter(|word| word.parse::<u32>().is_err()).collect();
    let others = words.iter().filter(|word| !is_stock(word)).count();
    // In `AssertionError: 5 != 0` the numbers are the message. In `1 failed, 3 passed` they are a runner's counts.
    let counts = COUNTED.iter().any(|word| line.contains(word)) && !line.starts_with("assert");
    let has_values = line.contains(char::is_numeric) && !counts;
    (others * 6 <= words.len() && !has_values)
        || raises(line)
        || line.ends_with("panicked at path")
        || BOILERPLATE.iter().any(|start| line.starts_with(start))
}

fn raises(line: &str) -> bool {
    line.starts_with("raise ") || line.starts_with("throw ")
}

/// Recognises a line such as `Compiling shop v0.1.0`.
fn is_progress(line: &str) -> bool {
    ["building", "checking", "compiling", "downloading", "installing", "running"]
        .iter()
        .any(|verb| line.starts_with(verb))
}

/// Compilers and test runners show source after its line number, as in `12 | let fee = 5;`.
fn is_quoted_source(line: &str) -> bool {
    let numbered = line.trim_start_matches(['>', ' ']);
    numbered.starts_with(char::is_numeric)
        && numbered.trim_start_matches(char::is_numeric).trim_start().starts_with('|')
}

fn lines_of(output: &str) -> Vec<Line> {
    let line = |printed: &str| Line { printed: printed.trim().to_owned(), words: normalised(&printed.to_lowercase()) };
    text::printable(output).lines().map(line).filter(|line| !line.words.is_empty()).collect()
}

/// Returns its words, without folders, places in the source, addresses, times and ids.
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
            // The file that a message is about is part of it. The one where it arose is not, nor is a temporary one.
            let is_place = position.starts_with(char::is_numeric)
                || (words.is_empty() && crate::has_symbols(name))
                || matches!(words[..], ["file" | "fail" | "failed"] | [.., "at"]);
            let file = chunk.rsplit(['/', '\\']).next().unwrap_or(chunk);
            let is_temporary = file.contains("tmp") || file.matches(char::is_numeric).count() > 3;
            words.extend((words.last() != Some(&"path")).then_some("path"));
            words.extend(words_of(file).filter(|_| !is_place && !is_temporary));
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
            words.extend(words_of(chunk));
        }
    }
    // pytest puts an `E` before each line of the error, and a log often a place.
    words.iter().skip_while(|word| matches!(**word, "e" | "path")).copied().collect::<Vec<_>>().join(" ")
}

fn words_of(chunk: &str) -> impl Iterator<Item = &str> {
    chunk.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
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

    #[test]
    fn what_two_errors_share_does_not_make_them_one() {
        let noise = "Compiling shop v0.1.0\nseed 12\nloading the carts\nloading the fees\nloading the taxes\n";
        for (frame, one, other) in [
            ("{}\nERROR: the build failed because one of its steps failed; see the log", "total is 49.99", "no title"),
            ("{}\nFAILURE: Gizmo gave up on the pipeline, ask its owners", "total is 49.99", "no title"),
            ("FileNotFoundError: [Errno 2] No such file or directory: '{}'", "data/rates.csv", "static/logo.png"),
            ("ModuleNotFoundError: No module named '{}'", "yaml", "toml"),
            ("assertion `left == right` failed\n  left: {}\n right: 50\nerror: test failed", "49", "51"),
            (&format!("{noise}--- FAIL: TestAll\n  fee_test.go:9: got {{}}, want 0\nFAIL\nexit status 1"), "5", "7"),
            ("error[E0308]: mismatched types\n12 | fee(x)\n   | ^ expected `{}`, found `u8`", "Money", "Date"),
            ("AssertionError: {} != 0\n1 failed, 3 passed in 0.12s", "5", "7"),
        ] {
            let [one, other] = [one, other].map(|part| frame.replace("{}", part));
            assert!(is_seen(&one, &format!("started\n{one}")), "{one}");
            assert!(!is_seen(&one, &other), "{other}");
        }
        let missing = |path: &str| format!("cannot open '{path}'\nnpm ERR! A complete log of this run is in a/b.log");
        assert!(is_seen(&missing("/a/data/rates.csv"), "cannot open '/b/data/rates.csv'"));
        assert!(!is_seen("ValueError: no such coupon", "    raise ValueError('no such coupon')"));
        assert_eq!(failure_key("Tests: 1 failed, 3 passed\nerror: test failed, to rerun pass `--lib`"), None);
    }
}
