//! Finding a command that failed for how it was run, and the form that then worked.

use std::collections::{BTreeSet, VecDeque};

use super::lesson::{Finding, Fix, Lesson};
use crate::command::{Command, file_name, is_in};
use crate::event::{Event, Run};
use crate::failure::{error_key, failure};
use crate::words::has_any;

/// The form that works comes within so many commands.
const MOST_TRIES: usize = 8;
/// With these errors the command named the wrong place, or ran well and found a fault in the code.
const NOT_THE_FORM: &str = "no such file|can't open file|file or directory not found|not a valid editable|assertionerror|\
    assert|fail|failed|timed out";
/// They change what is printed or how much is run, or they get past a guard. None is worth passing on.
const IDLE_FLAGS: &str = "--break-system-packages --count --deselect --dry-run --exclude --filter --fix --force --grep --help \
    --ignore --insecure --maxfail --no-header --no-verify --parallel --quiet --run --skip --tb --verbose --verbosity --version \
    -count -run -short -timeout";
/// Nearly every check has these words, so sharing one shows nothing.
const COMMON_WORDS: &str = "test tests testing src lib cmd py js ts go rs run install";

impl Fix {
    /// Returns what the working form changed. It is the same for the same fix of another script or test.
    pub fn change(&self) -> String {
        let (Some(failed), Some(worked)) = (Command::main_in(&self.failed), Command::main_in(&self.worked)) else {
            return self.worked.clone();
        };
        let added = Vec::from_iter(additions(&failed, &worked)).join(" ");
        match Command::all_in(&self.worked).first().filter(|_| added.is_empty()) {
            Some(install) => install.text.clone(),
            None if added == worked.program => format!("{}: {added}", failed.family()),
            None => format!("{} {}: {added}", failed.family(), tool(&failed)),
        }
    }

    /// Returns whether the fix would change this command as it did the one that it was learnt from.
    pub fn suits(&self, line: &str) -> bool {
        let [Some(then), Some(worked), Some(now)] = [&self.failed, &self.worked, line].map(Command::main_in) else {
            return false;
        };
        let (was_added, is_lacking) = (additions(&then, &worked), additions(&now, &worked));
        let is_only_program = was_added.iter().all(|added| *added == worked.program) && !was_added.is_empty();
        if is_only_program {
            return now.name() == then.name();
        }
        let is_alike = tool(&now) == tool(&then) || now.family() == then.family();
        is_alike && (was_added.is_empty() || !was_added.is_disjoint(&is_lacking))
    }
}

struct Failure {
    line: u32,
    command: Command,
    errors: Vec<String>,
    tries: usize,
    install: Option<String>,
}

/// The commands that have failed since the last edit.
#[derive(Default)]
pub(super) struct Failures(VecDeque<Failure>);

impl Failures {
    pub(super) fn note_run(&mut self, event: &Event, run: &Run) -> Vec<Lesson> {
        if changes_files(&run.command) {
            self.0.clear();
        }
        self.0.iter_mut().for_each(|failure| failure.tries += 1);
        self.0.retain(|failure| failure.tries <= MOST_TRIES);
        let Some(command) = Command::main_in(&run.command) else { return Vec::new() };
        if let Some(errors) = failure(run, &command) {
            let key = error_key(errors.first().map_or("", String::as_str));
            // A signal, such as that of a cancelled call, gives a code above 128.
            if key.contains(' ') && !has_any(&key, NOT_THE_FORM) && run.exit_code <= 128 {
                self.0.push_back(Failure { line: event.line, command, errors, tries: 0, install: None });
            }
            return Vec::new();
        }

        let mut lessons = Vec::new();
        let install = Command::all_in(&run.command).into_iter().find(Command::is_install).map(|install| install.text);
        for mut failure in std::mem::take(&mut self.0) {
            failure.install = install.clone().filter(|_| !failure.command.is_install()).or(failure.install);
            if !is_same_job(&failure.command, &command) {
                self.0.push_back(failure);
                continue;
            }
            let worked = match (additions(&failure.command, &command).is_empty(), failure.install) {
                (false, _) => command.text.clone(),
                (true, Some(install)) => format!("{install} && {}", command.text),
                (true, None) => continue,
            };
            // An error that the working form prints too is only noise.
            let Some(error) = failure.errors.into_iter().find(|error| !run.output.contains(error)) else { continue };
            let finding = Finding::Fix(Fix { failed: failure.command.text, error, worked });
            let (session, lines) = (event.session.clone(), [failure.line, event.line]);
            lessons.push(Lesson { finding, session, at: event.at, lines, found_at: event.line });
        }
        lessons
    }
}

