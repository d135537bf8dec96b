use std::io::{BufWriter, Write};

use scholion_model::{IoContext, Result};

use super::Invocation;

/// Print everything people wrote as JSON Lines; with --repo, one repo's
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    let mut out = BufWriter::new(av.output);
    match av.client()? {
        Some(client) => client.export(&av.caller(), &mut out),
        None => av.engine()?.export(&mut out),
    }?;
    out.flush().doing("write", "the export".as_ref())
}
