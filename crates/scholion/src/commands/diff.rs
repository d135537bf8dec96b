use std::io::IsTerminal;

use scholion_engine::{DiffRequest, describe_changes};
use scholion_model::Result;

use super::Invocation;

/// Show what a task or a commit has changed, new files included
#[derive(clap::Args)]
pub(crate) struct Args {
    /// task:SLUG, trunk, a branch or a commit: one for what it changed, or two to compare [default: the current work]
    #[arg(value_name = "REV", num_args = 0..=2)]
    revisions: Vec<String>,
    /// Only the changed files and symbols
    #[arg(long)]
    stat: bool,
    /// Only these paths
    #[arg(last = true)]
    paths: Vec<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let reply = av.call(&DiffRequest { revisions: args.revisions, stat: args.stat, paths: args.paths })?;
    if !av.output.json && !args.stat && !std::io::stdout().is_terminal() {
        // Untouched, so that `git apply` takes it.
        return av.output.data(&reply.diff);
    }
    av.reply(&reply, |reply| if args.stat { describe_changes(&reply.files, usize::MAX) } else { reply.diff.clone() })
}