fn changes_files(line: &str) -> bool {
    let is_edit = |command: &Command| match command.git() {
        Some((subcommand, _)) => is_in("apply checkout merge pull rebase reset restore stash switch", subcommand),
        None => {
            command.name() == "patch"
                || (command.name() == "sed" && command.args.iter().any(|arg| arg.starts_with("-i")))
        }
    };
    Command::all_in(line).iter().any(is_edit)
}

/// Returns the tool that does the work, however it was started. It is empty for a plain script.
fn tool(command: &Command) -> &str {
    match command.runner() {
        _ if is_in("pip pytest", command.family()) => command.family(),
        runner => runner,
    }
}

fn is_test_run(command: &Command) -> bool {
    [command.name(), command.runner()].iter().any(|word| word.contains("test") || word.contains("spec"))
        || command.args.iter().take(3).any(|arg| arg == "test")
}

/// Two commands do the same job if they are of one kind and are aimed at the same thing.
fn is_same_job(failed: &Command, later: &Command) -> bool {
    let [before, after] = [failed, later].map(targets);
    let is_same_tool = failed.family() == later.family() && failed.runner() == later.runner();
    let is_same_kind = is_same_tool
        || (failed.is_install() && later.is_install())
        || (is_test_run(failed) && is_test_run(later))
        || (failed.args == later.args && !failed.args.is_empty() && failed.is_check() == later.is_check());
    let shares_target = !before.is_disjoint(&after);
    // The later one may wrap the first, as `uv run` does, or only add to it.
    format!(" {} ", later.text).contains(&format!(" {} ", failed.text))
        || (is_same_kind && (shares_target || (before.is_empty() && after.is_empty())))
        || (shares_target && failed.family() == later.family() && failed.is_check() && later.is_check())
}

/// Returns the words that name what a command is aimed at, such as a test's name.
fn targets(command: &Command) -> BTreeSet<&str> {
    // pytest has no subcommands, so its first word is a target too.
    let runner = if command.family() == "pytest" { "" } else { command.runner() };
    let is_tool = |arg: &&String| file_name(arg) == runner && !arg.contains("test_");
    let operands = command.args.iter().filter(|arg| !arg.starts_with('-') && !is_tool(arg) && !arg.contains('\n'));
    let words = operands.flat_map(|arg| file_name(arg.trim_end_matches('/')).split(['.', ':', ' ']));
    let is_own_name = |word: &&str| is_in(COMMON_WORDS, word) || is_in("pip pytest", word);
    words.filter(|word| word.len() > 1 && !is_own_name(word)).collect()
}

/// Returns what `worked` has that `failed` lacks: a program, a runner, variables and flags.
fn additions(failed: &Command, worked: &Command) -> BTreeSet<String> {
    let flags = |command: &Command| -> BTreeSet<String> {
        let names = command.args.iter().map(|arg| arg.split('=').next().unwrap_or(arg));
        let is_word = |name: &&str| name.starts_with("--") || *name == "-tags";
        names.filter(|name| is_word(name) && name.len() > 2 && !is_in(IDLE_FLAGS, name)).map(str::to_owned).collect()
    };
    let mut added = &worked.variables - &failed.variables;
    if worked.name() == "sudo" {
        return BTreeSet::new();
    }
    if worked.program != failed.program {
        added.insert(worked.program.clone());
    }
    let is_script = worked.args.len() == 1 || targets(failed).iter().any(|target| worked.runner().starts_with(target));
    if tool(worked) != tool(failed) && !tool(worked).is_empty() && !is_script {
        added.insert(tool(worked).to_owned());
    }
    added.extend(&flags(worked) - &flags(failed));
    added
}
