use scholion_engine::MergeRequest;
use scholion_model::Result;

use super::Invocation;

/// Land an approved task as one commit on trunk
#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: the current task]
    #[arg(value_name = "TASK")]
    name: Option<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&MergeRequest { task: args.name })
}
