//! Opening a transcript, telling which client wrote it, and streaming its events.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use scholion_model::{Error, IoContext, Result, Time};
use serde_json::Value;

use crate::database::{self, Database};
use crate::event::{Event, Header, Position, Step};
use crate::folders::sessions_in;
use crate::lines::{self, LONGEST_LINE, Lines};
use crate::readers::{FORMATS, Format, OPENCODE, Row};

/// A client writes some bookkeeping before the first turn, but never this much.
const MOST_LINES_BEFORE_HEADER: u32 = 1000;
const MOST_BYTES_BEFORE_HEADER: u64 = 128 << 20;
/// A later reading starts this many turns back, since a take-back is known by the edits before it.
pub(crate) const TURNS_REMEMBERED: usize = 4;
/// A long turn counts as one turn for each so many bytes.
const TURN_BYTES: u64 = 1 << 20;
/// A tool's result makes an event only with its call, which is at most about this many lines away.
const LINES_BEFORE: u32 = 40;

/// How far a reading came.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Progress {
    pub end: Position,
    /// The next reading starts here, a few turns before the end.
    pub restart: Position,
    /// This many lines were too long, or were not JSON.
    pub skipped_lines: usize,
}

pub struct Transcript {
    pub path: PathBuf,
    pub header: Header,
    pub size: u64,
    format: &'static Format,
}

