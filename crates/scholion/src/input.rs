//! Reading what a command is given in a file or on standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek};
use std::path::Path;

use scholion_model::{Error, Result, limits};

const LIMIT: u64 = limits::INPUT_BYTES as u64;
/// The rest of a longer stream waits on disk, so that an endless one is refused without filling the memory.
const IN_MEMORY: u64 = 16 << 20;

/// `-` is standard input.
pub(crate) fn read_input(path: &Path) -> Result<Vec<u8>> {
    let read = match path.to_str() {
        Some("-") if io::stdin().is_terminal() => {
            return Err(Error::bad_input("nothing is piped in", "pipe JSON Lines in, or name a file"));
        }
        Some("-") => read_stream(io::stdin().lock()),
        _ => File::open(path).and_then(|file| match file.metadata()? {
            about if about.len() > LIMIT => Ok(None),
            about if about.is_file() => std::fs::read(path).map(Some),
            _ => read_stream(file),
        }),
    };
    let unreadable = |error| {
        Error::bad_input(format!("cannot read {}: {error}", path.display()), "name a file, or - for standard input")
    };
    read.map_err(unreadable)?.ok_or_else(|| limits::exceeded("the input", "256 MiB", "split it into several files"))
}

/// It is `None` if it is over the limit.
fn read_stream(stream: impl Read) -> io::Result<Option<Vec<u8>>> {
    let (mut stream, mut bytes) = (stream.take(LIMIT + 1), Vec::new());
    let is_long = stream.by_ref().take(IN_MEMORY).read_to_end(&mut bytes)? as u64 == IN_MEMORY;
    match is_long.then(tempfile::tempfile) {
        Some(Ok(mut rest)) => {
            io::copy(&mut stream, &mut rest)?;
            if stream.limit() > 0 {
                rest.rewind().and_then(|()| rest.read_to_end(&mut bytes))?;
            }
        }
        _ => _ = stream.read_to_end(&mut bytes)?,
    }
    Ok((stream.limit() > 0).then_some(bytes))
}
