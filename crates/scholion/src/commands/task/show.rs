use scholion_engine::{TaskShowReply, TaskShowRequest};
use scholion_model::{Error, Result};

use crate::commands::Invocation;

/// Show a task with its records and its history
#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: the current task]
    #[arg(value_name = "TASK")]
    name: Option<String>,
    /// Print only the folder of its workspace
    #[arg(long)]
    path: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let reply = av.call(&TaskShowRequest { task: args.name })?;
    let slug = &reply.task.slug;
    match (&reply.task.workspace, args.path) {
        (_, false) => av.reply(&reply, TaskShowReply::describe),
        (Some(folder), true) => av.reply(&reply, |_| format!("{folder}\n")),
        (None, true) => {
            Err(Error::not_found(format!("task {slug} has no workspace here"), format!("see `av task show {slug}`")))
        }
    }
}
