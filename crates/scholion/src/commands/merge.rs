use scholion_model::{Result, short};

use super::{Invocation, render};

/// Land an approved task as one commit on trunk
#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: the current task]
    #[arg(value_name = "TASK")]
    name: Option<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.reply(&av.engine()?.merge(args.name.as_deref())?, |reply| {
        let how = reply
            .commit
            .as_ref()
            .map_or(", which already held its change".to_owned(), |commit| format!(" as {}", short(commit)));
        format!("Merged {} into {}{how}\n{}", reply.task.slug, reply.trunk, render::go_to(reply.go_to.as_deref()))
    })
}
