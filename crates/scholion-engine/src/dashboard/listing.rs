//! A file or its diff, cut into passages so that each record stands beside the code it is about.

use std::collections::BTreeMap;

use scholion_code::{HighlightedLine, TextView, highlight};
use scholion_model::Result;
use scholion_pack::ShownRecord;

use crate::dashboard::details::{DetailReader, Details};
use crate::records::code_now::spans;
use crate::records::lookup;
use crate::records::moved_here::Effort;
use crate::records::reader::Reader;
use crate::repos::files::{File, Files};

const MOST_NOTES: usize = 30;
const MOST_HIGHLIGHTED_LINES: usize = 1000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sign {
    Same,
    Added,
    Removed,
    /// It stands for lines that are left out.
    Gap,
}

pub struct Row {
    pub sign: Sign,
    /// This is the number in the new file. A removed line has that of the line which follows it there.
    pub line: usize,
    pub pieces: HighlightedLine,
}

#[derive(Default)]
pub struct Passage {
    pub rows: Vec<Row>,
    pub notes: Vec<ShownRecord>,
}

#[derive(Default)]
pub struct Listing {
    pub path: String,
    pub remark: Option<String>,
    pub passages: Vec<Passage>,
    /// How many more records the file has than are shown.
    pub more_notes: usize,
    /// A diff adds and removes this many lines in all.
    pub added: usize,
    pub removed: usize,
    /// This many rows of a diff are not among the passages.
    pub more_rows: usize,
    pub details: Details,
}

/// A record, and the lines of its code; `None` if that is the whole file or is gone.
pub(crate) struct Note {
    pub(crate) record: ShownRecord,
    pub(crate) lines: Option<[usize; 2]>,
}

impl Listing {
    /// Each note goes beside the first row of its code, or at the top if it has no lines. Others are left out.
    pub(crate) fn new(path: &str, rows: Vec<Row>, mut notes: Vec<Note>) -> Self {
        let whole = notes.extract_if(.., |note| note.lines.is_none()).map(|note| note.record);
        let mut passages = vec![Passage { rows: Vec::new(), notes: whole.collect() }];
        for row in rows {
            let is_here = |note: &mut Note| {
                row.sign != Sign::Gap && note.lines.is_some_and(|[first, last]| (first..=last).contains(&row.line))
            };
            let here: Vec<ShownRecord> = notes.extract_if(.., is_here).map(|note| note.record).collect();
            match passages.last_mut().filter(|last| here.is_empty() || last.rows.is_empty()) {
                Some(last) => _ = (last.rows.push(row), last.notes.extend(here)),
                None => passages.push(Passage { rows: vec![row], notes: here }),
            }
        }
        Self { path: path.to_owned(), passages, ..Self::default() }
    }
}

/// The newest records on a file, and how many more there are.
pub(crate) fn notes_on(
    reader: &Reader<'_>,
    details: &DetailReader<'_>,
    view: &TextView<'_>,
    path: &str,
) -> Result<(Vec<Note>, usize)> {
    let numbers = reader.records_on_file(view, path, Effort::Quick)?;
    let mut notes = Vec::new();
    for &number in numbers.iter().rev().take(MOST_NOTES) {
        let Some(record) = lookup::lesson_at(reader.cx, reader.working_copy, number)? else { continue };
        let places = reader.locate(&record)?;
        let Some(main_anchor) = places.iter().position(|located| located.spec.path == path) else { continue };
        let lines = spans(reader.files, &places[main_anchor].spec)?.first().copied();
        details.add(&record)?;
        notes.push(Note {
            record: ShownRecord { main_anchor, ..reader.show_at(&record, &places)? },
            lines: lines.map(|lines| lines.map(|line| line as usize)),
        });
    }
    notes.sort_by_key(|note| note.record.kind);
    Ok((notes, numbers.len().saturating_sub(MOST_NOTES)))
}

/// A file's lines. Parsing is what takes the time, so only the symbols that are shown are highlighted.
pub(crate) struct Highlighter<'a> {
    path: &'a str,
    /// Each line comes with the position of the symbol that holds it.
    lines: Vec<(Option<usize>, &'a str)>,
    highlighted: BTreeMap<usize, HighlightedLine>,
}

impl<'a> Highlighter<'a> {
    pub(crate) fn new(files: &Files<'_>, path: &'a str, file: &'a File) -> Self {
        let lines = files.parsed(path, file).map(|(text, outline)| outline.owned_lines(text)).unwrap_or_default();
        Self { path, lines, highlighted: BTreeMap::new() }
    }

    /// Counts from 0.
    pub(crate) fn take(&mut self, at: usize) -> HighlightedLine {
        if !self.highlighted.contains_key(&at)
            && let Some((owner, _)) = self.lines.get(at)
        {
            // No comment or string crosses the edge of a symbol.
            let is_same = |line: &&(Option<usize>, &str)| line.0 == *owner;
            let first = at - self.lines[..at].iter().rev().take(MOST_HIGHLIGHTED_LINES).take_while(is_same).count();
            let run: String = self.lines[first..]
                .iter()
                .take(2 * MOST_HIGHLIGHTED_LINES)
                .take_while(is_same)
                .flat_map(|(_, line)| [line, "\n"])
                .collect();
            self.highlighted.extend((first..).zip(highlight(self.path, &run)));
        }
        self.highlighted.remove(&at).unwrap_or_default()
    }
}
