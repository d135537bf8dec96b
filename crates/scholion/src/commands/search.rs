use scholion_engine::SearchRequest;
use scholion_model::{Kind, Result};

use super::Invocation;

/// Find records by their words, and by meaning once `av semantic enable` has been run
#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(required = true)]
    text: Vec<String>,
    /// Only records of this kind
    #[arg(long)]
    kind: Option<String>,
    /// The most records to list [default: 10]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let kind = args.kind.as_deref().map(Kind::parse).transpose()?;
    av.answer(&SearchRequest { text: args.text.join(" "), kind, limit: args.limit })
}
