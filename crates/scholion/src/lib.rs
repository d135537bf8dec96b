//! The command line. `scholion` and `av` are the same program under two names.

mod cli;
mod clients;
mod commands;
mod environment;
mod examples;
mod globals;
mod help;
mod hook;
mod identity;
mod input;
mod local_disk;
mod logging;
mod output;
mod reference;
mod session_file;
mod settings;
mod wiring;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::cli::Cli;
use crate::commands::{Command, Invocation};
use crate::output::Output;

pub fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    let output = Output::new(args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json"));
    let hook = commands::hook::Args::as_wired(&args);
    let hook = hook.map(|hook| Cli { command: Some(Command::Hook(hook)), globals: Default::default() });
    match hook.map_or_else(|| Cli::try_parse_from(&args), Ok) {
        Ok(cli) => {
            if !matches!(cli.command, Some(Command::Hook(_))) {
                logging::to_stderr();
            }
            let invocation = Invocation::new(cli.globals, help::with_examples);
            let result = match cli.command {
                Some(command) => command.run(&invocation),
                None => commands::overview::run(&invocation),
            };
            invocation.finish(result)
        }
        // Clients take exit code 2 from a hook as an order to drop the user's prompt.
        Err(error) if error.use_stderr() && is_command(&args, "hook") => {
            let _ = (Output::new(false).usage_error(&error), output.data("{}\n"));
            ExitCode::SUCCESS
        }
        Err(error) if error.use_stderr() && is_command(&args, "relay") => {
            let report = error.render().to_string();
            let message = report.split("\n\n").next().unwrap_or("").trim_start_matches("error: ");
            commands::relay::print(output, &scholion_relay::Outcome::of_bad_usage(message.to_owned()))
        }
        Err(error) => {
            let with_help = help::with_help(args.iter().any(|arg| arg == "-h"));
            output.usage_error(&with_help.try_get_matches_from(&args).err().unwrap_or(error))
        }
    }
}

fn is_command(args: &[OsString], name: &str) -> bool {
    let command = Cli::command();
    args.iter().skip(1).find(|arg| command.find_subcommand(arg).is_some()).is_some_and(|found| found == name)
}
