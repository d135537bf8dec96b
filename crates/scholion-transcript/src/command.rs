//! What a shell command is for, and how it goes about it.

use std::collections::BTreeSet;

use scholion_model::shell::{WRITE, simple_commands};

/// They only show or move things, so what they print is no failure and they are no way to do a job.
const BYSTANDERS: &str = "av awk cat cd chmod cp cut date diff do done echo egrep else exit export false fi file find for \
    gh git grep head if jq kill less ln ls mkdir mv nl open popd printf pushd pwd read rg rm scholion sed set sleep sort \
    source stat tail tee test then touch tr tree true type uniq wc which while xargs . [ [[ { }";
/// They start the command that follows them.
const WRAPPERS: &str = "command do else env exec nice then time timeout";
/// They build, test, lint or run the project.
const CHECKERS: &str = "bazel bun bundle cargo cmake ctest deno dotnet eslint flake go golangci-lint gradle gradlew jest just \
    make mise mix mvn mvnw mypy ninja node nox npm npx php phpunit pnpm poetry pyright pytest python rake rspec rubocop ruby \
    ruff swift task tox tsc uv vitest xcodebuild yarn";
/// With one of these, a tool only reports on itself or fetches something.
const NOT_CHECKS: &str = "--help --version -V add clean doc env get install list ls mod pip tasks venv version";
/// They run whichever tool or task is named next.
const LAUNCHERS: &str = "-m exec run";

/// One program with its arguments, as part of a command line.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Command {
    /// This is as it was typed, without redirections.
    pub(crate) text: String,
    /// These are the names of the variables that are set for it.
    pub(crate) variables: BTreeSet<String>,
    pub(crate) program: String,
    pub(crate) args: Vec<String>,
    /// Another command follows, so the line's exit code may not be this one's.
    pub(crate) is_followed: bool,
}

impl Command {
    /// Returns every program that the line runs.
    pub(crate) fn all_in(line: &str) -> Vec<Self> {
        let mut commands: Vec<Self> = simple_commands(line).iter().filter_map(|text| Self::read(text)).collect();
        let last = commands.len().saturating_sub(1);
        commands[..last].iter_mut().for_each(|command| command.is_followed = true);
        commands
    }

    /// Returns the program that the line is run for: its last check, or else the last one that is no bystander.
    pub(crate) fn main_in(line: &str) -> Option<Self> {
        let mut commands = Self::all_in(line);
        commands.retain(|command| !is_in(BYSTANDERS, command.name()));
        let at = commands.iter().rposition(Self::is_check).or(commands.len().checked_sub(1))?;
        Some(commands.swap_remove(at))
    }

    fn read(text: &str) -> Option<Self> {
        let text = text.split(WRITE).next().unwrap_or(text).trim();
        // The `2` of `2>&1` is left over.
        let text = text.strip_suffix(" 2").filter(|rest| !rest.ends_with(" -v")).unwrap_or(text).trim();
        let mut command = Self { text: text.to_owned(), ..Self::default() };
        for word in shlex::split(text)? {
            match word.split_once('=') {
                _ if !command.program.is_empty() => command.args.push(word),
                Some((name, _)) => _ = command.variables.insert(name.to_owned()),
                None if is_in(WRAPPERS, &word) || word.starts_with(|c: char| c.is_ascii_digit()) => {}
                None => command.program = word,
            }
        }
        (!command.program.is_empty()).then_some(command)
    }

    /// Returns the program without its folder.
    pub(crate) fn name(&self) -> &str {
        file_name(&self.program)
    }

    /// Returns the program without its version, so `python` for `python3.11`.
    pub(crate) fn family(&self) -> &str {
        self.name().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
    }

    /// Returns the tool or subcommand that does the work, as `pytest` in `python -m pytest`, or else nothing.
    pub(crate) fn runner(&self) -> &str {
        match &self.args[..] {
            [launcher, tool, ..] if is_in(LAUNCHERS, launcher) && !tool.contains(['.', '/']) => tool,
            [script, operand, ..] if !script.starts_with('-') && !operand.is_empty() => file_name(script),
            [word] if !word.contains(['.', '/']) && !word.starts_with('-') => word,
            _ => "",
        }
    }

    pub(crate) fn is_check(&self) -> bool {
        let is_script = self.program.starts_with("./") || self.program.starts_with("scripts/");
        (is_script || is_in(CHECKERS, self.family())) && !self.args.iter().take(2).any(|arg| is_in(NOT_CHECKS, arg))
    }

    pub(crate) fn is_install(&self) -> bool {
        !is_in(BYSTANDERS, self.name()) && self.args.iter().take(3).any(|arg| arg == "install" || arg == "ci")
    }

    /// Returns git's subcommand and its arguments, if this runs git.
    pub(crate) fn git(&self) -> Option<(&str, &[String])> {
        let mut args = Some(&self.args[..]).filter(|_| self.name() == "git")?;
        while let [flag, _, rest @ ..] = args
            && (flag == "-C" || flag == "-c")
        {
            args = rest;
        }
        args.split_first().map(|(subcommand, rest)| (subcommand.as_str(), rest))
    }
}

pub(crate) fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
