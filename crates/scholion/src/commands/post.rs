use scholion_engine::PostRequest;
use scholion_model::Result;

use super::Invocation;

/// Queue a task for whichever agent fits it
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A few words; the task's slug is made from them
    #[arg(long, required_unless_present_any = ["goal", "amend"], allow_hyphen_values = true)]
    title: Option<String>,
    /// What is to be achieved
    #[arg(long, allow_hyphen_values = true)]
    goal: Option<String>,
    /// What an agent must be able to do, such as rust,sql
    #[arg(long, value_name = "TAGS")]
    needs: Option<Vec<String>>,
    /// Offer it only once this task has merged; repeat for more
    #[arg(long, value_name = "TASK")]
    after: Option<Vec<String>>,
    /// The agent to offer it to first
    #[arg(long, value_name = "NAME")]
    prefer: Option<String>,
    /// Change this queued task instead; an empty value clears a setting
    #[arg(long, value_name = "TASK")]
    amend: Option<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let Args { title, goal, needs, after, prefer, amend } = args;
    let reply = av.call(&PostRequest { title, goal, needs, after, prefer, amend })?;
    av.reply(&reply, ToString::to_string)
}
