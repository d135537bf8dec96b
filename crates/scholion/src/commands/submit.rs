use scholion_engine::SubmitRequest;
use scholion_model::Result;

use super::Invocation;

/// Put the task up for review
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A record to store with it; repeat for more
    #[arg(long, value_name = "KIND: SUMMARY @ ANCHOR")]
    record: Vec<String>,
    /// Submit although it adds conflict markers, such as in a test's data
    #[arg(long)]
    allow_markers: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&SubmitRequest { records: args.record, allow_markers: args.allow_markers })
}
