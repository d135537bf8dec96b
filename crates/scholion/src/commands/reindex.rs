use scholion_engine::ReindexRequest;
use scholion_model::{Result, text};

use super::Invocation;

/// Delete the repo's search index and build it again
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    av.reply(&av.call(&ReindexRequest {})?, |index| {
        format!("Indexed {index}, {}\n", text::counted(index.records, "record"))
    })
}
