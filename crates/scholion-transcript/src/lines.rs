//! Reading JSON Lines in level memory, from a file that may still be growing.

use std::io::{self, BufRead, Read};

use scholion_model::text;
use serde_json::Value;

use crate::event::Position;

/// A prompt with a screenshot in it takes a few megabytes.
pub(crate) const LONGEST_LINE: u64 = 16 << 20;
/// Each small value of a line takes a few hundred bytes once it is parsed.
const MOST_VALUES: usize = 200_000;

pub(crate) struct Lines<R> {
    input: R,
    buffer: Vec<u8>,
    /// This is the end of what has been read.
    pub(crate) position: Position,
    /// This is the number of the line that was read last.
    pub(crate) line: u32,
    /// This many lines were too long, or were not JSON.
    pub(crate) skipped: usize,
}

impl<R: BufRead> Lines<R> {
    /// `input` must already be at `position`.
    pub(crate) fn new(input: R, position: Position) -> Self {
        Self { input, buffer: Vec::new(), position, line: position.lines, skipped: 0 }
    }

    /// Returns the next line that can be read. A last line that is still being written is left for another time.
    pub(crate) fn next_value(&mut self) -> io::Result<Option<Value>> {
        loop {
            self.buffer.clear();
            let mut length = (&mut self.input).take(LONGEST_LINE).read_until(b'\n', &mut self.buffer)? as u64;
            let is_whole = self.buffer.ends_with(b"\n");
            let is_too_long = !is_whole && length == LONGEST_LINE;
            let value = if is_too_long { None } else { parse(&self.buffer) };
            if is_too_long {
                length += self.input.skip_until(b'\n')? as u64;
            } else if !is_whole && value.is_none() {
                return Ok(None);
            }
            self.line = self.position.lines.saturating_add(1);
            self.position.offset += length;
            // A last line with no end is counted once its end has come.
            if is_whole || is_too_long {
                self.position.lines = self.line;
            }
            match value {
                Some(value) => return Ok(Some(value)),
                None => self.skipped += usize::from(!self.buffer.trim_ascii().is_empty()),
            }
        }
    }
}

pub(crate) fn parse(bytes: &[u8]) -> Option<Value> {
    if bytes.len() > MOST_VALUES && bytes.iter().filter(|byte| matches!(byte, b'{' | b'[' | b',')).count() > MOST_VALUES
    {
        return None;
    }
    let parsed = serde_json::from_slice(bytes).or_else(|_| {
        let source = String::from_utf8_lossy(bytes);
        serde_json::from_str(&text::without_half_characters(source.trim_start_matches('\u{feff}')))
    });
    parsed.ok().filter(Value::is_object)
}
