use scholion_engine::{BundleRequest, PullRequestRequest};
use scholion_model::Result;

use super::Invocation;

/// Print what a reviewer needs: goal, records, changes, stale records, conventions and checks
#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: the current task]
    #[arg(value_name = "TASK")]
    name: Option<String>,
    /// Print a pull request description instead
    #[arg(long)]
    pr: bool,
    /// The most tokens to use [default: 4000]
    #[arg(long, value_name = "N", conflicts_with = "pr")]
    budget: Option<usize>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    if args.pr {
        return av.reply(&av.call(&PullRequestRequest { task: args.name })?, |reply| reply.text.clone());
    }
    av.reply(&av.call(&BundleRequest { task: args.name, budget: args.budget })?, |reply| reply.bundle.text.clone())
}
