//! Comparing two versions of one file, symbol by symbol.

use std::collections::{BTreeMap, BTreeSet};

use scholion_code::{Outline, SymbolKind};
use scholion_model::{limits, text};
use scholion_pack::ChangedPart;
use similar::{Algorithm, ChangeTag, TextDiff};

/// Diffing takes quadratic time in the worst case, so longer parts are only counted.
const LONGEST_DIFFED: usize = 3000;
const CONTEXT_LINES: usize = 2;

/// A file's text with its outline, or `None` if there is no such file.
type Parsed<'a> = Option<(&'a str, &'a Outline)>;

/// Returns the changed symbols in the order of their lines, and then what has changed outside them.
pub(crate) fn changed_parts(old: Parsed<'_>, new: Parsed<'_>) -> Vec<ChangedPart> {
    let (old_pieces, new_pieces) = (pieces(old), pieces(new));
    let names: BTreeSet<_> = old_pieces.keys().chain(new_pieces.keys()).collect();
    let has_symbols = names.iter().any(|name| name.is_some());
    let label = match (old.is_some(), has_symbols) {
        (false, false) => "new file, ",
        (_, true) => "outside any symbol, ",
        (true, false) => "",
    };
    let mut changed: Vec<ChangedPart> =
        names.into_iter().filter_map(|name| part(*name, old_pieces.get(name), new_pieces.get(name), label)).collect();
    changed.sort_by_key(|part| (part.symbol.is_none(), part.lines.is_none(), part.lines));
    changed
}

/// Returns a symbol's own lines as [`ChangedPart::texts`] has them, or with no symbol the rest of the file.
pub(crate) fn own_text(file: Parsed<'_>, symbol: Option<&str>) -> Option<String> {
    pieces(file).get(&symbol).map(|piece| piece.lines.join("\n"))
}

/// A symbol's own lines, without those of its members.
#[derive(Default)]
struct Piece<'a> {
    lines: Vec<&'a str>,
    span: Option<[u32; 2]>,
    is_container: bool,
    is_test: bool,
    /// There is one for each symbol of this name.
    fingerprints: Vec<String>,
}

fn pieces<'a>(parsed: Parsed<'a>) -> BTreeMap<Option<&'a str>, Piece<'a>> {
    let mut pieces: BTreeMap<_, Piece<'a>> = BTreeMap::new();
    let Some((text, outline)) = parsed else { return pieces };
    for (owner, line) in outline.owned_lines(text) {
        let symbol = owner.map(|position| &outline.symbols[position]);
        let piece = pieces.entry(symbol.map(|symbol| symbol.name.as_str())).or_default();
        piece.span = piece.span.or(symbol.map(|symbol| [symbol.line, symbol.end]));
        piece.is_container = symbol.map_or(!outline.symbols.is_empty(), |symbol| symbol.kind == SymbolKind::Type);
        // The blank lines around a new member are no change to what holds it.
        if !(piece.is_container && line.trim().is_empty()) {
            piece.lines.push(line);
        }
    }
    for symbol in &outline.symbols {
        if let Some(piece) = pieces.get_mut(&Some(symbol.name.as_str())) {
            piece.is_test = symbol.is_test;
            piece.fingerprints.push(symbol.fingerprint());
        }
    }
    pieces
}

fn part(name: Option<&str>, old: Option<&Piece<'_>>, new: Option<&Piece<'_>>, label: &str) -> Option<ChangedPart> {
    let [before, after] = [old, new].map(|piece| piece.map_or(&[][..], |piece| &piece.lines));
    if before == after {
        return None;
    }
    let (diff, added, removed) = diff(before, after);
    let label = match (name, old, new) {
        (None, ..) => label,
        (_, None, _) => "new, ",
        (_, _, None) => "deleted, ",
        _ => "",
    };
    let counts = [(added, '+'), (removed, '-')].into_iter().filter(|(count, _)| *count > 0);
    let note = format!("{label}{}", counts.map(|(count, sign)| format!("{sign}{count}")).collect::<Vec<_>>().join(" "));
    Some(ChangedPart {
        symbol: name.map(str::to_owned),
        lines: new.and_then(|piece| piece.span),
        is_new: label.starts_with("new"),
        is_test: old.or(new).is_some_and(|piece| piece.is_test),
        is_cosmetic: name.is_some() && old.zip(new).is_some_and(|(old, new)| old.fingerprints == new.fingerprints),
        texts: [before, after].map(|lines| lines.join("\n")),
        note,
        diff,
    })
}

/// Returns a unified diff without line numbers, and how many lines it adds and removes.
pub(crate) fn diff(before: &[&str], after: &[&str]) -> (String, usize, usize) {
    let same_start = before.iter().zip(after).take_while(|(a, b)| a == b).count();
    let same_end =
        before[same_start..].iter().rev().zip(after[same_start..].iter().rev()).take_while(|(a, b)| a == b).count();
    let [removed, added] = [before, after].map(|lines| lines.len() - same_start - same_end);
    if removed.max(added) > LONGEST_DIFFED {
        return (String::new(), added, removed);
    }
    let diff = TextDiff::configure().algorithm(Algorithm::Patience).diff_slices(before, after);
    let (mut hunks, mut added, mut removed) = (Vec::new(), 0, 0);
    for group in diff.grouped_ops(CONTEXT_LINES) {
        let mut hunk = String::new();
        for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
            added += usize::from(change.tag() == ChangeTag::Insert);
            removed += usize::from(change.tag() == ChangeTag::Delete);
            hunk += &format!(
                "{}{}\n",
                change.tag(),
                text::printable(&text::cut_at_word(change.value(), limits::DIFF_LINE_CHARS)).replace('\n', " ")
            );
        }
        hunks.push(hunk);
    }
    (hunks.join("@@\n"), added, removed)
}
