use scholion_engine::UndoOptions;
use scholion_model::Result;

use super::Invocation;

/// Take a merged task off trunk with a new commit, and put it back in review
#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(value_name = "TASK")]
    name: Option<String>,
    /// What went wrong; it goes into the commit's message, and is kept as a dead end
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: Option<String>,
    /// The commit's message, in place of `Revert "TITLE"`
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// Skip the repo's pre-commit and commit-msg hooks
    #[arg(long)]
    no_verify: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&UndoOptions { task: args.name, reason: args.reason, message: args.message, no_verify: args.no_verify })
}
