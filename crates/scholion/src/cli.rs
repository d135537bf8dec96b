//! The top of the command line.

use clap::{CommandFactory, Parser};

use crate::commands::Command;
use crate::globals::Globals;

/// Version control for coding agents that keeps the why
///
/// Record decisions and dead ends against the code they concern, and hand work on with a small pack of what matters.
/// `av demo` shows a whole handoff.
#[derive(Parser)]
#[command(name = "scholion", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) globals: Globals,
}

/// Each heading of the help, by the first command under it.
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

/// The same command line, whose help lists the commands under headings. Clap has one heading for them all.
pub(crate) fn with_headings() -> clap::Command {
    let (top, mut list) = (Cli::command(), String::new());
    for command in top.get_subcommands().filter(|command| !command.is_hide_set()) {
        let (name, about) = (command.get_name(), command.get_about().map(ToString::to_string).unwrap_or_default());
        list.extend(HEADINGS.iter().filter(|(first, _)| *first == name).map(|(_, heading)| format!("\n{heading}:\n")));
        list += &format!("  {name:<12} {about}\n");
    }
    top.before_help(list.trim().to_owned())
        .help_template("{about-with-newline}\n{usage-heading} {usage}\n\n{before-help}Options:\n{options}")
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_definitions_agree() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
