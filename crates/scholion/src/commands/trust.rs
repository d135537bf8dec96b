use scholion_model::Result;

use super::Invocation;

/// Approve the commands in the repo's .scholion.toml, exactly as they read now
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    av.reply(&av.admin()?.trust()?, ToString::to_string)
}
