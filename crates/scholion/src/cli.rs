//! The top of the command line, and the flags that every command takes.

use clap::{Args, Parser};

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

#[cfg(test)]
mod tests {
    #[test]
    fn the_definitions_agree() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
