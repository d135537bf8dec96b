use scholion_model::{Result, text};

use super::Invocation;

/// Approve the commands in the repo's .scholion.toml, exactly as they read now
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    av.reply(&av.admin()?.trust()?, |reply| match reply.trusted.is_empty() {
        true => format!("Repo {} has no setup or check command in a .scholion.toml\n", reply.repo),
        false => reply
            .trusted
            .iter()
            .map(|(key, command)| format!("Trusted the {key} command of {}:\n{}", reply.repo, text::quoted(command)))
            .collect(),
    })
}
