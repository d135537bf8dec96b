//! Queries, and BM25 over any set of documents.

use std::collections::BTreeMap;

use crate::words::{self, Word};

const K1: f32 = 1.2;
const B: f32 = 0.75;
/// A pasted log must not cost thousands of look-ups. The words that come first are kept.
const MOST_WORDS: usize = 400;
/// Requests are written in these words and code is not, so they look rare while saying nothing of the topic.
const STOCK_WORDS: &str = "actual actually add allow already always avoid behavior behaviour better bug case cause \
    change closes com commit correct correctly currently describe ensure even example expected feat feature fix \
    following github however https implement improve instead introduce issue like longer look make minor more need \
    only perf please possible pr prevent previously problem properly refactor regression reproduce seems since still \
    summary support thanks think unnecessary update use want way without work wrong";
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
    pub(crate) in_title: bool,
    /// Made of two neighbours, and so not a word that the text holds.
    pub(crate) is_joined: bool,
}

impl Query {
    /// `title` is the part that says most, such as a first line; `rest` is everything else.
    pub fn new(title: &str, rest: &str) -> Self {
        let mut found: BTreeMap<Word, QueryWord> = BTreeMap::new();
        let mut add = |word, in_title, is_joined| {
            if found.len() < MOST_WORDS || found.contains_key(&word) {
                let entry =
                    found.entry(word).or_insert(QueryWord { word, weight: 0.0, share: 1.0, in_title, is_joined });
                entry.weight += 1.0;
                entry.is_joined &= is_joined;
            }
        };
        words::each_word(title, |word| add(word, true, false));
        let identifiers: Vec<&str> = words::identifiers(title).collect();
        identifiers
            .windows(2)
            .filter_map(|pair| words::joined(pair[0], pair[1]))
            .for_each(|word| add(word, true, true));
        words::each_word(rest, |word| add(word, false, false));
        let mut stock = Vec::new();
        words::each_word(STOCK_WORDS, |word| stock.push(word));
        let weigh = |word: QueryWord| {
            let share = if stock.contains(&word.word) { STOCK_SHARE } else { 1.0 };
            QueryWord { weight: share * (1.0 + word.weight.ln()), share, ..word }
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

    /// Returns how many different words it holds, apart from stock words.
    pub fn word_count(&self) -> usize {
        self.words.iter().filter(|word| !word.is_joined && word.share == 1.0).count()
    }
}

/// One score per document, for the whole query and for its title alone.
#[derive(Debug, Clone, Default)]
pub struct Scores {
    pub whole: Vec<f32>,
    pub title: Vec<f32>,
    /// How many of the query's words, apart from stock words, each document holds.
    pub matched: Vec<u16>,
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
        Self { damping, scores: Scores { whole: vec![0.0; size], title: vec![0.0; size], matched: vec![0; size] } }
    }

    /// `hits` is every document that holds the word, once, with how often it does.
    pub(crate) fn add(&mut self, word: &QueryWord, hits: &[(u32, u32)]) {
        let rarity = rarity(self.damping.len(), hits.len());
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
    K1 * (1.0 - B + B * length as f32 / mean)
}

pub(crate) fn term_score(rarity: f32, count: u32, damping: f32) -> f32 {
    rarity * count as f32 * (K1 + 1.0) / (count as f32 + damping)
}
