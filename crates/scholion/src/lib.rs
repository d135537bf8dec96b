//! The command line. `scholion` and `av` are the same program under two names.

mod cli;
mod commands;
mod identity;
mod output;
mod settings;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

use crate::cli::Cli;
use crate::commands::Invocation;
use crate::output::Output;

pub fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    let output = Output::new(args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json"));
    match Cli::try_parse_from(&args) {
        Ok(cli) => {
            let invocation = Invocation::new(cli.globals);
            let result = cli.command.run(&invocation);
            invocation.finish(result)
        }
        Err(error) => output.usage_error(&error),
    }
}
