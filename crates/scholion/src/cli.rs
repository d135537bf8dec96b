//! The top of the command line, and the flags that every command takes.

use clap::{Args, CommandFactory, Parser};

use crate::commands::Command;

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

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Globals {
    /// Print one JSON object
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// Who you are [env: AV_AGENT]
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) agent: Option<String>,
    /// Your agent session [env: AV_SESSION]
    #[arg(long, global = true, value_name = "ID")]
    pub(crate) session: Option<String>,
    /// The task to use: slug, repo/slug or id [env: AV_TASK]
    #[arg(long, global = true)]
    pub(crate) task: Option<String>,
    /// Use the repo itself, whichever task is current
    #[arg(long, global = true)]
    pub(crate) no_task: bool,
    /// The repo to use, instead of the current folder's
    #[arg(long, global = true, value_name = "NAME")]
    pub(crate) repo: Option<String>,
    /// Refuse the write unless the task is still at this generation
    #[arg(long, global = true, value_name = "N")]
    pub(crate) generation: Option<i64>,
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

/// The command for a word that is none, but that a user of git or of tasks would try.
pub(crate) fn meant_by(typed: &str) -> Option<&'static str> {
    Some(match typed {
        "start" | "new" => "task start",
        "list" | "tasks" => "task list",
        "close" => "task close",
        "branch" => "task branch",
        "commit" | "save" => "checkpoint",
        "rebase" => "sync",
        "revert" => "undo",
        "approve" => "review --approve",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_definitions_agree() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
