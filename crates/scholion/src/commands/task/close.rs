use scholion_engine::CloseRequest;
use scholion_model::Result;

use crate::commands::Invocation;

/// Mark a task as merged, because its work has landed through git or a forge
#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: the current task]
    #[arg(value_name = "TASK")]
    name: Option<String>,
    /// Close it although another agent has claimed it from you
    #[arg(long)]
    force: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&CloseRequest { task: args.name, force: args.force })
}
