use scholion_engine::GcRequest;
use scholion_model::Result;

use super::Invocation;

/// Clear finished workspaces and their refs, old trash, old ledgers and unused index data; no record is deleted
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Say what would be cleared, and clear nothing
    #[arg(long)]
    dry_run: bool,
    /// Also clear finished tasks that hold something unsaved: their checkpoints go, and other files move to the trash
    #[arg(long)]
    force: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.reply(&av.call(&GcRequest { dry_run: args.dry_run, force: args.force })?, |reply| reply.describe(args.dry_run))
}
