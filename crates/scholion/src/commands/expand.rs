use scholion_engine::ExpandRequest;
use scholion_model::Result;

use super::Invocation;

/// Open a record, a symbol, a file's outline or a receipt
#[derive(clap::Args)]
pub(crate) struct Args {
    /// rec:…, rcp:…, path:Symbol or path
    id: String,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.reply(&av.call(&ExpandRequest { id: args.id })?, |reply| reply.text.clone())
}
