use scholion_engine::UndoRequest;
use scholion_model::Result;

use super::Invocation;

/// Take a merged task off trunk with a new commit, and put it back in review
#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(value_name = "TASK")]
    name: Option<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&UndoRequest { task: args.name })
}
