//! The help: a short list of commands, the whole list under headings, and an example for each.
//!
//! All of it is added only when help is asked for, so that no other run pays for it.

use clap::{Command, CommandFactory};

use crate::cli::Cli;
use crate::examples;

const SHORT: &str = "{about-with-newline}
Usage: av [COMMAND]

Set up once, then work as usual:
  init      Register this repo, wire your agent, and learn from past sessions
  demo      See what it does, on a scratch repo

Every day:
  resume    Carry on from a session that ended or died, in any client
  why       Show the decisions and dead ends on some code
  search    Find records by their words
  record    Keep a decision or a dead end
  context   Print what matters for a goal, in 800 tokens
  ui        Open the dashboard
  doctor    Check that the hooks work

`av` alone says where you stand. `av --help` lists every command, with tasks and
teams, and `av COMMAND --help` has its flags and an example.
";

/// Each heading of the long help, by the first command under it.
const HEADINGS: [(&str, &str); 8] = [
    ("init", "Getting started"),
    ("context", "Memory"),
    ("task", "Tasks and handoffs"),
    ("validate", "Review and merge"),
    ("agent", "Teams"),
    ("serve", "Serving"),
    ("repo", "Set-up"),
    ("export", "Data"),
];

/// Returns the command line with the help for `-h`, or else with that for `--help`.
pub(crate) fn with_help(is_short: bool) -> Command {
    let top = with_examples();
    if is_short {
        return top.help_template(SHORT);
    }
    // Clap has one heading for all commands.
    let mut list = String::new();
    for command in top.get_subcommands().filter(|command| !command.is_hide_set()) {
        let (name, about) = (command.get_name(), command.get_about().map(ToString::to_string).unwrap_or_default());
        list.extend(HEADINGS.iter().filter(|(first, _)| *first == name).map(|(_, heading)| format!("\n{heading}:\n")));
        list += &format!("  {name:<12} {about}\n");
    }
    top.before_help(list.trim().to_owned())
        .help_template("{about-with-newline}\n{usage-heading} {usage}\n\n{before-help}Options:\n{options}")
}

pub(crate) fn with_examples() -> Command {
    Cli::command().mut_subcommands(|command| add_examples(command, "av"))
}

fn add_examples(command: Command, above: &str) -> Command {
    let path = format!("{above} {}", command.get_name());
    let examples = examples::of(&path);
    if examples.is_empty() {
        return command;
    }
    let heading = if examples.len() == 1 { "Example" } else { "Examples" };
    let own = command.get_after_help().map(|text| format!("\n\n{text}")).unwrap_or_default();
    let text = format!("{heading}:\n  {}{own}", examples.join("\n  "));
    command.after_help(text).mut_subcommands(|below| add_examples(below, &path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_and_every_example_parses() {
        let mut left: Vec<Command> = with_examples().get_subcommands().cloned().collect();
        while let Some(command) = left.pop() {
            if !command.is_hide_set() {
                let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
                assert!(help.starts_with("Example"), "{} has no example", command.get_name());
                left.extend(command.get_subcommands().cloned());
            }
        }
        for line in examples::ALL.lines() {
            let words = shlex::split(line).unwrap().into_iter().take_while(|word| !word.starts_with(['<', '>']));
            Cli::command().try_get_matches_from(words).unwrap_or_else(|error| panic!("{line}: {error}"));
        }
    }

    #[test]
    fn the_short_help_fits_a_screen_and_names_real_commands() {
        let text = with_help(true).render_help().to_string();
        assert!(text.lines().count() < 24 && text.lines().all(|line| line.len() <= 80), "{text}");
        for name in text.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()) {
            assert!(Cli::command().find_subcommand(name).is_some(), "{name}");
        }
    }
}
