use std::process::ExitCode;

use scholion_engine::{PickupRequest, describe_pickup};
use scholion_model::Result;

use super::Invocation;

/// Show one task's handoff with what is uncertain about it first; it claims nothing
///
/// It takes TASK, or the task of this workspace, or the repo's only unfinished one. It exits with 0 if the context is
/// available, 10 if it is for inspection only, and 11 if no task or several match.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(value_name = "TASK")]
    name: Option<String>,
    /// A handoff that was observed longer ago is stale [default: 86400]
    #[arg(long, value_name = "N")]
    max_age_seconds: Option<i64>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    args.name.into_iter().for_each(|name| av.mean_task(name));
    let reply = av.call(&PickupRequest { max_age_seconds: args.max_age_seconds })?;
    av.exit_with(ExitCode::from(reply.code.exit_code()));
    av.reply(&reply, describe_pickup)
}
