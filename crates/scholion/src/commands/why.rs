use scholion_engine::WhyRequest;
use scholion_model::Result;

use super::Invocation;

/// Show the records on some code, and the task, goal and decisions behind it
#[derive(clap::Args)]
pub(crate) struct Args {
    /// path, path:Symbol or path:LINE
    anchor: String,
    /// The most records to list [default: 20]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&WhyRequest { anchor: args.anchor, limit: args.limit })
}
