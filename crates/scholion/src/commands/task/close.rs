use scholion_engine::FinishRequest;
use scholion_model::Result;

use crate::commands::{Invocation, render};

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
    let request = FinishRequest { task: args.name, reason: None, force: args.force };
    av.reply(&av.engine()?.close_task(&request)?, |reply| render::finished("Closed", reply))
}
