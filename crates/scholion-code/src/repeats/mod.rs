//! Whether some work makes a failed change again.
//!
//! A fix is often the failed change with one token altered or one line added. So every token must be there, and only
//! layout, comments, the names of variables and the code further away may differ.

mod hunk;
mod search;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use scholion_model::{FailedPart, limits, text};

use self::hunk::{Hunk, Presence};
use self::search::Search;
use crate::fragment::{self, Token};

/// How lines start that only print something. Adding one to a failed change does not mend it.
const LOGGING: &[&str] = &[
    "print(",
    "println!(",
    "eprintln!(",
    "dbg!(",
    "console.",
    "log(",
    "log.",
    "log::",
    "logger.",
    "logging.",
    "tracing::",
    "fmt.Print",
    "System.out.",
];

/// One symbol, or the rest of a file, before and after some work. The two are the same if the work has left it alone.
#[derive(Debug, Clone, Default)]
pub struct HeldPart {
    pub path: String,
    pub symbol: Option<String>,
    pub is_new: bool,
    pub before: String,
    pub after: String,
}

/// Returns whether `held` has every one of the parts `at_fault`, and has made at least one of them. They are some or
/// all of the parts of `failed`.
pub fn repeats(failed: &[FailedPart], at_fault: &[&FailedPart], held: &[HeldPart]) -> bool {
    let new_failed = failed.iter().filter(|part| part.is_new).map(|part| &part.symbol);
    let new_held = held.iter().filter(|part| part.is_new).map(|part| &part.symbol);
    let new_names: BTreeSet<&str> = new_failed.chain(new_held).flatten().map(|symbol| own_name(symbol)).collect();
    // A change to nothing but comments is compared as plain text.
    let has_code = at_fault.iter().any(|part| !Hunk::all(&part.path, &part.diff).is_empty());

    let mut is_made = false;
    for part in at_fault {
        let language = if has_code { part.path.as_str() } else { "" };
        let hunks = Hunk::all(language, &part.diff);
        if hunks.is_empty() {
            continue;
        }
        let places = held.iter().filter(|other| is_same_place(part, other, held));
        match places.map(|place| presence(language, &hunks, place, &new_names)).max() {
            None | Some(Presence::Absent) => return false,
            Some(presence) => is_made |= presence == Presence::Made,
        }
        // A change to what the failed lines call may be just what they lacked.
        let is_mended = |other: &HeldPart| {
            let is_used = |symbol: &String| hunks.iter().any(|hunk| hunk.calls(own_name(symbol)));
            other.symbol.as_ref().is_some_and(is_used)
                && !other.is_new
                && failed.iter().all(|part| part.symbol != other.symbol)
                && !search::is_same(&tokens(language, &other.before), &tokens(language, &other.after))
        };
        if held.iter().any(is_mended) {
            return false;
        }
    }
    is_made
}

/// A new symbol may come back under any name. An old one may be in another file by now, or have been renamed.
fn is_same_place(tried: &FailedPart, place: &HeldPart, all: &[HeldPart]) -> bool {
    let is_renamed = || all.iter().all(|other| other.symbol != tried.symbol);
    (tried.is_new && place.is_new)
        || (tried.symbol.is_some() && tried.symbol == place.symbol)
        || (tried.path == place.path && (tried.symbol.is_none() || place.symbol.is_none() || is_renamed()))
}

fn presence(language: &str, hunks: &[Hunk<'_>], place: &HeldPart, new_names: &BTreeSet<&str>) -> Presence {
    let is_logging = |line: &str| LOGGING.iter().any(|start| line.trim_start().starts_with(start));
    let has_logged = hunks.iter().any(|hunk| hunk.added_lines.iter().any(|line| is_logging(line)));
    let is_kept = |line: &&str| has_logged || !is_logging(line) || place.before.contains(line.trim());
    let before = as_in_a_diff(place.before.lines());
    let after = as_in_a_diff(place.after.lines().filter(is_kept));
    let (before, after) = (tokens(language, &before), tokens(language, &after));

    let search = Search::new(hunks.iter().flat_map(|hunk| hunk.old.iter().chain(&hunk.new)), &after, new_names);
    let mut is_from_hunk = vec![false; after.len()];
    let mut found = Presence::Older;
    for hunk in hunks {
        let (presence, spans) = hunk.find_in(&search, &before, &after);
        if presence == Presence::Absent {
            return Presence::Absent;
        }
        found = found.max(presence);
        spans.into_iter().for_each(|span| is_from_hunk[span].fill(true));
    }
    if is_corrected(hunks, &before, &after, &is_from_hunk) { Presence::Absent } else { found }
}

/// Returns whether the work has also written a line that touches the failed lines, or that uses one of their names.
fn is_corrected(hunks: &[Hunk<'_>], before: &[Token<'_>], after: &[Token<'_>], is_from_hunk: &[bool]) -> bool {
    if hunks.iter().all(Hunk::only_imports) {
        return false;
    }
    let mut names: BTreeSet<&str> = hunks.iter().flat_map(Hunk::changed_names).collect();
    let mut places_before: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (at, token) in before.iter().enumerate() {
        places_before.entry(token.text).or_default().push(at);
    }
    let is_old = |line: &[Token<'_>]| {
        let starts_at =
            |&at: &usize| before[at..].iter().take(line.len()).map(|it| it.text).eq(line.iter().map(|it| it.text));
        places_before.get(line[0].text).is_some_and(|places| places.iter().any(starts_at))
    };
    let mut end = 0;
    after.chunk_by(|a, b| a.line == b.line).any(|line| {
        let start = end;
        end += line.len();
        let touches = is_from_hunk[start.saturating_sub(1)..after.len().min(end + 1)].contains(&true);
        if !is_from_hunk[start..end].contains(&false) || is_old(line) {
            return false;
        }
        let uses_a_name = line.iter().any(|token| names.contains(token.text));
        let is_new = |name: &&str| !names.contains(name) && !places_before.contains_key(name);
        match assigned_names(line).filter(|assigned| uses_a_name && !touches && assigned.iter().all(is_new)) {
            // A new variable mends nothing until another line uses it.
            Some(assigned) => {
                names.extend(assigned);
                false
            }
            None => touches || uses_a_name,
        }
    })
}

/// Returns the variables to the left of `=`, if the line has nothing else there.
fn assigned_names<'a>(line: &[Token<'a>]) -> Option<Vec<&'a str>> {
    let at = line.iter().position(|token| token.text == "=")?;
    let left = line[..at].iter().filter(|token| !["let", "mut", "const", "var", "val", ":"].contains(&token.text));
    let names: Option<Vec<&str>> = left.map(|token| token.is_name().then_some(token.text)).collect();
    names.filter(|names| !names.is_empty() && line.get(at + 1).is_some_and(|next| !["=", ">"].contains(&next.text)))
}

/// A kept diff has only the start of a very long line.
fn as_in_a_diff<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.map(|line| text::cut_at_word(line, limits::DIFF_LINE_CHARS).into_owned() + "\n").collect()
}

fn tokens<'a>(language: &str, code: &'a str) -> Vec<Token<'a>> {
    fragment::tokens(language, code.lines())
}

fn own_name(symbol: &str) -> &str {
    symbol.rsplit('.').next().unwrap_or(symbol)
}
