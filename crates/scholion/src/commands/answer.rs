use scholion_engine::AnswerRequest;
use scholion_model::Result;

use super::Invocation;

/// Answer a question; the answer is in the next pack of the task or branch that asked
#[derive(clap::Args)]
pub(crate) struct Args {
    /// As `av questions` lists it
    id: String,
    /// The answer, and why
    #[arg(required = true)]
    text: Vec<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.answer(&AnswerRequest { id: args.id, text: args.text.join(" ") })
}
