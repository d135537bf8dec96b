//! Texts that say nearly the same.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::common_words::is_stock;
use crate::words::{Word, each_word};

/// Two texts are near-duplicates if they have this share of their telling words in common.
const LEAST_SHARED: f32 = 0.7;
/// Texts that are so alike share one of their few rarest words, so only those are looked up.
const RAREST: usize = 3;
/// With each of those, so many earlier texts are compared.
const MOST_COMPARED: usize = 24;

/// Returns pairs of positions: a text, and the earlier one that it repeats. `may_pair` can rule a pair out.
pub fn near_duplicates(texts: &[&str], may_pair: &dyn Fn(usize, usize) -> bool) -> Vec<[usize; 2]> {
    let sets: Vec<BTreeSet<Word>> = texts.iter().map(|text| words_of(text, true)).collect();
    let mut counts: FxHashMap<Word, usize> = FxHashMap::default();
    sets.iter().flatten().for_each(|word| *counts.entry(*word).or_default() += 1);
    let (mut holders, mut pairs) = (FxHashMap::<Word, Vec<usize>>::default(), Vec::new());
    for (at, words) in sets.iter().enumerate() {
        let mut rarest: Vec<Word> = words.iter().copied().filter(|word| counts[word] > 1).collect();
        rarest.sort_by_key(|word| counts[word]);
        rarest.truncate(RAREST);
        let earlier =
            rarest.iter().filter_map(|word| holders.get(word)).flat_map(|all| all.iter().rev().take(MOST_COMPARED));
        let is_alike = |&&other: &&usize| {
            share(words, &sets[other]) >= LEAST_SHARED
                && denies(texts[at]) == denies(texts[other])
                && may_pair(at, other)
        };
        pairs.extend(earlier.filter(is_alike).max().map(|other| [at, *other]));
        rarest.into_iter().for_each(|word| holders.entry(word).or_default().push(at));
    }
    pairs
}

/// Returns, for each new text, the position of the old one that it is an edit of. No old one is used twice.
pub fn edits_of(old: &[&str], new: &[&str]) -> Vec<Option<usize>> {
    const LEAST_KEPT: f32 = 0.35;
    const MOST_PAIRS: usize = 1 << 20;
    let mut found = vec![None; new.len()];
    if old.len() * new.len() > MOST_PAIRS {
        return found;
    }
    let [old, new] = [old, new].map(|texts| texts.iter().map(|text| words_of(text, false)).collect::<Vec<_>>());
    let mut pairs = Vec::new();
    for (at, words) in new.iter().enumerate() {
        pairs.extend(
            old.iter().enumerate().map(|(was, old)| (share(words, old), at, was)).filter(|it| it.0 >= LEAST_KEPT),
        );
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut used = BTreeSet::new();
    for (_, at, was) in pairs {
        if found[at].is_none() && used.insert(was) {
            found[at] = Some(was);
        }
    }
    found
}

fn words_of(text: &str, is_only_telling: bool) -> BTreeSet<Word> {
    let mut words = BTreeSet::new();
    each_word(text, |word| _ = words.insert(word));
    words.retain(|word| !is_only_telling || !is_stock(*word));
    // Two texts that differ in a number say different things.
    words.extend(text.split(|c: char| !c.is_ascii_digit()).filter(|it| !it.is_empty()).map(crate::words::exact));
    words
}

/// One such word turns a text into its opposite.
fn denies(text: &str) -> bool {
    let is_denial =
        |word: &str| ["not", "no", "never", "cannot", "without", "avoid"].contains(&word) || word.ends_with("n't");
    text.to_lowercase().replace('’', "'").split(|c: char| !c.is_alphabetic() && c != '\'').any(is_denial)
}

fn share(a: &BTreeSet<Word>, b: &BTreeSet<Word>) -> f32 {
    let shared = a.intersection(b).count();
    shared as f32 / (a.len() + b.len() - shared).max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewording_is_a_duplicate_and_another_fact_on_the_same_subject_is_not() {
        let texts = [
            "Invoice lines are rounded with Decimal",
            "Supplier 1 ships on Mondays",
            "Supplier 2 ships on Mondays",
            "Invoice lines are sorted by date",
            "Each invoice line is rounded with Decimal.",
            "Invoice lines aren't rounded with Decimal",
        ];
        assert_eq!(near_duplicates(&texts, &|_, _| true), [[4, 0]]);
        assert!(near_duplicates(&texts, &|_, _| false).is_empty());
    }

    #[test]
    fn an_edit_is_paired_with_its_own_earlier_text() {
        let old = ["Refunds are rounded down", "Refunds take three days"];
        let new = ["Vouchers expire at midnight", "Refunds take five days", "Refunds are rounded up"];
        assert_eq!(edits_of(&old, &new), [None, Some(1), Some(0)]);
    }
}
