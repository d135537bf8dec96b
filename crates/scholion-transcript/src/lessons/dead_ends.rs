//! Finding a change that was made and then taken back for a reason.
//!
//! An undo alone proves little: agents take out imports and debug lines, and move code. So a dead end needs the
//! person's objection, or a check that failed while the change was in.

use std::collections::{BTreeSet, VecDeque};

use scholion_model::Time;
use scholion_model::text::sentences;

use super::lesson::{Finding, Lesson, Reason};
use crate::command::Command;
use crate::event::{Edit, Event, Run};
use crate::failure::failure;
use crate::transcript::TURNS_REMEMBERED;
use crate::words::{has_any, plain_words, start_of};

const GIVING_UP: &str = "revert|reverting|undo|roll back|different approach|another approach|didn't work|won't work";
const NOT_GIVING_UP: &str = "temporarily|if|whether|unused|or";
/// With these, a change was only half made, and nothing shows that it is wrong.
const UNFINISHED: &str = "undefined|not used|unused|cannot find|not defined|redeclared|unresolved import";
/// Lines that start so come and go with any change.
const INCIDENTAL: [&str; 14] = [
    "//",
    "# ",
    "/*",
    "* ",
    "import ",
    "from ",
    "use ",
    "#include",
    "print(",
    "println!",
    "dbg!",
    "console.log",
    "fmt.Print",
    "t.Log",
];
const MOST_CHANGES: usize = 300;
const MOST_BYTES: usize = 8 << 20;
/// An agent that gives a change up takes it back within so many steps.
const STEPS_TO_ACT: usize = 8;
/// A take-back is over once so many edits and commands have followed that are no part of it.
const QUIET_STEPS: usize = 30;

impl Reason {
    fn is_failed_test(&self) -> bool {
        self.failed.as_ref().is_some_and(|(command, _)| command.contains("test") || command.contains("spec"))
    }
}

struct Change {
    line: u32,
    edit: Edit,
    added: BTreeSet<String>,
    removed: BTreeSet<String>,
    /// These are the added lines that are still there.
    left: BTreeSet<String>,
}

struct Undone {
    change: Change,
    /// These say where and when it was undone.
    line: u32,
    at: Time,
    session: String,
    /// What was there before came back, and nothing else.
    is_exact: bool,
    /// This is what had happened between the change and its undoing.
    reason: Reason,
}

/// The recent edits of a session, and those of them that have just been undone.
#[derive(Default)]
pub(super) struct Changes {
    made: VecDeque<Change>,
    undone: Vec<Undone>,
    /// These are the lines of the latest prompts.
    turns: VecDeque<u32>,
    last_failure: Option<(u32, (String, Vec<String>))>,
    gave_up: Option<(u32, String)>,
    steps_since_undo: usize,
}

impl Changes {
    pub(super) fn start_turn(&mut self, line: u32) {
        self.gave_up = None;
        self.turns.push_back(line);
        if self.turns.len() > TURNS_REMEMBERED + 1 {
            self.turns.pop_front();
            self.made.retain(|change| change.line > self.turns[0]);
        }
    }

    pub(super) fn hear(&mut self, line: u32, said: &str) {
        let sentences = sentences(start_of(said, 1200));
        let gives_up = |sentence: &&str| {
            let words = plain_words(sentence);
            has_any(&words, GIVING_UP) && !has_any(&words, NOT_GIVING_UP) && !sentence.ends_with('?')
        };
        if let Some(at) = sentences.iter().position(gives_up) {
            // The sentence before "Let me revert" is the one that says why.
            self.gave_up = Some((line, sentences[at.saturating_sub(1)..=at].join(" ")));
            self.steps_since_undo = 0;
        }
    }

