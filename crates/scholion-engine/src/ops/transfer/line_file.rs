//! More lines than fit in memory. They stay in their file, and only where each one is gets sorted.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::os::unix::fs::FileExt;

use scholion_model::{Error, IoContext, Result, Time, limits};

use crate::context::Context;
use crate::ops::transfer::line::{Key, Line};

pub(crate) struct LineFile {
    file: File,
    pub(crate) entries: Vec<Entry>,
}

pub(crate) struct Entry {
    pub(crate) key: Key,
    pub(crate) is_final: bool,
    /// It is `None` for a line that this version cannot read.
    pub(crate) stage: Option<u8>,
    /// It is set for a record.
    pub(crate) created_at: Time,
    /// This counts from 1.
    pub(crate) number: u32,
    offset: u64,
    length: u32,
}

impl LineFile {
    /// Goes through the file once. `read` gets each line that is not blank, and returns `None` for one that is unknown.
    pub(crate) fn index(mut file: File, mut read: impl FnMut(u32, &str) -> Result<Option<Line>>) -> Result<Self> {
        file.rewind().doing("read", "the input".as_ref())?;
        let (mut input, mut entries) = (BufReader::with_capacity(1 << 16, &file), Vec::new());
        let (mut bytes, mut offset) = (Vec::new(), 0);
        for number in 1.. {
            bytes.clear();
            let length = input.by_ref().take(limits::REQUEST_BYTES as u64).read_until(b'\n', &mut bytes);
            let length = length.doing("read", "the input".as_ref())?;
            if length == 0 {
                break;
            } else if length == limits::REQUEST_BYTES {
                return Err(limits::exceeded(&format!("line {number}"), "8 MiB", "give one JSON object on each line"));
            }
            let text = String::from_utf8_lossy(&bytes);
            if !trimmed(&text).is_empty() {
                let line = read(number, trimmed(&text))?;
                entries.push(Entry {
                    key: line.as_ref().map(Line::key).unwrap_or_default(),
                    is_final: line.as_ref().is_some_and(Line::is_final),
                    stage: line.as_ref().map(Line::stage),
                    created_at: if let Some(Line::Record(record)) = &line { record.created_at } else { Time(i64::MIN) },
                    number,
                    offset,
                    length: length as u32,
                });
            }
            offset += length as u64;
        }
        Ok(Self { file, entries })
    }

    pub(crate) fn text(&self, entry: &Entry) -> Result<String> {
        let mut bytes = vec![0; entry.length as usize];
        self.file.read_exact_at(&mut bytes, entry.offset).doing("read", "the input".as_ref())?;
        Ok(trimmed(&String::from_utf8_lossy(&bytes)).to_owned())
    }

    /// Visits the known lines in the order of the entries.
    pub(crate) fn each(&self, cx: &Context, mut visit: impl FnMut(&Entry, Line) -> Result<()>) -> Result<()> {
        for (done, entry) in self.entries.iter().enumerate().filter(|(_, entry)| entry.stage.is_some()) {
            if done % 1000 == 0 {
                (cx.bulk_progress)(done, self.entries.len());
            }
            visit(entry, serde_json::from_str(&self.text(entry)?).map_err(Error::unexpected)?)?;
        }
        (cx.bulk_progress)(self.entries.len(), self.entries.len());
        Ok(())
    }
}

fn trimmed(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim()
}
