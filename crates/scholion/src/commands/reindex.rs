use scholion_model::{Result, text};

use super::{Invocation, render};

/// Delete the repo's search index and build it again
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    av.reply(&av.engine()?.reindex()?, |index| {
        format!("Indexed {}, {}\n", render::index(index), text::counted(index.records, "record"))
    })
}
