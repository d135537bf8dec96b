use scholion_engine::StartRequest;
use scholion_model::Result;

use crate::commands::{Invocation, render};

/// Start a task in a workspace of its own, and print its first pack
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A few words; the task's slug is made from them
    #[arg(long, required_unless_present = "goal", allow_hyphen_values = true)]
    title: Option<String>,
    /// What is to be achieved
    #[arg(long, allow_hyphen_values = true)]
    goal: Option<String>,
    /// Work in this checkout instead of a new workspace
    #[arg(long)]
    here: bool,
    /// The most tokens for the first pack [default: 800]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let Args { title, goal, here, budget } = args;
    av.reply(&av.engine()?.start_task(&StartRequest { title, goal, here, budget })?, |reply| {
        let pack = reply.pack.as_ref().map_or("", |pack| &pack.text);
        format!("Started {}\n{}\n{pack}", reply.task.slug, render::workspace(&reply.task))
    })
}
