use scholion_engine::{InitReply, InitRequest};
use scholion_model::Result;

use super::{Invocation, render};

/// Register this git repo and index it
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The repo's name in Scholion [default: its folder's]
    #[arg(long)]
    name: Option<String>,
    /// The branch that tasks start from, such as develop or origin/main [default: detected]
    #[arg(long, value_name = "BRANCH")]
    trunk: Option<String>,
    /// Share the memory of a registered repo that this is a clone of
    #[arg(long, value_name = "ID")]
    join: Option<String>,
    /// Leave agent clients' settings alone (this version never edits them)
    #[arg(long)]
    no_wire: bool,
    /// Start no server (this version never starts one)
    #[arg(long)]
    no_serve: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let request = InitRequest { path: None, name: args.name, trunk: args.trunk, join: args.join };
    av.reply(&av.engine()?.init(&request)?, |reply| {
        registered(reply)
            + "Next: `av context` for a pack, `av record` to keep a decision, `av task start` for a workspace\n"
    })
}

pub(super) fn registered(reply: &InitReply) -> String {
    format!("Registered {} (trunk {}): {}\n", reply.repo.name, reply.repo.trunk, render::index(&reply.index))
}
