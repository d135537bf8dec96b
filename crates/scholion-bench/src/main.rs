//! Benchmarks that drive the built program, in a scratch home and on a scratch clone.

mod anchors;
mod baseline;
mod bulk;
mod cases;
mod crash;
mod dashboard;
mod dead_ends;
mod formatter;
mod git_use;
mod lab;
mod material;
mod mcp_peer;
mod measure;
mod mutations;
mod peer;
mod random;
mod relay;
mod replay;
mod retrieval;
mod scale;
mod speed;
mod swarm;
mod symbols;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::lab::{Lab, Result};

/// Measure Scholion on a git repo of your own, which is only read
#[derive(Parser)]
struct Cli {
    /// The program to measure [default: the `av` beside this one]
    #[arg(long, global = true, value_name = "PATH")]
    av: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Anchors(anchors::Args),
    Bulk(bulk::Args),
    Crash(crash::Args),
    Dashboard(dashboard::Args),
    DeadEnds(dead_ends::Args),
    GitUse(git_use::Args),
    Relay(relay::Args),
    Replay(replay::Args),
    Retrieval(retrieval::Args),
    Scale(scale::Args),
    Speed(speed::Args),
    Swarm(swarm::Args),
    Symbols(symbols::Args),
    #[command(hide = true)]
    Peak(measure::Args),
}

fn main() -> ExitCode {
    let written = run(Cli::parse()).and_then(|report| Ok(std::io::stdout().write_all(report.as_bytes())?));
    written.map_or_else(
        |error| {
            let _ = writeln!(std::io::stderr(), "error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(cli: Cli) -> Result<String> {
    let lab = || Lab::new(cli.av.clone());
    match &cli.command {
        Command::Anchors(args) => anchors::run(&lab()?, args),
        Command::Bulk(args) => bulk::run(&lab()?, args),
        Command::Dashboard(args) => dashboard::run(&lab()?, args),
        Command::DeadEnds(args) => dead_ends::run(&lab()?, args),
        Command::Relay(args) => relay::run(&lab()?, args),
        Command::Retrieval(args) => retrieval::run(&lab()?, args),
        Command::Swarm(args) => swarm::run(&lab()?, args),
        Command::Replay(args) => replay::run(&lab()?, args),
        Command::Symbols(args) => symbols::run(&lab()?, args),
        Command::Speed(args) => speed::run(&lab()?, args),
        Command::Crash(args) => crash::run(&lab()?, args),
        Command::GitUse(args) => git_use::run(&lab()?, args),
        Command::Scale(args) => scale::run(&lab()?, args),
        Command::Peak(args) => measure::run(args),
    }
}
