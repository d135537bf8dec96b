use scholion_engine::AbandonRequest;
use scholion_model::Result;

use super::Invocation;

/// Give a task up; its records and its last checkpoint stay
#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: the current task]
    #[arg(value_name = "TASK")]
    name: Option<String>,
    /// Why; kept as a dead end on the code that the task changed
    #[arg(long, allow_hyphen_values = true)]
    reason: Option<String>,
    /// Abandon it although another agent holds it
    #[arg(long)]
    force: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&AbandonRequest { task: args.name, reason: args.reason, force: args.force })
}
