use std::io::{self, BufWriter, Write};

use scholion_model::{IoContext, Result};

use super::Invocation;

/// Print everything people wrote as JSON Lines; with --repo, one repo's
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    let mut out = BufWriter::new(UntilClosed(io::stdout().lock()));
    av.engine()?.export(&mut out)?;
    out.flush().doing("write", "the export".as_ref())
}

/// A reader that has had enough, such as `head`, is no failure.
struct UntilClosed<W>(W);

impl<W: Write> Write for UntilClosed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|error| if is_closed(&error) { Ok(bytes.len()) } else { Err(error) })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(|error| if is_closed(&error) { Ok(()) } else { Err(error) })
    }
}

fn is_closed(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}