    pub(super) fn note_edit(&mut self, event: &Event, edit: &Edit) {
        let mut edit = edit.clone();
        if edit.is_whole_file && edit.original.is_none() {
            let written = self.made.iter().rfind(|change| change.edit.path == edit.path && change.edit.is_whole_file);
            edit.old = written.map_or(edit.old, |change| change.edit.new.clone());
        }
        let (old, new) = (telling_lines(&edit.old), telling_lines(&edit.new));
        let (added, removed) = (&new - &old, &old - &new);
        let mut undoes_any = false;
        for mut change in std::mem::take(&mut self.made) {
            let is_same_file = change.edit.path == edit.path;
            let is_hit = is_same_file && !change.left.is_disjoint(&removed);
            if is_hit {
                change.left.retain(|line| !removed.contains(line));
            }
            let is_restored = is_same_file && change.removed.is_subset(&added);
            if (is_hit && change.left.len() * 3 <= change.added.len()) || (is_restored && change.added.is_empty()) {
                let is_exact = is_restored && added.is_subset(&change.removed);
                undoes_any |= is_exact;
                self.undo(change, event, is_exact);
            } else {
                self.made.push_back(change);
            }
        }
        self.note_step();
        if !undoes_any && added != removed {
            self.made.push_back(Change { line: event.line, edit, left: added.clone(), added, removed });
        }
        let size = |change: &Change| {
            3 * (change.edit.old.len() + change.edit.new.len()) + change.edit.original.as_ref().map_or(0, String::len)
        };
        while self.made.len() > MOST_CHANGES || self.made.iter().map(size).sum::<usize>() > MOST_BYTES {
            self.made.pop_front();
        }
    }

    pub(super) fn note_run(&mut self, event: &Event, run: &Run) {
        self.note_step();
        if let Some(check) = Command::main_in(&run.command).filter(Command::is_check) {
            self.last_failure = failure(run, &check).map(|errors| (event.line, (check.text, errors)));
            self.last_failure
                .take_if(|(_, (_, errors))| errors.iter().any(|line| has_any(&plain_words(line), UNFINISHED)));
        }
        for command in Command::all_in(&run.command).iter().filter(|_| run.exit_code == 0) {
            let paths = match command.git() {
                // What is committed has been accepted, and git cannot restore the files to before it.
                Some(("commit", _)) => return self.made.clear(),
                Some(("checkout" | "restore", paths)) if paths.iter().all(|arg| arg != "--staged" && arg != "-b") => {
                    paths
                }
                Some(("reset", [hard])) if hard == "--hard" => &[".".to_owned()],
                None if command.name() == "rm" => &command.args,
                _ => continue,
            };
            let is_named = |change: &Change| {
                let path = &change.edit.path;
                paths.iter().any(|named| named == "." || named.ends_with(path) || path.ends_with(&format!("/{named}")))
            };
            for change in std::mem::take(&mut self.made) {
                match is_named(&change) {
                    // Agents delete their scratch files whether or not those have failed.
                    true => self.undo(change, event, command.name() == "git"),
                    false => self.made.push_back(change),
                }
            }
        }
    }

    fn note_step(&mut self) {
        self.steps_since_undo += 1;
        if self.steps_since_undo > STEPS_TO_ACT {
            self.gave_up = None;
        }
    }

    fn undo(&mut self, change: Change, by: &Event, is_exact: bool) {
        let reason = Reason {
            user_said: None,
            agent_said: self.gave_up.clone().filter(|(line, _)| *line > change.line).map(|(_, said)| said),
            failed: self.last_failure.clone().filter(|(line, _)| *line > change.line).map(|(_, failed)| failed),
        };
        let (line, at, session) = (by.line, by.at, by.session.clone());
        self.undone.push(Undone { change, line, at, session, is_exact, reason });
        self.steps_since_undo = 0;
    }

    pub(super) fn is_take_back_over(&self) -> bool {
        !self.undone.is_empty() && (self.steps_since_undo > QUIET_STEPS || self.undone.len() >= MOST_CHANGES)
    }

