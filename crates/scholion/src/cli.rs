//! The top of the command line.

use clap::Parser;

use crate::commands::Command;
use crate::globals::Globals;

/// Version control for coding agents that keeps the why
///
/// It keeps decisions and dead ends against the code they concern, and tells the next agent of those that matter.
/// `av demo` shows how, and `av` alone says where you stand and what to do next.
#[derive(Parser)]
#[command(name = "scholion", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) globals: Globals,
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_definitions_agree() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
