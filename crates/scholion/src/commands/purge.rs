use scholion_engine::PurgeRequest;
use scholion_model::Result;

use super::Invocation;

/// Erase for good what should never have been stored; a record that is only wrong needs `dispute`
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Records or conventions
    #[arg(value_name = "ID", required_unless_present = "text")]
    ids: Vec<String>,
    /// Erase whatever holds this text, in every repo
    #[arg(long = "match", value_name = "TEXT", allow_hyphen_values = true)]
    text: Option<String>,
    /// Say what would be erased, and erase nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let request = PurgeRequest { ids: args.ids, text: args.text, dry_run: args.dry_run };
    av.reply(&av.admin()?.purge(&request)?, |reply| reply.describe(request.dry_run))
}
