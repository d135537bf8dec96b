//! How alike two pieces of code or two changes are. It needs no grammar, so it works on any fragment of any file, and
//! what was stored stays comparable whichever grammars come later.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use scholion_model::FailedPart;

use crate::parse::syntax_name;
use crate::words::{Word, exact};

/// A part is repeated when this share of what it added is added again, and half of what it removed is removed.
const SAME_SHARE: f32 = 0.75;
/// One repeated part of this many runs of tokens is no chance, whatever else the change held.
const TELLING_SIZE: usize = 40;
const KEYWORDS: &str = "and as assert async await break case catch class const continue def default defer del do elif else enum \
    except false finally fn for func function go if impl in instanceof is lambda let loop match move mut new nil not null or pass \
    pub raise ref return self static struct super switch this throw true try typeof undefined unless unsafe var void while with \
    yield bool int float str u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64 long double number string";

/// Returns the share of pairs of neighbouring tokens that two pieces of code have in common, from 0 to 1.
pub fn similarity(path: &str, a: &str, b: &str) -> f32 {
    let [a, b] = [a, b].map(|text| runs(&tokens(path, text.lines(), false), 2));
    let size = |runs: &Runs| runs.values().sum::<i32>() as f32;
    2.0 * shared(&a, &b) as f32 / (size(&a) + size(&b)).max(1.0)
}

/// Whether the changes in `held` are substantially those in `failed`, whatever their layout and their local names.
pub fn repeats(failed: &[FailedPart], held: &[FailedPart]) -> bool {
    let (mut whole, mut repeated) = (0, 0);
    for part in failed {
        // A change of nothing but local names can be known only by them.
        let hides_locals = !Edit::of([part], true).is_empty();
        let tried = Edit::of([part], hides_locals);
        let there = || held.iter().filter(|other| is_same_place(part, other));
        let again = Edit::of(there(), hides_locals);
        let share = |tried: &Runs, again: &Runs| {
            if tried.is_empty() { 1.0 } else { shared(tried, again) as f32 / tried.values().sum::<i32>() as f32 }
        };
        let size = tried.added.len() + tried.removed.len();
        whole += size;
        let is_alike = share(&tried.added, &again.added) >= SAME_SHARE && share(&tried.removed, &again.removed) >= 0.5;
        // Most runs of a short change reach into the lines around it, which may have changed since.
        if is_alike || has_lines([part], there()) {
            repeated += size;
        }
    }
    if whole == 0 {
        // A change to comments or to the spaces in a string has no tokens, and is known only by its very lines.
        return has_lines(failed, held);
    }
    repeated > 0 && (repeated * 2 > whole || (repeated >= TELLING_SIZE && repeated * 4 > whole))
}

/// Returns whether `held` adds and removes every line that `failed` does.
fn has_lines<'a>(
    failed: impl IntoIterator<Item = &'a FailedPart>,
    held: impl IntoIterator<Item = &'a FailedPart>,
) -> bool {
    let lines = changed_lines(failed);
    !lines.is_empty() && lines.is_subset(&changed_lines(held))
}

/// Each line keeps its sign and loses its indentation. A bare bracket is in any change.
fn changed_lines<'a>(parts: impl IntoIterator<Item = &'a FailedPart>) -> BTreeSet<(&'a str, &'a str)> {
    let lines = parts.into_iter().flat_map(|part| part.diff.lines()).filter_map(|line| line.split_at_checked(1));
    lines
        .filter(|(sign, line)| matches!(*sign, "+" | "-") && line.contains(char::is_alphanumeric))
        .map(|(sign, line)| (sign, line.trim()))
        .collect()
}

/// A new symbol may come back under any name. An old one may be in another file by now, or no longer be told apart.
fn is_same_place(tried: &FailedPart, held: &FailedPart) -> bool {
    (tried.is_new && held.is_new)
        || (tried.symbol.is_some() && tried.symbol == held.symbol)
        || (tried.path == held.path && (tried.symbol.is_none() || held.symbol.is_none()))
}

/// How often each run of tokens occurs.
type Runs = FxHashMap<Word, i32>;

struct Edit {
    added: Runs,
    removed: Runs,
}

impl Edit {
    fn of<'a>(parts: impl IntoIterator<Item = &'a FailedPart>, hides_locals: bool) -> Self {
        let mut change = Runs::default();
        for FailedPart { path, diff, .. } in parts {
            for (other, sign) in [('+', -1), ('-', 1)] {
                let lines = diff
                    .lines()
                    .filter(|line| !line.starts_with(other) && *line != "@@")
                    .map(|line| line.get(1..).unwrap_or(""));
                runs(&tokens(path, lines, hides_locals), 3)
                    .into_iter()
                    .for_each(|(run, count)| *change.entry(run).or_default() += sign * count);
            }
        }
        let side = |sign: i32| {
            change.iter().filter(|(_, count)| **count * sign > 0).map(|(run, count)| (*run, count * sign)).collect()
        };
        Self { added: side(1), removed: side(-1) }
    }

    fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }
}

