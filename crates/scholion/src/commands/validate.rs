use std::io;
use std::process::ExitCode;

use scholion_engine::{ReportRequest, TaskShowRequest};
use scholion_model::Result;

use super::Invocation;

/// Run a command in the workspace and keep its result for the reviewer; exits 1 if it fails
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The command and its arguments, or one quoted line for the shell
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let echo: &mut dyn io::Write = if av.output.json { &mut io::stderr() } else { &mut io::stdout() };
    // A server runs no command, so with one the result is a report.
    let reply = match av.client()? {
        Some(_) => {
            let port = av.call(&TaskShowRequest { task: None })?.port;
            av.call(&ReportRequest::by_running_with_port(&args.command, ".".as_ref(), port, echo)?)
        }
        None => av.engine()?.validate(&args.command, echo),
    }?;
    if !reply.passed {
        av.exit_with(ExitCode::FAILURE);
    }
    av.reply(&reply, ToString::to_string)
}
