//! Following a page of the manual in a scratch repo, and holding its output to what the program prints.
//!
//! | On the page | What is done |
//! |---|---|
//! | An `sh` block | It is run, unless `<!-- Not run: WHY -->` comes first. |
//! | A `console` block | Each line that starts with `$` is run, and must print the lines below it. It may fail only if they are an error. |
//! | `<!-- Output of: COMMAND -->` | It is run, and must print the `text` block that follows. |
//! | `<!-- Before: COMMAND -->` | It is run. |
//! | `<!-- Given: a past session -->` | The repo has a session's transcript, and is not registered. |

use std::collections::BTreeMap;

use serde_json::Value;

use crate::transcript::{CORRECTION, FAILED_TEST, session, yesterday};
use crate::world::*;

/// The comments of a page may call these. `hook` takes an event, and the rest of its payload.
const FUNCTIONS: &str = r#"
edit() { local text; text=$(cat "$1"); printf '%s\n' "${text%%"$2"*}$3${text#*"$2"}" >"$1"; }
hook() { echo "{\"session_id\": \"$RANDOM$RANDOM\", \"hook_event_name\": \"$1\", $2}" | av hook claude; }
tool() { hook PostToolUse "\"tool_name\": \"$1\", \"tool_input\": {\"file_path\": \"$2\"}"; }
"#;

pub(crate) struct Reader {
    shell: Shell,
    /// Each id on the page has the one that stands in its place in this run.
    ids: BTreeMap<String, String>,
    pub(crate) steps: usize,
}

impl Reader {
    pub(crate) fn new(home: &Shell, page: &str) -> Self {
        let shop = home.without_clients().env("BROWSER", "true").repo("shop");
        shop.write("../.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
        shop.git("clone -q --bare . ../origin.git");
        shop.git(&format!("remote add origin {}", home.home.join("origin.git").display()));
        if page.contains("<!-- Given: a past session -->") {
            let past = session(&shop, "7d3c9a52-41be-4f0a-9c11-5e8b2d6f0a37", &yesterday());
            past.is_corrected(CORRECTION).edits("shop/fees.py", "FLAT = 5", "FLAT = 5\nFREE_FROM = 50");
            past.runs("python3 -m pytest -q", 1, FAILED_TEST).says("Next I will compare the total with FREE_FROM.");
        } else {
            shop.av("init --no-wire --no-serve");
        }
        Self { shell: shop, ids: BTreeMap::new(), steps: 0 }
    }

    /// Returns the page with today's output. Where only ids and dates differ, it is left as it is.
    pub(crate) fn follow(&mut self, page: &str) -> String {
        let (mut current, mut lines, mut above) = (String::new(), page.split_inclusive('\n'), "");
        while let Some(line) = lines.next() {
            current += line;
            let language = line.trim_start_matches('`');
            let fence = format!("{}\n", &line[..line.len() - language.len()]);
            if line.starts_with("```") {
                let block: String = lines.by_ref().take_while(|line| *line != fence).collect();
                current += &(self.follow_block(above, language.trim_end(), block) + &fence);
            } else if let Some(command) = in_comment(line, "Before") {
                self.run(command, true);
            }
            above = line;
        }
        current
    }

    fn follow_block(&mut self, above: &str, language: &str, block: String) -> String {
        match (language, in_comment(above, "Output of")) {
            _ if in_comment(above, "Not run").is_some() => block,
            ("console", _) => self.follow_console(&block),
            ("text", Some(command)) => self.output_of(command, &block),
            ("sh", _) => {
                self.run(&block, true);
                block
            }
            _ => block,
        }
    }

    fn follow_console(&mut self, lines: &str) -> String {
        let mut block = String::new();
        for step in format!("\n{lines}").split("\n$ ").skip(1) {
            let step = format!("{}\n", step.trim_end_matches('\n'));
            let (command, shown) = step.split_once('\n').unwrap();
            block += &format!("$ {command}\n{}", self.output_of(command, shown));
        }
        block
    }

    fn output_of(&mut self, command: &str, shown: &str) -> String {
        let printed = self.run(command, !shown.starts_with("error")).replace(self.shell.home.to_str().unwrap(), "~");
        let answer = serde_json::from_str::<Value>(&printed).unwrap_or_default();
        let printed = answer["hookSpecificOutput"]["additionalContext"].as_str().map_or(printed, str::to_owned);
        for (on_page, real) in ids_in(shown).into_iter().zip(ids_in(&printed)) {
            if !self.ids.values().any(|known| known == real) {
                self.ids.entry(on_page.to_owned()).or_insert(real.to_owned());
            }
        }
        let printed = self.ids.iter().fold(printed, |text, (on_page, real)| text.replace(real, on_page));
        if self.comparable(&printed) == self.comparable(shown) { shown.to_owned() } else { printed }
    }

    fn comparable(&self, output: &str) -> String {
        let without_ids = ids_in(output).into_iter().fold(output.to_owned(), |text, id| text.replace(id, "ID"));
        self.shell.stable(&without_ids)
    }

    /// The next command starts in the folder where this one ends.
    fn run(&mut self, command: &str, must_succeed: bool) -> String {
        let command = self.ids.iter().fold(command.to_owned(), |text, (on_page, real)| text.replace(on_page, real));
        let script = format!("exec 2>&1\ntrap 'pwd >~/folder' EXIT\n{FUNCTIONS}\n{command}");
        let run = finish(self.shell.command("bash", "-euc").arg(script), b"");
        assert!(run.code == Some(0) || !must_succeed, "{command}\n{}", run.stdout);
        self.shell = self.shell.cd(self.shell.cd(&self.shell.home).read("folder").trim_end());
        self.steps += 1;
        run.stdout
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.shell.cd(&self.shell.home).run("down");
    }
}

fn in_comment<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    line.strip_prefix("<!-- ")?.strip_prefix(label)?.strip_prefix(": ")?.strip_suffix(" -->\n")
}

/// These are the ids of records and the like, and of commits.
fn ids_in(text: &str) -> Vec<&str> {
    let words = text.split(|it: char| !it.is_alphanumeric());
    words.filter(|word| word.len() >= 7 && word.chars().all(|it| it.is_ascii_hexdigit())).collect()
}
