use std::io::{BufWriter, Write};

use scholion_engine::MarkdownRequest;
use scholion_model::{IoContext, Result};

use super::Invocation;

/// Print everything people wrote as JSON Lines; with --repo, one repo's
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print this repo's conventions and current records as a notes file instead
    #[arg(long)]
    markdown: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    if args.markdown {
        return av.reply(&av.call(&MarkdownRequest {})?, |reply| reply.markdown.clone());
    }

    let mut out = BufWriter::new(av.output);
    match av.client()? {
        Some(client) => client.export(&av.caller(), &mut out),
        None => av.engine()?.export(&mut out),
    }?;
    out.flush().doing("write", "the export".as_ref())
}
