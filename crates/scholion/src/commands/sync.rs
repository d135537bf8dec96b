use scholion_engine::SyncRequest;
use scholion_model::Result;

use super::Invocation;

/// Bring trunk, or the parent task, and reviewers' commits into the task's workspace; conflicts are marked in the files
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    av.answer(&SyncRequest {})
}
