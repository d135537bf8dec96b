//! Finding a run of tokens in code that may be laid out in another way, and may have other names for its variables.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::fragment::Token;

pub(super) struct Search<'a> {
    /// These are the names that only the failed change has.
    lost: BTreeSet<&'a str>,
    /// These are the names that only the searched code has, and that may stand for a lost one.
    stand_ins: BTreeSet<&'a str>,
}

impl<'a> Search<'a> {
    /// `new_names` are those of the symbols that either side has added, which may be renamed like variables.
    pub(super) fn new(
        tried: impl Iterator<Item = &'a Token<'a>>,
        held: &'a [Token<'a>],
        new_names: &BTreeSet<&str>,
    ) -> Self {
        let is_variable = |token: &&Token<'_>| token.is_local || new_names.contains(token.text);
        let tried: BTreeSet<&str> = tried.filter(is_variable).map(|token| token.text).collect();
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for token in held.iter().filter(is_variable) {
            *counts.entry(token.text).or_default() += 1;
        }
        // A name that is used once was declared somewhere else, and so is not this code's to choose.
        let is_own = |name: &&str| !tried.contains(name) && (counts[name] > 1 || new_names.contains(name));
        Self {
            lost: tried.iter().copied().filter(|name| !counts.contains_key(name)).collect(),
            stand_ins: counts.keys().copied().filter(is_own).collect(),
        }
    }

    /// Returns each place in `code` that has the tokens of `run`. An empty run is nowhere.
    pub(super) fn find(&self, run: &[Token<'_>], code: &[Token<'_>]) -> Vec<Range<usize>> {
        if run.is_empty() {
            return Vec::new();
        }
        let is_match = |there: &[Token<'_>]| self.has_same_texts(run, there) && nests_alike(run, there);
        code.windows(run.len())
            .enumerate()
            .filter(|(_, there)| is_match(there))
            .map(|(at, _)| at..at + run.len())
            .collect()
    }

    fn has_same_texts(&self, run: &[Token<'_>], there: &[Token<'_>]) -> bool {
        let mut renamed: Vec<(&str, &str)> = Vec::new();
        for (old, new) in run.iter().zip(there).map(|(old, new)| (old.text, new.text)).filter(|(old, new)| old != new) {
            let clashes = renamed.iter().any(|known| (known.0 == old) != (known.1 == new));
            if clashes || !self.lost.contains(old) || !self.stand_ins.contains(new) {
                return false;
            }
            if !renamed.contains(&(old, new)) {
                renamed.push((old, new));
            }
        }
        // A run of little but variables would be found anywhere.
        run.iter().zip(there).filter(|(old, new)| old.text != new.text).count() * 2 <= run.len()
    }
}

/// Returns whether the two differ in nothing but layout.
pub(super) fn is_same(a: &[Token<'_>], b: &[Token<'_>]) -> bool {
    a.iter().map(|token| token.text).eq(b.iter().map(|token| token.text)) && nests_alike(a, b)
}

/// A formatter moves brackets and indentation only as it breaks or joins lines. Otherwise they change the meaning.
fn nests_alike(a: &[Token<'_>], b: &[Token<'_>]) -> bool {
    let steps = || a.windows(2).zip(b.windows(2));
    let is_wrapped_anew = steps().any(|(a, b)| (a[0].line == a[1].line) != (b[0].line == b[1].line));
    // Brackets around the one parameter of an arrow function are a matter of style.
    let is_near_arrow =
        |at: usize| a[at + 1..].windows(2).take(2).any(|pair| [pair[0].text, pair[1].text] == ["=", ">"]);
    let step = |pair: &[Token<'_>]| (pair[1].depth - pair[0].depth, pair[1].indent.cmp(&pair[0].indent));
    is_wrapped_anew || steps().enumerate().all(|(at, (a, b))| step(a) == step(b) || is_near_arrow(at))
}