fn shared(a: &Runs, b: &Runs) -> i32 {
    a.iter().map(|(run, count)| b.get(run).map_or(0, |other| *count.min(other))).sum()
}

/// The ends are padded, so that the first and last tokens are in as many runs as the rest.
fn runs(tokens: &[Word], length: usize) -> Runs {
    let (mut runs, padding) = (Runs::default(), vec![0; if tokens.is_empty() { 0 } else { length - 1 }]);
    for run in [&padding, tokens, &padding].concat().windows(length) {
        *runs.entry(run.iter().fold(0, |hash: Word, token| hash.wrapping_mul(0x100_0000_01b3) ^ token)).or_default() +=
            1;
    }
    runs
}

/// Leaves out comments, and the brackets, commas and quotes that formatters move about.
fn tokens<'a>(path: &str, lines: impl Iterator<Item = &'a str>, hides_locals: bool) -> Vec<Word> {
    let syntax = syntax_name(path).filter(|syntax| *syntax != "markdown");
    let comments: &[&str] = match syntax {
        None => &[],
        Some("python" | "ruby" | "bash") => &["#"],
        Some(_) => &["//", "/*"],
    };
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    let mut tokens = Vec::new();
    for line in lines
        .map(str::trim)
        .filter(|line| comments.len() < 2 || !(line.starts_with("* ") || matches!(*line, "*" | "*/")))
    {
        let (mut rest, mut quote) = (line, None);
        while let Some(c) =
            rest.chars().next().filter(|_| quote.is_some() || comments.iter().all(|start| !rest.starts_with(start)))
        {
            let length = if is_word(c) { rest.find(|c| !is_word(c)).unwrap_or(rest.len()) } else { c.len_utf8() };
            let (before, token, after) = (&line[..line.len() - rest.len()], &rest[..length], &rest[length..]);
            rest = after;
            match c {
                '"' | '\'' | '`' if quote == Some(c) && !before.ends_with('\\') => quote = None,
                // Rust's lifetimes start with a quote that never closes.
                '"' | '\'' | '`' => {
                    quote = quote.or(Some(c).filter(|_| after.contains(c) && (c != '\'' || syntax != Some("rust"))))
                }
                _ if c.is_whitespace() || "(){},;\\".contains(c) => {}
                _ if hides_locals && syntax.is_some() && quote.is_none() && is_local(before, token, after) => {
                    tokens.push(1)
                }
                _ => tokens.push(exact(token)),
            }
        }
    }
    tokens
}

/// Recognises a plain lower-case name that is not called, is no member, and is no argument's keyword.
fn is_local(before: &str, word: &str, after: &str) -> bool {
    let is_assigned = after.starts_with('=') && !after.starts_with("==");
    let is_keyword_argument = is_assigned && (before.trim_end().ends_with(['(', ',']) || after.ends_with(','));
    let is_called = after.starts_with(['(', '!']) && !after.starts_with("!=");
    let is_in_path = before.ends_with('.') || before.ends_with("::") || after.starts_with("::");
    word.starts_with(|c: char| c.is_lowercase() || c == '_' || c == '$')
        && !(is_keyword_argument || is_called || is_in_path || KEYWORDS.split(' ').any(|keyword| keyword == word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(new: &str) -> Vec<FailedPart> {
        let added: String = new.lines().map(|line| format!("+{line}\n")).collect();
        let diff = format!(" def shipping(total):\n-    return FLAT\n{added}");
        vec![FailedPart { path: "fees.py".into(), symbol: Some("shipping".into()), is_new: false, diff }]
    }

    #[test]
    fn a_change_is_known_through_its_layout_and_local_names_and_no_further() {
        let failed = change("    value = float(total)\n    return 0 if value > 50 else fee('flat')");
        for (same, new) in [
            (
                true,
                "    x = float(total)  # why not\n    return (\n        0\n        if x > 50\n        else fee(\"flat\",)\n    )",
            ),
            (true, "    log(total)\n    value = float(total)\n    return 0 if value > 50 else fee('flat')"),
            (false, "    value = Decimal(total)\n    return 0 if value >= 50 else fee('flat')"),
            (false, "    return FLAT * 2"),
        ] {
            assert_eq!(repeats(&failed, &change(new)), same, "{new}");
        }
        assert!(!repeats(&change("    return 10"), &change("    return 30")));
        let beside =
            |line: &str| vec![FailedPart { diff: format!(" {line}\n+    flush()\n {line}\n"), ..failed[0].clone() }];
        assert!(repeats(&beside("    a = Old.one"), &beside("    New[2] += 3")));
        let comment = change("    return FLAT  # noqa");
        assert!(repeats(&comment, &comment) && !repeats(&comment, &change("    return FLAT  # other")));
    }
}
