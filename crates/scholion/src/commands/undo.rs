use scholion_model::{Result, short};

use super::{Invocation, render};

/// Take a merged task off trunk with a new commit, and put it back in review
#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(value_name = "TASK")]
    name: Option<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.reply(&av.engine()?.undo(args.name.as_deref())?, |reply| {
        let (slug, trunk, commit) = (&reply.task.slug, &reply.trunk, short(&reply.commit));
        format!(
            "Took {slug} off {trunk} with {commit}. It is in review again, not approved\n{}",
            render::workspace(&reply.task)
        )
    })
}
