use scholion_engine::{CheckpointListRequest, RestoreRequest};
use scholion_model::{Result, short, text};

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
        return av.reply(&av.call(&CheckpointListRequest {})?, |reply| {
            let rows = reply.checkpoints.iter().map(|saved| {
                [
                    saved.number.to_string(),
                    short(&saved.commit).to_owned(),
                    saved.created_at.minute(),
                    saved.author.clone(),
                    saved.reason.clone(),
                ]
            });
            text::table(rows) + "Bring one back with `av restore N`\n"
        });
    };
    av.reply(&av.call(&RestoreRequest { checkpoint: name })?, |reply| {
        format!(
            "Restored checkpoint {} of {}. To go back: av restore {}\n",
            reply.restored.number, reply.task.slug, reply.saved.number
        )
    })
}
