use scholion_engine::LogRequest;
use scholion_model::Result;

use super::Invocation;

/// List commits, each with the task that it landed
#[derive(clap::Args)]
pub(crate) struct Args {
    /// trunk, task:SLUG, a branch or a commit [default: trunk]
    #[arg(value_name = "REV")]
    revision: Option<String>,
    /// The most commits to list [default: 20]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    /// Only commits that change these paths
    #[arg(last = true)]
    paths: Vec<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&LogRequest { revision: args.revision, limit: args.limit, paths: args.paths })
}
