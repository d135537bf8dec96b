//! How much of a query each text shares, on a scale that means the same among 20 texts as among 100,000.

use scholion_model::Result;

use super::postings::Field;
use super::records::TextView;
use crate::bm25::{Query, damping_by, term_score};

/// A few texts say little about how rare a word is, so they are counted together with so many imagined ones.
const IMAGINED_TEXTS: f32 = 50.0;
/// So many of those hold each everyday word.
const IMAGINED_HOLDERS: f32 = 25.0;
/// A word of this rarity, which one text in twelve holds, counts as a whole word.
const WHOLE_WORD: f32 = 2.5;
/// A long record is about more things, but it also says more about each.
const LENGTH_SHARE: f32 = 0.5;

#[derive(Debug, Clone, Copy, Default)]
pub struct Overlap {
    /// This is BM25 over the length of the query, so it does not grow with the query or the store.
    pub words: f32,
    /// This is BM25 for the query's title alone.
    pub title: f32,
    /// The share of the summary's words that the query holds.
    pub summary_share: f32,
    /// How many words they share. A common one counts as less than one.
    pub shared: f32,
}

impl TextView<'_> {
    pub fn overlaps(&self, query: &Query) -> Result<Vec<Overlap>> {
        let mut overlaps = vec![Overlap::default(); self.count()];
        let ((lengths, mean), mut squares) = (self.lengths()?, 0.0);
        for word in &query.words {
            let hits = self.hits(Field::Body, word.word)?;
            let imagined = if word.common.is_some() && word.share == 1.0 { IMAGINED_HOLDERS } else { 0.0 };
            let rarity = ((self.count() as f32 + IMAGINED_TEXTS + 1.0) / (hits.len() as f32 + imagined + 0.5)).ln();
            let as_word = word.share * (rarity / WHOLE_WORD).min(1.0);
            squares += if word.is_joined { 0.0 } else { (word.weight * rarity).powi(2) };
            for (at, count) in hits.iter().map(|&(at, count)| (at as usize, count)) {
                let score = term_score(rarity, count, damping_by(LENGTH_SHARE, lengths[at].1, mean));
                overlaps[at].words += word.weight * score;
                overlaps[at].title += if word.in_title { word.share * score } else { 0.0 };
                overlaps[at].shared += as_word;
            }
            for at in self.hits(Field::Name, word.word)?.into_iter().map(|(at, _)| at as usize) {
                overlaps[at].summary_share += as_word / (lengths[at].0 + 1) as f32;
            }
        }
        let length = squares.sqrt().max(f32::EPSILON);
        overlaps.iter_mut().for_each(|overlap| overlap.words /= length);
        Ok(overlaps)
    }
}
