//! How alike two pieces of code are.

use rustc_hash::FxHashMap;

use crate::fragment::{self, LAYOUT_MARKS, QUOTE};

/// Returns the share of pairs of neighbouring tokens that two pieces of code have in common, from 0 to 1.
pub fn similarity(path: &str, a: &str, b: &str) -> f32 {
    let [a, b] = [a, b].map(|text| pairs(path, text));
    let shared: usize = a.iter().map(|(pair, count)| b.get(pair).map_or(0, |other| *count.min(other))).sum();
    let all: usize = a.values().chain(b.values()).sum();
    2.0 * shared as f32 / all.max(1) as f32
}

/// Returns how much of the change from `before` to `after` is in `now`, from 0 to 1. No change at all gives 1.
pub fn share_of_change_kept(path: &str, [before, after, now]: [&str; 3]) -> f32 {
    let counts = [before, after, now].map(|text| pairs(path, text));
    let (mut changed, mut kept) = ([0; 2], [0; 2]);
    for pair in counts[1].keys().chain(counts[0].keys().filter(|pair| !counts[1].contains_key(*pair))) {
        let [before, after, now] = counts.each_ref().map(|counts| counts.get(pair).copied().unwrap_or(0));
        let is_removal = usize::from(after < before);
        changed[is_removal] += before.abs_diff(after);
        kept[is_removal] += now.clamp(before.min(after), before.max(after)).abs_diff(before);
    }
    // Any other edit of the same lines removes the same, so what was added says more.
    let side = usize::from(changed[0] == 0);
    if changed[side] == 0 { 1.0 } else { kept[side] as f32 / changed[side] as f32 }
}

/// Counts each pair. The ends are padded, so that the first and last tokens are in as many pairs as the rest.
fn pairs<'a>(path: &str, code: &'a str) -> FxHashMap<[&'a str; 2], usize> {
    let is_telling = |text: &&str| *text != QUOTE && !text.trim().is_empty() && !LAYOUT_MARKS.contains(text);
    let texts: Vec<&str> =
        fragment::tokens(path, code.lines()).iter().map(|token| token.text).filter(is_telling).collect();
    let mut counts = FxHashMap::default();
    if !texts.is_empty() {
        for pair in [&[""], &texts[..], &[""]].concat().windows(2) {
            *counts.entry([pair[0], pair[1]]).or_default() += 1;
        }
    }
    counts
}
