use scholion_engine::{CheckpointListRequest, RestoreRequest};
use scholion_model::Result;

use super::Invocation;

/// List the task's checkpoints, or bring one back
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Its number or its commit; leave it out to list them
    checkpoint: Option<String>,
    /// List them
    #[arg(long, conflicts_with = "checkpoint")]
    list: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let Some(name) = args.checkpoint else {
        return av.answer(&CheckpointListRequest {});
    };
    av.answer(&RestoreRequest { checkpoint: name })
}
