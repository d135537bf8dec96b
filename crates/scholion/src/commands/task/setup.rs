use scholion_engine::SetupRequest;
use scholion_model::Result;

use crate::commands::Invocation;

/// Copy the config's files into the task's workspace and run its setup command again
#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: the current task]
    #[arg(value_name = "TASK")]
    name: Option<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&SetupRequest { task: args.name })
}
