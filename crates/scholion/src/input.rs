//! Reading what a command is given in a file or on standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek};
use std::path::Path;

use scholion_model::{Error, Result, limits};

const LIMIT: u64 = limits::INPUT_BYTES as u64;
/// The rest of a longer stream waits on disk, so that an endless one is refused without filling the memory.
const IN_MEMORY: u64 = 16 << 20;
/// This is how `av export` starts.
const EXPORT: &[u8] = br#"{"type":"export""#;

pub(crate) enum Input {
    Bytes(Vec<u8>),
    /// It is an export, and too large to hold in memory.
    LargeExport(File),
}

/// `-` is standard input.
pub(crate) fn read_input(path: &Path) -> Result<Vec<u8>> {
    match open_input(path, false)? {
        Input::Bytes(bytes) => Ok(bytes),
        Input::LargeExport(_) => Err(Error::unexpected("an export was not asked for")),
    }
}

pub(crate) fn open_input(path: &Path, may_be_export: bool) -> Result<Input> {
    let read = match path.to_str() {
        Some("-") if io::stdin().is_terminal() => {
            return Err(Error::bad_input("nothing is piped in", "pipe JSON Lines in, or name a file"));
        }
        Some("-") => read_stream(io::stdin().lock(), None, may_be_export),
        _ => File::open(path).and_then(|file| {
            let whole = file.metadata()?.is_file().then(|| file.try_clone()).transpose()?;
            read_stream(file, whole, may_be_export)
        }),
    };
    let unreadable = |error| {
        Error::bad_input(format!("cannot read {}: {error}", path.display()), "name a file, or - for standard input")
    };
    let hint = "split it into several files; one export by itself may have 4 GiB";
    read.map_err(unreadable)?.ok_or_else(|| limits::exceeded("the input", "256 MiB", hint))
}

/// It is `None` if it is over the limit. `whole` is the regular file that the stream reads, if it is one.
fn read_stream(mut stream: impl Read, whole: Option<File>, may_be_export: bool) -> io::Result<Option<Input>> {
    let mut bytes = Vec::new();
    if (stream.by_ref().take(IN_MEMORY).read_to_end(&mut bytes)? as u64) < IN_MEMORY {
        return Ok(Some(Input::Bytes(bytes)));
    }
    let is_export = may_be_export && bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes).starts_with(EXPORT);
    let limit = if is_export { limits::BULK_BYTES } else { LIMIT };
    let mut file = match whole.map_or_else(tempfile::tempfile, Ok) {
        Ok(file) if file.metadata()?.len() > 0 => file,
        Ok(mut copy) => io::copy(&mut bytes.as_slice().chain(stream).take(limit + 1), &mut copy).map(|_| copy)?,
        // A sandbox may allow no temporary file.
        Err(_) => {
            stream.take(LIMIT + 1 - IN_MEMORY).read_to_end(&mut bytes)?;
            return Ok((bytes.len() as u64 <= LIMIT).then_some(Input::Bytes(bytes)));
        }
    };
    if file.metadata()?.len() > limit {
        return Ok(None);
    } else if is_export {
        return Ok(Some(Input::LargeExport(file)));
    }
    bytes.clear();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    Ok(Some(Input::Bytes(bytes)))
}