    /// Returns all that has just been undone for a reason, as one dead end. `objection` is this turn's.
    pub(super) fn dead_end(&mut self, objection: Option<&str>, found_at: u32) -> Option<Lesson> {
        let prompt_line = self.turns.back().copied().unwrap_or(0);
        let is_objected = |undone: &Undone| objection.is_some() && undone.change.line < prompt_line;
        let mut undone = std::mem::take(&mut self.undone);
        undone.retain(|undone| {
            let Reason { agent_said, failed, .. } = &undone.reason;
            let signs = [undone.is_exact, agent_said.is_some(), failed.is_some()].into_iter().filter(|is| *is).count();
            let later = self.made.iter().filter(|later| later.line > undone.change.line);
            let moved: BTreeSet<&String> = later.flat_map(|later| &later.added).collect();
            let is_moved =
                undone.change.added.iter().filter(|line| moved.contains(line)).count() * 2 > undone.change.added.len();
            let is_debugging =
                undone.change.added.iter().any(|line| has_any(&plain_words(line), "debug|stderr|eprintln"));
            // A whole file that comes and goes is a scratch file, or a first draft.
            let has_failed = signs >= 2 && !is_debugging && !undone.change.edit.is_whole_file;
            !is_moved && !is_prose(&undone.change.edit.path) && (is_objected(undone) || has_failed)
        });
        // Putting back what was removed is how most changes are narrowed, so it takes someone's word to count.
        undone.retain(|it| {
            !it.change.added.is_empty()
                || is_objected(it)
                || it.reason.agent_said.is_some()
                || it.reason.is_failed_test()
        });
        let (last, at, session) = undone.last().map(|last| (last.line, last.at, last.session.clone()))?;
        undone.sort_by_key(|undone| undone.change.line);
        let user_said = objection.filter(|_| undone.iter().any(is_objected)).map(str::to_owned);
        let Undone { change, reason, .. } = &undone[0];
        let (reason, lines) = (Reason { user_said, ..reason.clone() }, [change.line, last]);
        let is_removal = undone.iter().all(|undone| undone.change.added.is_empty());
        let changed =
            undone.iter().flat_map(|Undone { change, .. }| if is_removal { &change.removed } else { &change.added });
        let mut tried = most_telling(changed.clone(), &reason)?.clone();
        // A condition says little without what it leads to.
        if let Some(next) = changed.skip_while(|line| **line != tried).nth(1)
            && tried.ends_with([':', '{'])
            && tried.len() + next.len() < 100
        {
            tried = format!("{tried} {}", next.trim());
        }
        let edits = undone.into_iter().map(|undone| undone.change.edit).collect();
        Some(Lesson { finding: Finding::DeadEnd { edits, tried, is_removal, reason }, session, at, lines, found_at })
    }
}

/// Returns the line that shares the most words with the reason, and of those the one that says the most.
fn most_telling<'a>(lines: impl Iterator<Item = &'a String>, reason: &Reason) -> Option<&'a String> {
    let errors = reason.failed.iter().flat_map(|(_, errors)| errors.first());
    let said: Vec<&str> = reason.user_said.iter().chain(&reason.agent_said).chain(errors).map(String::as_str).collect();
    let said = plain_words(&said.join(" "));
    let weight = |line: &&String| {
        let words = plain_words(start_of(line, 100));
        let shared: BTreeSet<&str> = words.split(' ').filter(|word| word.len() > 4 && has_any(&said, word)).collect();
        (shared.len(), line.len() <= 100, words.len())
    };
    lines.max_by_key(weight)
}

/// A change that is put back was no dead end. Agents undo a fix for a moment, to see its test fail.
pub(super) fn is_made_again(lesson: &Lesson, edit: &Edit) -> bool {
    let Finding::DeadEnd { edits, .. } = &lesson.finding else { return false };
    edits.iter().any(|first| first.path == edit.path && first.old != first.new && first.new.trim() == edit.new.trim())
}

fn telling_lines(text: &str) -> BTreeSet<String> {
    let is_telling = |line: &&str| {
        // Go lists its imports as bare strings.
        let is_import = line.starts_with('"') && line.ends_with('"') && !line.contains(' ');
        let is_incidental = is_import || INCIDENTAL.iter().any(|start| line.starts_with(start));
        !is_incidental && line.chars().filter(|c| c.is_alphanumeric()).count() >= 2
    };
    text.lines().map(str::trim).filter(is_telling).map(str::to_owned).collect()
}

/// A text that is reworded has not failed.
fn is_prose(path: &str) -> bool {
    [".md", ".txt", ".rst"].iter().any(|end| path.ends_with(end))
        && !path.contains("requirements")
        && !path.contains("CMake")
}
