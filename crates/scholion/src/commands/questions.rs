use scholion_engine::QuestionsRequest;
use scholion_model::Result;

use super::Invocation;

/// List the questions that handoffs have asked and nobody has answered
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    av.answer(&QuestionsRequest {})
}
