use scholion_engine::{TaskShowReply, TaskShowRequest};
use scholion_model::Result;

use crate::commands::Invocation;

/// Show a task with its records and its history
#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: the current task]
    #[arg(value_name = "TASK")]
    name: Option<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.reply(&av.call(&TaskShowRequest { task: args.name })?, TaskShowReply::describe)
}
