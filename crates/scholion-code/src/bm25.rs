//! Queries, and BM25 over any set of documents.

use std::collections::BTreeMap;

use crate::common_words::{self, Common};
use crate::words::{self, Word};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// A pasted log must not cost thousands of look-ups. The words that come first are kept.
const MOST_WORDS: usize = 400;
const STOCK_SHARE: f32 = 0.3;

#[derive(Debug, Clone, Default)]
pub struct Query {
    /// The words are sorted, so that scores are always summed in one order.
    pub(crate) words: Vec<QueryWord>,
    pairs: Vec<(Word, Word)>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct QueryWord {
    pub(crate) word: Word,
    pub(crate) weight: f32,
    /// Below 1 for a stock word.
    pub(crate) share: f32,
    pub(crate) common: Option<Common>,
    pub(crate) in_title: bool,
    /// Made of two neighbours, and so not a word that the text holds.
    pub(crate) is_joined: bool,
}

impl Query {
    /// `title` is the part that says most, such as a first line; `rest` is everything else.
    pub fn new(title: &str, rest: &str) -> Self {
        let mut found: BTreeMap<Word, QueryWord> = BTreeMap::new();
        let mut add = |word, common, in_title, is_joined| {
            if found.len() < MOST_WORDS || found.contains_key(&word) {
                let entry = found.entry(word).or_insert(QueryWord {
                    word,
                    weight: 0.0,
                    share: 1.0,
                    common,
                    in_title,
                    is_joined,
                });
                entry.weight += 1.0;
                entry.is_joined &= is_joined;
                entry.common = entry.common.and(common);
            }
        };
        for (text, in_title) in [(title, true), (rest, false)] {
            let identifiers: Vec<&str> = words::identifiers(text).collect();
            for identifier in &identifiers {
                let common = common_words::kind_of(identifier);
                words::each_word(identifier, |word| add(word, common, in_title, false));
            }
            for pair in identifiers.windows(2).filter(|_| in_title) {
                words::joined(pair[0], pair[1]).into_iter().for_each(|word| add(word, None, true, true));
            }
        }
        let weigh = |word: QueryWord| {
            let (share, common) =
                if common_words::is_stock(word.word) { (STOCK_SHARE, Some(Common::Stock)) } else { (1.0, word.common) };
            QueryWord { weight: share * (1.0 + word.weight.ln()), share, common, ..word }
        };
        let (mut pairs, mut last) = (Vec::new(), None);
        for text in [title, rest] {
            words::each_word(text, |word| pairs.extend(last.replace(word).map(|before| (before, word))));
        }
        pairs.sort_unstable();
        pairs.dedup();
        Self { words: found.into_values().map(weigh).collect(), pairs }
    }

    /// Returns how many different pairs of neighbouring words the query shares with `text`.
    pub fn shared_pairs(&self, text: &str) -> usize {
        let (mut found, mut last) = (Vec::new(), None);
        words::each_word(text, |word| {
            found.extend(last.replace(word).and_then(|before| self.pairs.binary_search(&(before, word)).ok()));
        });
        found.sort_unstable();
        found.dedup();
        found.len()
    }

    /// Returns the positions, in order, of the query's words that `text` holds.
    pub fn positions_in(&self, text: &str) -> Vec<usize> {
        let mut found = Vec::new();
        words::each_word(text, |word| found.extend(self.words.binary_search_by_key(&word, |own| own.word).ok()));
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Returns whether the word at that position is particular to this text, and not one that any request might hold.
    pub fn is_telling(&self, position: usize) -> bool {
        self.words[position].common.is_none()
    }

    /// Returns how many different telling words it holds.
    pub fn word_count(&self) -> usize {
        self.words.iter().filter(|word| !word.is_joined && word.common.is_none()).count()
    }

    /// Returns whether it is made of nothing but the words of conversation and of chores, as `yes, commit it` is.
    pub fn is_small_talk(&self) -> bool {
        self.words.iter().all(|word| word.is_joined || matches!(word.common, Some(Common::Stock | Common::Chat)))
    }

    /// Returns the share of its weight that is in words which none of the scored documents holds.
    pub fn unknown_share(&self, scores: &Scores) -> f32 {
        let own = || self.words.iter().zip(&scores.word_weights).filter(|(word, _)| !word.is_joined);
        let unknown: f32 = own().filter(|(_, weight)| **weight == 0.0).map(|(word, _)| word.weight).sum();
        unknown / own().map(|(word, _)| word.weight).sum::<f32>().max(f32::EPSILON)
    }
}

/// One score per document, for the whole query and for its title alone.
#[derive(Debug, Clone, Default)]
pub struct Scores {
    pub whole: Vec<f32>,
    pub title: Vec<f32>,
    /// How many of the query's words, apart from stock words, each document holds.
    pub matched: Vec<u16>,
    /// What each of the query's words counts for, by its position. It is 0 for one that no document holds.
    pub word_weights: Vec<f32>,
}

/// Sums BM25 one query word at a time.
pub(crate) struct Scorer {
    damping: Vec<f32>,
    pub(crate) scores: Scores,
}

impl Scorer {
    pub(crate) fn new(lengths: impl Iterator<Item = u32> + Clone) -> Self {
        let (count, total) = lengths.clone().fold((0_u64, 0_u64), |(n, sum), length| (n + 1, sum + u64::from(length)));
        let mean = total.max(1) as f32 / count.max(1) as f32;
        let damping: Vec<f32> = lengths.map(|length| damping(length, mean)).collect();
        let size = damping.len();
        let (whole, title, matched) = (vec![0.0; size], vec![0.0; size], vec![0; size]);
        Self { damping, scores: Scores { whole, title, matched, word_weights: Vec::new() } }
    }

    /// `hits` is every document that holds the word, once, with how often it does.
    pub(crate) fn add(&mut self, word: &QueryWord, hits: &[(u32, u32)]) {
        let rarity = rarity(self.damping.len(), hits.len());
        self.scores.word_weights.push(if hits.is_empty() { 0.0 } else { word.weight * rarity });
        for &(doc, count) in hits {
            let doc = doc as usize;
            let score = term_score(rarity, count, self.damping[doc]);
            self.scores.whole[doc] += word.weight * score;
            self.scores.matched[doc] += u16::from(word.share == 1.0);
            if word.in_title {
                self.scores.title[doc] += word.share * score;
            }
        }
    }
}

pub(crate) fn rarity(documents: usize, holders: usize) -> f32 {
    (1.0 + (documents as f32 - holders as f32 + 0.5) / (holders as f32 + 0.5)).ln()
}

pub(crate) fn damping(length: u32, mean: f32) -> f32 {
    damping_by(B, length, mean)
}

/// `b` is how much a document's length counts against it, from 0 to 1.
pub(crate) fn damping_by(b: f32, length: u32, mean: f32) -> f32 {
    K1 * (1.0 - b + b * length as f32 / mean)
}

pub(crate) fn term_score(rarity: f32, count: u32, damping: f32) -> f32 {
    rarity * count as f32 * (K1 + 1.0) / (count as f32 + damping)
}
