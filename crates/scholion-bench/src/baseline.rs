//! What a pack must beat: plain BM25 over the product code's symbols, with one line for each.
//!
//! Its words and scoring share no code with Scholion's, so that a change to one cannot move the other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use scholion_code::{Outline, SymbolKind};
use scholion_model::text;
use scholion_pack::count_tokens;

use crate::cases::{Place, is_product};
use crate::lab::{Lab, Result};

pub(crate) struct Baseline {
    /// Each symbol has its line in a pack and its length in words.
    symbols: Vec<(Place, String, f64)>,
    postings: BTreeMap<String, Vec<(usize, f64)>>,
}

impl Baseline {
    pub(crate) fn of_checkout(lab: &Lab, checkout: &Path) -> Result<Self> {
        let mut baseline = Self { symbols: Vec::new(), postings: BTreeMap::new() };
        for path in lab.git(checkout, &["ls-files", "-z"])?.split('\0').filter(|path| is_product(path)) {
            let bytes = std::fs::read(checkout.join(path)).unwrap_or_default();
            baseline.add(path, &text::decode(&bytes).unwrap_or_default());
        }
        Ok(baseline)
    }

    fn add(&mut self, path: &str, source: &str) {
        let outline = Outline::of(path, source);
        let mut texts: Vec<String> = outline.symbols.iter().map(|symbol| format!("{path} {}", symbol.name)).collect();
        for (owner, line) in outline.owned_lines(source) {
            owner.into_iter().for_each(|owner| texts[owner] += &format!(" {line}"));
        }
        for (symbol, text) in
            outline.symbols.iter().zip(texts).filter(|(s, _)| !s.is_test && s.kind != SymbolKind::Value)
        {
            let counts = words(&text);
            let line =
                format!("{} {}\n", symbol.line, source.lines().nth(symbol.line as usize - 1).unwrap_or("").trim());
            self.symbols.push(((path.to_owned(), symbol.name.clone()), line, counts.values().sum()));
            counts
                .into_iter()
                .for_each(|(word, count)| self.postings.entry(word).or_default().push((self.symbols.len() - 1, count)));
        }
    }

    pub(crate) fn places(&self) -> BTreeSet<Place> {
        self.symbols.iter().map(|(place, ..)| place.clone()).collect()
    }

    /// Returns the symbols that fit, the best first.
    pub(crate) fn pack(&self, goal: &str, mut budget: usize) -> Vec<Place> {
        let size = self.symbols.len() as f64;
        let mean = self.symbols.iter().map(|(.., length)| length).sum::<f64>() / size;
        let mut scores: BTreeMap<usize, f64> = BTreeMap::new();
        for (word, repeats) in words(goal) {
            let hits = self.postings.get(&word).map_or(&[][..], Vec::as_slice);
            let weight =
                (1.0 + repeats.ln()) * (1.0 + (size - hits.len() as f64 + 0.5) / (hits.len() as f64 + 0.5)).ln();
            for &(at, count) in hits {
                *scores.entry(at).or_default() +=
                    weight * 2.2 * count / (count + 1.2 * (0.25 + 0.75 * self.symbols[at].2 / mean));
            }
        }
        let mut ranked = Vec::from_iter(scores);
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut shown: Vec<Place> = Vec::new();
        for (place, line, _) in ranked.iter().take(600).map(|(at, _)| &self.symbols[*at]) {
            let is_new_file = shown.iter().all(|(path, _)| *path != place.0);
            let cost = count_tokens(line) + if is_new_file { count_tokens(&format!("{}\n", place.0)) } else { 0 };
            if let Some(left) = budget.checked_sub(cost) {
                budget = left;
                shown.push(place.clone());
            }
        }
        shown
    }
}

/// Returns each identifier in lower case, and its parts if it has several.
fn words(text: &str) -> BTreeMap<String, f64> {
    let mut counts = BTreeMap::new();
    for identifier in text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
        let humps = identifier.as_bytes().chunk_by(|a, b| a.is_ascii_uppercase() || !b.is_ascii_uppercase());
        let parts = humps.flat_map(|hump| hump.split(|&byte| byte == b'_')).filter(|part| !part.is_empty());
        let mut parts: Vec<String> = parts.map(|part| String::from_utf8_lossy(part).to_lowercase()).collect();
        parts.extend((parts.len() > 1).then(|| parts.concat()));
        parts.into_iter().for_each(|part| *counts.entry(part).or_default() += 1.0);
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_match_comes_first_and_the_budget_holds() {
        let mut baseline = Baseline { symbols: Vec::new(), postings: BTreeMap::new() };
        baseline.add("a.py", "def tax_fee():\n    pass\ndef shippingFee():\n    pass\n");
        let names =
            |budget| baseline.pack("shipping fee", budget).into_iter().map(|(_, name)| name).collect::<Vec<_>>();
        assert_eq!(names(100), ["shippingFee", "tax_fee"]);
        assert_eq!(names(9), ["shippingFee"]);
    }
}
