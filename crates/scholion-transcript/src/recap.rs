//! Where a session stood at its last line.

use scholion_model::Time;

use crate::command::Command;
use crate::event::{Edit, Event, Run, Step};
use crate::failure::failure;
use crate::words::{end_of, start_of};

/// A prompt of so few words steers the work, and means little without what the agent had said.
const SHORT_WORDS: usize = 8;
const TEXT_BYTES: usize = 16 << 10;
const MOST_PROMPTS: usize = 200;
const MOST_STEPS_AFTER_WORDS: usize = 12;
const MOST_FILES: usize = 500;

#[derive(Debug, Clone, PartialEq)]
pub struct Prompt {
    pub line: u32,
    pub text: String,
    /// This is the end of what the agent had said just before.
    pub after: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct EditedFile {
    pub path: String,
    /// This is the start of the text that the last edit put there.
    pub written: String,
    pub at: Time,
    /// The session made a commit afterwards.
    pub is_committed: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FailedCheck {
    pub command: String,
    pub errors: Vec<String>,
    /// Files were edited after it, so it may pass by now.
    pub is_edited_since: bool,
}

#[derive(Debug, Default)]
pub struct Recap {
    pub session: String,
    pub active_at: Time,
    pub prompts: Vec<Prompt>,
    /// The latest comes last, here and in `read`.
    pub edited: Vec<EditedFile>,
    /// These were read since the last prompt that was not short.
    pub read: Vec<String>,
    /// This is the newest check, if it failed.
    pub failed: Option<FailedCheck>,
    /// This is the newest check, if it passed and nothing was edited after it.
    pub passed: Option<String>,
    pub todos: Vec<String>,
    /// This is the last thing that the agent said since the latest prompt.
    last_words: String,
    steps_since_words: usize,
    /// So many of those steps only wrote a record, as our stop reminder asks.
    records_since_words: usize,
    /// These are the lines of the last commit and of the first edit after it.
    commit_line: u32,
    first_edit_line: Option<u32>,
}

impl Prompt {
    pub fn is_short(&self) -> bool {
        self.text.split_whitespace().nth(SHORT_WORDS).is_none()
    }
}

impl Recap {
    pub fn see(&mut self, event: &Event) {
        self.session.clone_from(&event.session);
        self.active_at = self.active_at.max(event.at);
        let has_only_recorded = self.steps_since_words > 0 && self.steps_since_words == self.records_since_words;
        (self.steps_since_words, self.records_since_words) = match &event.step {
            Step::Agent(_) => (0, 0),
            step => (self.steps_since_words + 1, self.records_since_words + usize::from(writes_a_record(step))),
        };
        match &event.step {
            Step::User(text) | Step::Refusal { reason: text, .. } => {
                let after = match std::mem::take(&mut self.last_words) {
                    // Two prompts in a row answer the same words.
                    said if said.is_empty() => self.prompts.last().map_or(said, |last| last.after.clone()),
                    said => end_of(&said, 600).to_owned(),
                };
                let prompt = Prompt { line: event.line, text: start_of(text, TEXT_BYTES).to_owned(), after };
                if !prompt.is_short() {
                    self.read.clear();
                }
                self.prompts.push(prompt);
                if self.prompts.len() > MOST_PROMPTS {
                    // The first is kept, since it says what the session was for.
                    self.prompts.remove(1);
                }
            }
            Step::Agent(said) if said.trim().is_empty() => {}
            // What it said before the reminder is what says where the work stands.
            Step::Agent(said) if has_only_recorded => {
                self.last_words = end_of(format!("{} {said}", self.last_words).trim(), TEXT_BYTES).to_owned();
            }
            Step::Agent(said) => end_of(said, TEXT_BYTES).clone_into(&mut self.last_words),
            Step::Read(path) => {
                self.read.retain(|known| known != path);
                self.read.push(path.clone());
                self.read.drain(..self.read.len().saturating_sub(MOST_FILES));
            }
            Step::Edit(edit) => {
                self.first_edit_line.get_or_insert(event.line);
                self.failed.iter_mut().for_each(|failed| failed.is_edited_since = true);
                self.passed = None;
                self.add_edit(edit, event.at);
            }
            Step::Run(run) => self.see_run(run, event.line),
            Step::Todos(open) => self.todos.clone_from(open),
            Step::Rewind(line) => {
                self.prompts.retain(|prompt| prompt.line < *line);
                (self.last_words, self.todos, self.failed) = Default::default();
            }
        }
    }

    /// Adds an edit by the session or by one of its subagents.
    pub fn add_edit(&mut self, edit: &Edit, at: Time) {
        if self.edited.iter().any(|known| known.path == edit.path && known.at > at) {
            return;
        }
        self.edited.retain(|known| known.path != edit.path);
        let written = start_of(&edit.new, 2000).to_owned();
        self.edited.push(EditedFile { path: edit.path.clone(), written, at, is_committed: false });
        self.edited.drain(..self.edited.len().saturating_sub(MOST_FILES));
    }

    fn see_run(&mut self, run: &Run, line: u32) {
        if let Some(check) = Command::main_in(&run.command).filter(Command::is_check) {
            let errors = failure(run, &check);
            self.passed = errors.is_none().then(|| check.text.clone());
            self.failed = errors.map(|errors| FailedCheck { command: check.text, errors, is_edited_since: false });
        }
        let commits = |command: &Command| matches!(command.git(), Some(("commit", _)));
        if run.exit_code == 0 && Command::all_in(&run.command).iter().any(commits) {
            (self.commit_line, self.first_edit_line) = (line, None);
            self.edited.iter_mut().for_each(|file| file.is_committed = true);
        }
    }

    /// Returns the agent's last words, unless it has done so much since that they no longer say what comes next.
    pub fn next_step(&self) -> &str {
        if self.steps_since_words <= MOST_STEPS_AFTER_WORDS { &self.last_words } else { "" }
    }

    /// Returns the prompt that set off the work since the last commit.
    pub fn request(&self) -> Option<&Prompt> {
        let long = || self.prompts.iter().filter(|prompt| !prompt.is_short());
        let before_edits = long().rfind(|prompt| self.first_edit_line.is_none_or(|line| prompt.line < line));
        before_edits.or(self.prompts.first())
    }

    /// Returns the first prompt of the work since the last commit, if the request came later.
    pub fn opening(&self) -> Option<&Prompt> {
        let first = self.prompts.iter().find(|prompt| !prompt.is_short() && prompt.line > self.commit_line)?;
        Some(first).filter(|first| self.request().is_some_and(|request| first.line < request.line))
    }
}

fn writes_a_record(step: &Step) -> bool {
    let Step::Run(run) = step else { return false };
    let is_ours = |command: &Command| {
        ["av", "scholion"].contains(&command.name())
            && command.args.first().is_some_and(|word| word == "record" || word == "confirm")
    };
    Command::all_in(&run.command).iter().any(is_ours)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::*;

    const FIRST: &str = "Please rename the shipping fee so that it matches the invoices";
    const SECOND: &str = "Now waive the shipping fee from a total of fifty euros";

    fn recap(steps: &[Step]) -> Recap {
        let mut recap = Recap::default();
        events(steps).iter().for_each(|event| recap.see(event));
        recap
    }

    #[test]
    fn the_request_is_what_set_off_the_edits_since_the_last_commit() {
        let recap = recap(&[
            user(FIRST),
            edit("names.py", "a", "b"),
            run("git commit -am Rename", 0, ""),
            user(SECOND),
            edit("fees.py", "a", "b"),
            agent("Before or after discounts?"),
            user("after"),
        ]);
        assert_eq!((recap.request().map(|prompt| &*prompt.text), recap.opening()), (Some(SECOND), None));
        assert_eq!(recap.prompts[2].after, "Before or after discounts?");
        assert_eq!(recap.edited.iter().map(|file| file.is_committed).collect::<Vec<_>>(), [true, false]);
    }

    #[test]
    fn an_answer_to_the_stop_reminder_does_not_replace_the_last_words() {
        let after = |command| recap(&[agent("Next, the tests."), run(command, 0, ""), agent("Done.")]).last_words;
        assert_eq!([after("av confirm rec:3e5e25f5"), after("pytest")], ["Next, the tests. Done.", "Done."]);
    }

    #[test]
    fn only_the_newest_check_counts_and_a_pipe_does_not_hide_its_failure() {
        let failed = run("cd shop && pytest -q 2>&1 | tail -5", 0, FAILED_TEST);
        let expected =
            FailedCheck { command: "pytest -q".into(), errors: vec![FAILED_TEST.into()], is_edited_since: true };
        assert_eq!(recap(&[failed.clone(), run("ls", 0, ""), edit("fees.py", "a", "b")]).failed, Some(expected));
        let passed = recap(&[failed, run("pytest", 0, "3 passed"), run("cat old.log", 0, FAILED_TEST)]);
        assert_eq!((passed.failed, passed.passed.as_deref()), (None, Some("pytest")));
    }
}
