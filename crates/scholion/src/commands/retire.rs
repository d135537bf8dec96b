use scholion_engine::RetireRequest;
use scholion_model::Result;

use super::Invocation;

/// Take a record out of packs with nothing in its place; `av confirm` brings it back
#[derive(clap::Args)]
pub(crate) struct Args {
    id: String,
    /// Why it is over
    #[arg(long, allow_hyphen_values = true)]
    reason: String,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&RetireRequest { id: args.id, reason: args.reason })
}
