use scholion_engine::MergeOptions;
use scholion_model::Result;

use super::Invocation;

/// Land an approved task on trunk
#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: the current task]
    #[arg(value_name = "TASK")]
    name: Option<String>,
    /// Land it as one commit with this message [default: from the task and its commits]
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// Skip the repo's pre-commit and commit-msg hooks
    #[arg(long)]
    no_verify: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&MergeOptions { task: args.name, message: args.message, no_verify: args.no_verify })
}
