use scholion_engine::ClaimRequest;
use scholion_model::Result;

use super::Invocation;

/// Take a task that was handed off or has lapsed, and print its bundle
#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: the current task]
    #[arg(value_name = "TASK")]
    name: Option<String>,
    /// Take it although its owner's lease still runs
    #[arg(long)]
    force: bool,
    /// The most tokens for the bundle [default: 4000]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&ClaimRequest { task: args.name, force: args.force, budget: args.budget })
}
