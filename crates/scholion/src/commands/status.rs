use scholion_engine::StatusRequest;
use scholion_model::Result;

use super::Invocation;

/// Show the current task or branch, what it has changed, and the repo's other tasks
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    av.answer(&StatusRequest {})
}
