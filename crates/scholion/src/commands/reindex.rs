use scholion_engine::{IndexReply, ReindexRequest};
use scholion_model::Result;

use super::Invocation;

/// Delete the repo's search index and build it again
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    av.reply(&av.call(&ReindexRequest {})?, IndexReply::describe_rebuild)
}
