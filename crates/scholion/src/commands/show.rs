use std::io::IsTerminal;

use scholion_model::Result;

use super::Invocation;

/// Print a file, or list a folder, as of trunk, a commit or a task
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Such as trunk:README.md or task:SLUG:src/lib.rs
    #[arg(value_name = "REV:PATH")]
    name: String,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let reply = av.engine()?.show(&args.name)?;
    if !av.output.json && !std::io::stdout().is_terminal() {
        return av.output.data(&reply.bytes);
    }
    av.reply(&reply, |reply| {
        reply.text.clone().unwrap_or_else(|| "This file is binary; redirect the output to save it\n".to_owned())
    })
}
