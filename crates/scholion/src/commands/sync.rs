use scholion_model::{Result, short, text};

use super::Invocation;

/// Bring trunk into the task's workspace; conflicts are marked in the files
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    av.reply(&av.engine()?.sync()?, |reply| {
        let (slug, base) = (&reply.task.slug, short(&reply.base));
        match (reply.changed, reply.conflicts.is_empty()) {
            (false, _) => format!("Task {slug} already has all of trunk ({base})\n"),
            (true, true) => format!("Synced {slug} with trunk ({base})\n"),
            (true, false) => {
                let pack = reply.pack.as_ref().map_or("", |pack| &pack.text);
                format!(
                    "Synced {slug} with trunk ({base}), with conflicts in {}\n\n{pack}",
                    text::listed(&reply.conflicts, 8)
                )
            }
        }
    })
}
