use scholion_engine::{NextReply, NextRequest, StartOptions, StartRequest, TaskView};
use scholion_model::Result;
use serde::Serialize;

use crate::commands::Invocation;

/// Start a task in a workspace of its own, and print its first pack; with no title or goal, as `next`
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A few words; the task's slug is made from them
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,
    /// What is to be achieved
    #[arg(long, allow_hyphen_values = true)]
    goal: Option<String>,
    /// Work in this checkout instead of a new workspace
    #[arg(long)]
    here: bool,
    /// Start from this task's work, and land after it
    #[arg(long, value_name = "TASK", conflicts_with = "here")]
    on: Option<String>,
    /// The most tokens for the first pack [default: 800]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
}

/// The keys of both `task start` and `next`.
#[derive(Serialize)]
struct TookNext<'a> {
    task: Option<&'a TaskView>,
    #[serde(flatten)]
    next: &'a NextReply,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let Args { title, goal, here, on, budget } = args;
    if title.is_none() && goal.is_none() && !here && on.is_none() {
        let next = av.call(&NextRequest { budget, ..NextRequest::default() })?;
        return av
            .reply(&TookNext { task: next.job.as_ref().map(|job| &job.task), next: &next }, |_| next.describe(false));
    }
    av.answer(&StartOptions { asked: StartRequest { title, goal, here, budget }, on })
}
