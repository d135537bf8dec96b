//! A file or its diff, cut into passages so that each record stands beside the code it is about.

use std::collections::BTreeMap;

use scholion_code::{HighlightedLine, TextView, highlight};
use scholion_model::Result;
use scholion_pack::ShownRecord;
use similar::{ChangeTag, TextDiff};

use crate::records::code_now::spans;
use crate::records::lookup;
use crate::records::moved_here::Effort;
use crate::records::reader::Reader;
use crate::repos::files::{File, Files};

const MOST_NOTES: usize = 30;
const MOST_DIFF_ROWS: usize = 600;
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
pub(crate) fn notes_on(reader: &Reader<'_>, view: &TextView<'_>, path: &str) -> Result<(Vec<Note>, usize)> {
    let numbers = reader.records_on_file(view, path, Effort::Quick)?;
    let mut notes = Vec::new();
    for &number in numbers.iter().rev().take(MOST_NOTES) {
        let Some(record) = lookup::lesson_at(reader.cx, reader.working_copy, number)? else { continue };
        let places = reader.locate(&record)?;
        let Some(main_anchor) = places.iter().position(|located| located.spec.path == path) else { continue };
        let lines = spans(reader.files, &places[main_anchor].spec)?.first().copied();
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

/// The rows of a file's diff, and what there is to say if they are not all of it.
pub(crate) fn diff_rows(old: (&Files<'_>, &str), new: (&Files<'_>, &str)) -> Result<(Vec<Row>, Option<String>)> {
    let files = [old.0.get(old.1)?, new.0.get(new.1)?];
    if files.iter().any(|file| file.exists() && file.text().is_none()) {
        return Ok((Vec::new(), Some("binary or large".to_owned())));
    }
    let [before, after] = [0, 1].map(|side| files[side].text().unwrap_or(""));
    let [old_lines, new_lines] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(std::time::Duration::from_millis(50)).diff_slices(&old_lines, &new_lines);
    let (mut old_highlighter, mut new_highlighter) =
        (Highlighter::new(old.0, old.1, &files[0]), Highlighter::new(new.0, new.1, &files[1]));
    let mut rows = Vec::new();
    for group in diff.grouped_ops(4) {
        let mut line = group.first().map_or(0, |op| op.new_range().start) + 1;
        rows.extend((line > 1).then(|| Row { sign: Sign::Gap, line, pieces: Vec::new() }));
        for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
            let (sign, pieces) = match change.tag() {
                ChangeTag::Delete => (Sign::Removed, old_highlighter.take(change.old_index().unwrap_or(0))),
                tag => {
                    (if tag == ChangeTag::Insert { Sign::Added } else { Sign::Same }, new_highlighter.take(line - 1))
                }
            };
            rows.push(Row { sign, line, pieces });
            line += usize::from(sign != Sign::Removed);
        }
    }
    let cut = rows.len().saturating_sub(MOST_DIFF_ROWS);
    rows.truncate(MOST_DIFF_ROWS);
    Ok((rows, (cut > 0).then(|| format!("{cut} more lines are in `av diff`"))))
}
