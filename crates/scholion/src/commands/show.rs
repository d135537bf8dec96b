use std::io::IsTerminal;

use scholion_engine::ShowRequest;
use scholion_model::{Error, Result};

use super::Invocation;

/// Print a file, or list a folder, as of trunk, a commit or a task
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Such as trunk:README.md or task:SLUG:src/lib.rs
    #[arg(value_name = "REV:PATH")]
    name: String,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let reply = av.call(&ShowRequest::parse(&args.name)?)?;
    if !av.output.json && !std::io::stdout().is_terminal() {
        av.flush_warnings();
        // A server sends text alone.
        return match (&reply.text, reply.bytes.is_empty()) {
            (_, false) => av.output.data(&reply.bytes),
            (Some(text), true) => av.output.data(text),
            (None, true) => {
                Err(Error::bad_input("this file is binary", "read it with AV_URL unset, or with `git show`"))
            }
        };
    }
    av.reply(&reply, |reply| {
        reply.text.clone().unwrap_or_else(|| "This file is binary; redirect the output to save it\n".to_owned())
    })
}
