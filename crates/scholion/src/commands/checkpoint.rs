use scholion_engine::CheckpointRequest;
use scholion_model::{Result, short};

use super::Invocation;

/// Save the task's files now; most other commands do it by themselves
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A label to find it by in `av restore`
    #[arg(long, short, allow_hyphen_values = true)]
    message: Option<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.reply(&av.engine()?.checkpoint(&CheckpointRequest { message: args.message })?, |reply| {
        let (saved, same) = (&reply.checkpoint, if reply.changed { "" } else { " already holds these files" });
        format!("Checkpoint {} ({}) of {}{same}\n", saved.number, short(&saved.commit), reply.task.slug)
    })
}
