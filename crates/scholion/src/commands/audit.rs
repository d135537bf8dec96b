use std::process::ExitCode;

use scholion_engine::AuditRequest;
use scholion_model::Result;

use super::Invocation;

/// List the records that need a look, each with the command that settles it
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Exit with 1 if any is disputed, or its code has changed or is gone
    #[arg(long)]
    check: bool,
    /// List the other records too
    #[arg(long)]
    all: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let reply = av.call(&AuditRequest { all: args.all })?;
    if args.check && reply.in_doubt() > 0 {
        av.exit_with(ExitCode::FAILURE);
    }
    av.reply(&reply, ToString::to_string)
}
