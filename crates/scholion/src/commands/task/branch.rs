use scholion_engine::{BranchOptions, BranchRequest};
use scholion_model::Result;

use crate::commands::Invocation;

/// Put the task's work on a git branch for a pull request; run it again after more edits
#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: the current task]
    #[arg(value_name = "TASK")]
    task_name: Option<String>,
    /// The branch [default: the one used before, or av/SLUG]
    #[arg(long, value_name = "BRANCH")]
    name: Option<String>,
    /// The message of the commit that is added
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
    /// Skip the repo's pre-commit and commit-msg hooks
    #[arg(long)]
    no_verify: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&BranchOptions {
        asked: BranchRequest { task: args.task_name, name: args.name },
        message: args.message,
        no_verify: args.no_verify,
    })
}
