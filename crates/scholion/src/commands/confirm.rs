use scholion_engine::{ConfirmRequest, RewordRequest};
use scholion_model::Result;

use super::Invocation;

/// Say that a record still holds, of its code as it is now; this also brings back a retired one
#[derive(clap::Args)]
pub(crate) struct Args {
    id: String,
    /// Tie it to this code instead; repeat for more
    #[arg(long)]
    anchor: Vec<String>,
    /// Say it in better words; the new record supersedes this one, and keeps its diff and its error
    #[arg(long, allow_hyphen_values = true)]
    summary: Option<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let confirmed = ConfirmRequest { id: args.id, anchors: args.anchor };
    match args.summary {
        Some(summary) => av.answer(&RewordRequest { confirmed, summary }),
        None => av.answer(&confirmed),
    }
}
