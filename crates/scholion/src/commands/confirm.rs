use scholion_engine::ConfirmRequest;
use scholion_model::Result;

use super::Invocation;

/// Say that a record still holds, of its code as it is now
#[derive(clap::Args)]
pub(crate) struct Args {
    id: String,
    /// Tie it to this code instead; repeat for more
    #[arg(long)]
    anchor: Vec<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&ConfirmRequest { id: args.id, anchors: args.anchor })
}