impl Transcript {
    /// Returns `None` for a transcript with no turn in it, and an error that names the cause for any other file.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let unread = |cause: &str, hint: &str| Err(Error::bad_input(format!("{} {cause}", path.display()), hint));
        if let Some(file) = database::file_of(path) {
            let found = Database::open(file)?.header(path)?.filter(|(_, size)| *size > 0);
            return Ok(found.map(|(header, size)| Self::new(path, header, size, &OPENCODE)));
        }
        if sessions_in(path)?.is_some() {
            return unread("holds many sessions", "name one, as FILE/SESSION");
        }
        let metadata = path.metadata().doing("read", path)?;
        if !metadata.is_file() {
            return unread("is not a regular file", "name a transcript");
        }
        let mut input = BufReader::new(File::open(path).doing("read", path)?);
        match input.fill_buf().doing("read", path)? {
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x1f, 0x8b, ..] => {
                return unread("is compressed, and was not read", "unpack a copy with zstd or gzip, and import that");
            }
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                return unread(
                    "is saved as UTF-16, and was not read",
                    "import the file as the client wrote it, in UTF-8",
                );
            }
            _ => {}
        }
        let found = |row: &Value| {
            let (format, header) = FORMATS.iter().find_map(|format| Some((format, (format.header)(row, path)?)))?;
            Some(Self::new(path, header, metadata.len(), format))
        };
        if let Some(transcript) = whole_document(path)?.as_ref().and_then(found) {
            return Ok(Some(transcript));
        }

        let (mut lines, mut is_known) = (Lines::new(input, Position::default()), false);
        while lines.line < MOST_LINES_BEFORE_HEADER
            && lines.position.offset < MOST_BYTES_BEFORE_HEADER
            && let Some(row) = lines.next_value().doing("read", path)?
        {
            if let Some(transcript) = found(&row) {
                return Ok(Some(transcript));
            }
            is_known |=
                FORMATS.iter().any(|format| row["type"].as_str().is_some_and(|it| format.preamble.contains(&it)));
        }
        if is_known || metadata.len() == 0 {
            return Ok(None);
        }
        unread("is in an unknown format, and was not read", "name a file that a client of `av init --for` wrote")
    }

    fn new(path: &Path, header: Header, size: u64, format: &'static Format) -> Self {
        Self { path: path.to_owned(), header: Header { client: format.client, ..header }, size, format }
    }

    /// Returns the size of the transcript at `path` with as little reading as can be, or 0 if there is none.
    pub fn size_of(path: &Path) -> u64 {
        match database::file_of(path) {
            Some(_) => Self::open(path).ok().flatten().map_or(0, |transcript| transcript.size),
            None => path.metadata().map_or(0, |meta| meta.len()),
        }
    }

    /// Returns the last few bytes before `offset`. They differ once the client has rewritten the file.
    pub fn bytes_before(&self, offset: u64) -> Result<Vec<u8>> {
        if let Some(file) = database::file_of(&self.path) {
            let mut bytes = Vec::new();
            Database::open(file)?.each_part(&self.path, offset.saturating_sub(1), &mut |part, end| {
                bytes = format!("{} {}", end.offset, part.unwrap_or_default()).into_bytes();
                Ok(false)
            })?;
            return Ok(bytes);
        }
        let (mut file, mut bytes) = (File::open(&self.path).doing("read", &self.path)?, Vec::new());
        let start = file.seek(SeekFrom::Start(offset.saturating_sub(512))).doing("read", &self.path)?;
        file.take(offset - start).read_to_end(&mut bytes).doing("read", &self.path)?;
        Ok(bytes)
    }

    /// Streams the events from `start` on. A start in the middle of a line costs only that line.
    pub fn read(&self, start: Position, visit: &mut dyn FnMut(Event) -> Result<()>) -> Result<Progress> {
        let mut reader = (self.format.reader)(&self.header);
        let (mut events, mut at) = (Vec::new(), self.header.started_at);
        let mut send = |events: &mut Vec<Event>| {
            let is_words = |step: &Step| matches!(step, Step::User(_) | Step::Refusal { .. } | Step::Todos(_));
            events
                .drain(..)
                .filter(|event| !(self.header.is_subagent && is_words(&event.step)))
                .try_for_each(&mut *visit)
        };
        if let Some(fields) = whole_document(&self.path)? {
            reader.read(&Row { fields, line: 1, at }, &mut events);
            send(&mut events)?;
            return Ok(Progress { end: Position { offset: self.size, lines: 0 }, ..Progress::default() });
        }

        let (mut turns, mut before) = (vec![start], start);
        let progress = self.each_row(start, &mut |fields, line, end| {
            let written = fields["timestamp"].as_str().and_then(|time| Time::parse(time).ok());
            at = written.or(fields[database::TIME].as_i64().map(Time)).unwrap_or(at);
            reader.read(&Row { fields, line, at }, &mut events);
            let is_long = turns.last().is_some_and(|last| before.offset > last.offset + TURN_BYTES);
            if is_long || events.iter().any(|event| matches!(event.step, Step::User(_))) {
                turns.push(before);
                turns.drain(..turns.len().saturating_sub(TURNS_REMEMBERED + 1));
            }
            before = end;
            send(&mut events)
        })?;
        reader.finish(&mut events);
        send(&mut events)?;
        Ok(Progress { restart: turns[0], ..progress })
    }

    /// Returns the events from the first to the last of these lines, after those of a few lines before them.
    pub fn events_around(&self, [first, last]: [u32; 2]) -> Result<Vec<Event>> {
        let mut start = Position::default();
        if database::file_of(&self.path).is_none() {
            // Passing over lines is far quicker than parsing them.
            let mut input = BufReader::with_capacity(1 << 16, File::open(&self.path).doing("read", &self.path)?);
            while start.lines < first.saturating_sub(LINES_BEFORE) {
                match input.skip_until(b'\n').doing("read", &self.path)? {
                    0 => return Ok(Vec::new()),
                    bytes => start = Position { offset: start.offset + bytes as u64, lines: start.lines + 1 },
                }
            }
        }
        let (mut events, mut is_done) = (Vec::new(), false);
        let read = self.read(start, &mut |event| {
            is_done = event.line > last.saturating_add(LINES_BEFORE);
            events.extend((first.saturating_sub(LINES_BEFORE)..=last).contains(&event.line).then_some(event));
            if is_done { Err(Error::unexpected("the rest is not needed")) } else { Ok(()) }
        });
        if is_done { Ok(events) } else { read.map(|_| events) }
    }

    /// Hands over each row with its number, and where it ends.
    fn each_row(&self, start: Position, visit: &mut dyn FnMut(Value, u32, Position) -> Result<()>) -> Result<Progress> {
        if let Some(file) = database::file_of(&self.path) {
            let mut progress = Progress { end: start, ..Progress::default() };
            Database::open(file)?.each_part(&self.path, start.offset, &mut |part, end| {
                (progress.end, progress.skipped_lines) = (end, progress.skipped_lines + usize::from(part.is_none()));
                part.map_or(Ok(()), |fields| visit(fields, end.lines, end)).map(|()| true)
            })?;
            return Ok(progress);
        }
        let mut file = File::open(&self.path).doing("read", &self.path)?;
        file.seek(SeekFrom::Start(start.offset)).doing("read", &self.path)?;
        let mut lines = Lines::new(BufReader::with_capacity(1 << 16, file), start);
        while let Some(fields) = lines.next_value().doing("read", &self.path)? {
            visit(fields, lines.line, lines.position)?;
        }
        Ok(Progress { end: lines.position, skipped_lines: lines.skipped, ..Progress::default() })
    }
}

/// Older versions of Gemini CLI write one JSON document instead of lines.
fn whole_document(path: &Path) -> Result<Option<Value>> {
    if database::file_of(path).is_some() {
        return Ok(None);
    }
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(8).read_to_end(&mut start)).doing("read", path)?;
    let first_line = start.split(|byte| *byte == b'\n').next().unwrap_or_default();
    if !first_line.trim_ascii().ends_with(b"{") || path.metadata().doing("read", path)?.len() > LONGEST_LINE {
        return Ok(None);
    }
    Ok(lines::parse(&std::fs::read(path).doing("read", path)?))
}
