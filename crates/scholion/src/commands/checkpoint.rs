use scholion_engine::CheckpointRequest;
use scholion_model::Result;

use super::Invocation;

/// Save the task's files now; most other commands do it by themselves
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A label to find it by in `av restore`
    #[arg(long, short, allow_hyphen_values = true)]
    message: Option<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&CheckpointRequest { message: args.message })
}
