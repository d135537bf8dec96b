use scholion_engine::DisputeRequest;
use scholion_model::Result;

use super::Invocation;

/// Say that a record is wrong; it is never again shown without your reason
#[derive(clap::Args)]
pub(crate) struct Args {
    id: String,
    /// What is wrong with it
    #[arg(long, allow_hyphen_values = true)]
    reason: String,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&DisputeRequest { id: args.id, reason: args.reason })
}
