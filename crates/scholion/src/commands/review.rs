use scholion_engine::ReviewRequest;
use scholion_model::{Result, Verdict};

use super::Invocation;

/// Approve another agent's task, or send it back
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("verdict").required(true))]
pub(crate) struct Args {
    /// [default: the current task]
    #[arg(value_name = "TASK")]
    name: Option<String>,
    /// It may be merged as it is now; any later edit voids this
    #[arg(long, group = "verdict")]
    approve: bool,
    /// Send it back to its owner
    #[arg(long, group = "verdict")]
    request_changes: bool,
    /// What you found, in at most 200 characters
    #[arg(long, allow_hyphen_values = true)]
    summary: Option<String>,
    /// Any further detail
    #[arg(long, allow_hyphen_values = true)]
    body: Option<String>,
    /// The code it is about; repeat for more
    #[arg(long)]
    anchor: Vec<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let verdict = if args.approve { Verdict::Approved } else { Verdict::ChangesRequested };
    let request = ReviewRequest {
        task: args.name,
        verdict,
        summary: args.summary,
        body: args.body.unwrap_or_default(),
        anchors: args.anchor,
    };
    av.reply(&av.call(&request)?, |reply| reply.describe(verdict))
}
