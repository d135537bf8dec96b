//! The diffs of a task's files.

use std::ops::Range;
use std::time::Duration;

use scholion_model::{Checkpoint, Result};
use scholion_vcs::FileChange;
use similar::{ChangeTag, TextDiff};

use crate::dashboard::details::DetailReader;
use crate::dashboard::listing::{Highlighter, Listing, Row, Sign, notes_on};
use crate::records::index::{self, Indexes};
use crate::records::reader::Reader;
use crate::repos::changes::notes_on_form;
use crate::repos::files::{File, Files};

const CONTEXT_LINES: usize = 4;
/// After this long, the rest of a file is shown as removed and added again.
const PATIENCE: Duration = Duration::from_millis(50);

/// Returns these `rows` of each change's diff. `reader` has the files that a record would be confirmed against.
pub(crate) fn listings<'a>(
    indexes: &Indexes,
    reader: &'a Reader<'a>,
    checkpoint: &Checkpoint,
    changes: &[FileChange],
    rows: Range<usize>,
) -> Result<Vec<Listing>> {
    let (cx, working_copy) = (reader.cx, reader.working_copy);
    let (before, after) = (reader.files.at(&checkpoint.base), reader.files.at(&checkpoint.tree));
    before.preload(&changes.iter().map(old_path).collect::<Vec<_>>())?;
    after.preload(&changes.iter().map(FileChange::path).collect::<Vec<_>>())?;
    let (view, details) = (index::record_view(cx, indexes, &working_copy.repo)?, DetailReader::new(reader));
    let of_task = Reader::new(cx, working_copy, &after);
    let listing = |change: &FileChange| {
        let path = change.path();
        // An open page is drawn again at every write.
        after.get(path)?.text().map_or(Ok(()), |text| indexes.code.keep_outline(path, text))?;
        let (notes, more_notes) = notes_on(&of_task, &details, &view, path)?;
        let Diff { rows, added, removed, more_rows, remark } = diff(change, &before, &after, rows.clone())?;
        Ok(Listing {
            remark,
            more_notes,
            added,
            removed,
            more_rows,
            details: details.take(),
            ..Listing::new(path, rows, notes)
        })
    };
    changes.iter().map(listing).collect()
}

/// Says what became of the file as a whole, if anything did.
pub(crate) fn fate(change: &FileChange) -> Option<String> {
    match (&change.old_path, &change.new_path) {
        (None, _) => Some("new".to_owned()),
        (_, None) => Some("deleted".to_owned()),
        (Some(old), Some(new)) => (old != new).then(|| format!("renamed from {old}")),
    }
}

fn old_path(change: &FileChange) -> &str {
    change.old_path.as_deref().unwrap_or(change.path())
}

#[derive(Default)]
struct Diff {
    rows: Vec<Row>,
    added: usize,
    removed: usize,
    more_rows: usize,
    /// This names what the rows do not show.
    remark: Option<String>,
}

fn diff(change: &FileChange, before: &Files<'_>, after: &Files<'_>, wanted: Range<usize>) -> Result<Diff> {
    let (old, new) = (before.get(old_path(change))?, after.get(change.path())?);
    let mut remarks = Vec::from_iter(fate(change));
    remarks.extend(notes_on_form(change, &old, &new).into_iter().map(str::to_owned));
    remarks.extend(note_on_content(change, &old, &new).map(str::to_owned));
    let mut diff = Diff { remark: (!remarks.is_empty()).then(|| remarks.join("; ")), ..Diff::default() };
    if [&old, &new].iter().any(|file| file.exists() && file.text().is_none()) {
        return Ok(diff);
    }

    let [old_lines, new_lines] = [&old, &new].map(|file| file.text().unwrap_or("").lines().collect::<Vec<_>>());
    let lines = TextDiff::configure().timeout(PATIENCE).diff_slices(&old_lines, &new_lines);
    // Each row is its sign, its line in the new file, and its position in the file that it is from.
    let mut rows = Vec::new();
    for group in lines.grouped_ops(CONTEXT_LINES) {
        let mut line = group.first().map_or(0, |op| op.new_range().start) + 1;
        rows.extend((line > 1).then_some((Sign::Gap, line, 0)));
        for edit in group.iter().flat_map(|op| lines.iter_changes(op)) {
            rows.push(match edit.tag() {
                ChangeTag::Delete => (Sign::Removed, line, edit.old_index().unwrap_or(0)),
                ChangeTag::Insert => (Sign::Added, line, line - 1),
                ChangeTag::Equal => (Sign::Same, line, line - 1),
            });
            line += usize::from(edit.tag() != ChangeTag::Delete);
        }
    }
    let (mut old_highlighter, mut new_highlighter) =
        (Highlighter::new(before, old_path(change), &old), Highlighter::new(after, change.path(), &new));
    for &(sign, line, at) in rows.iter().skip(wanted.start).take(wanted.len()) {
        let pieces = match sign {
            Sign::Gap => Vec::new(),
            Sign::Removed => old_highlighter.take(at),
            Sign::Added | Sign::Same => new_highlighter.take(at),
        };
        diff.rows.push(Row { sign, line, pieces });
    }
    let count = |wanted: Sign| rows.iter().filter(|(sign, ..)| *sign == wanted).count();
    Ok(Diff {
        added: count(Sign::Added),
        removed: count(Sign::Removed),
        more_rows: rows.len() - diff.rows.len(),
        ..diff
    })
}

fn note_on_content(change: &FileChange, old: &File, new: &File) -> Option<&'static str> {
    match (old, new) {
        (File::Private(_), _) | (_, File::Private(_)) => Some("private, and not shown"),
        (File::Opaque(_), _) | (_, File::Opaque(_)) => Some("binary or large"),
        (File::Missing, File::Missing) => change.has_other_bytes.then_some("a submodule or a link points elsewhere"),
        _ => match (old.text()?.ends_with('\n'), new.text()?.ends_with('\n')) {
            (true, false) => Some("no newline at the end any more"),
            (false, true) => Some("a newline is added at the end"),
            _ => None,
        },
    }
}
