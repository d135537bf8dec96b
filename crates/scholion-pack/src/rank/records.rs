//! Ranking records for a pack, by their words and by how near they are to the code that matters.

use std::collections::BTreeMap;

use scholion_code::{Query, Symbol, TextScores, TextView, View};
use scholion_model::{AnchorSpec, Freshness, Result};

use super::code::CodeRanking;
use super::code_evidence::Work;
use super::evidence::{Evidence, Ranked};
use super::similarities::Similarities;
use super::weights::{Signal, cutoffs};
use crate::record::RankedRecord;

/// A record's anchor counts as near if it is among so many of the best symbols or files.
const NEAR_SYMBOLS: usize = 30;
const NEAR_FILES: usize = 10;
const MOST_TOUCHED: usize = 200;

/// Finds the numbers of the records on some code, with those whose code has moved there.
pub trait RecordsOn {
    fn symbol(&self, path: &str, symbol: &Symbol) -> Result<Vec<usize>>;
    fn file(&self, path: &str) -> Result<Vec<usize>>;
}

/// How each record's words and meaning match the goal.
pub struct RecordMatches<'a> {
    view: &'a TextView<'a>,
    scores: TextScores,
    similarities: &'a Similarities,
    query_words: usize,
}

pub struct RecordRanking<'a> {
    matches: &'a RecordMatches<'a>,
    evidence: Evidence,
    /// This says how near each path, or symbol in it, is to the work.
    nearness: BTreeMap<(&'a str, Option<&'a str>), f32>,
}

impl<'a> RecordMatches<'a> {
    pub fn new(view: &'a TextView<'a>, query: &Query, similarities: &'a Similarities) -> Result<Self> {
        Ok(Self { view, scores: view.score(query)?, similarities, query_words: query.word_count() })
    }

    /// Returns the records whose words are most like the goal's. Their anchors then count toward ranking the code.
    pub fn most_alike(&self) -> Vec<Ranked> {
        let mut evidence = Evidence::new(self.view.count());
        evidence.set(Signal::RecordWords, |at| self.scores.all.whole[at]);
        evidence.rank(cutoffs::VOTERS, |at| self.shares_enough_words(at))
    }

    pub fn rank(
        &'a self,
        code: &'a View<'_>,
        ranked_code: &CodeRanking,
        work: &Work<'_>,
        records_on: &dyn RecordsOn,
    ) -> Result<RecordRanking<'a>> {
        let evidence = Evidence::new(self.view.count());
        let mut ranking = RecordRanking { matches: self, evidence, nearness: BTreeMap::new() };
        if self.view.count() > 0 {
            ranking.add_words();
            ranking.add_near_code(code, ranked_code, records_on)?;
            ranking.add_touched_code(code, work, records_on)?;
        }
        Ok(ranking)
    }

    /// One shared word is chance, unless the goal has hardly any others.
    fn shares_enough_words(&self, at: usize) -> bool {
        usize::from(self.scores.all.matched[at]) >= if self.query_words <= 3 { 1 } else { 2 }
    }
}

impl<'a> RecordRanking<'a> {
    pub fn score(&self, number: usize) -> f32 {
        self.evidence.score(number)
    }

    pub fn why(&self, number: usize) -> String {
        self.evidence.why(number)
    }

    /// Returns the best records that `admit` lets in and that something ties to the work.
    pub fn relevant(&self, limit: usize, admit: &dyn Fn(usize) -> bool) -> Vec<Ranked> {
        let (matches, evidence) = (self.matches, &self.evidence);
        evidence.rank(limit, |at| {
            let near_symbol = evidence.get(Signal::NearSymbol, at);
            let is_on_likely_code = near_symbol >= 1.0 || evidence.get(Signal::OnTouchedCode, at) > 0.0;
            let is_near = near_symbol.max(evidence.get(Signal::NearFile, at)) >= 0.5;
            let has_words = matches.shares_enough_words(at) || (is_near && matches.scores.all.matched[at] > 0);
            let has_meaning = matches.similarities.of(at) >= cutoffs::SEMANTICALLY_NEAR;
            (has_words || is_on_likely_code || has_meaning) && admit(at)
        })
    }

    /// Returns the position of the anchor that is nearest to the work. A tie goes to the earlier one.
    pub fn nearest(&self, anchors: &[&AnchorSpec]) -> usize {
        let nearness = |at: usize| -> f32 {
            let keys = [anchors[at].symbol.as_deref(), None].map(|symbol| (&*anchors[at].path, symbol));
            keys.iter().filter_map(|key| self.nearness.get(key)).sum()
        };
        (0..anchors.len()).rev().max_by(|&a, &b| nearness(a).total_cmp(&nearness(b))).unwrap_or(0)
    }

    fn add_words(&mut self) {
        let RecordMatches { view, scores: TextScores { summary, all }, similarities, .. } = self.matches;
        for (signal, scores) in [
            (Signal::RecordWords, &all.whole),
            (Signal::RecordWordsInTitle, &all.title),
            (Signal::RecordSummary, &summary.whole),
        ] {
            let best = scores.iter().copied().fold(f32::EPSILON, f32::max);
            self.evidence.set(signal, |at| scores[at] / best);
        }
        if similarities.is_known() {
            self.evidence.set(Signal::RecordSimilarity, |at| similarities.of(at));
        }
        // Each halving of the distance from the newest record counts the same.
        let count = view.count();
        self.evidence.set(Signal::Recent, |at| 1.0 - ((count - at) as f32).ln() / (count.max(1000) as f32).ln());
    }

    fn add_near_code(&mut self, code: &'a View<'_>, ranking: &CodeRanking, records_on: &dyn RecordsOn) -> Result<()> {
        let by_rank = |rank: usize| 1.0 / (1.0 + rank as f32 / 4.0);
        for (rank, ranked) in ranking.symbols.iter().take(NEAR_SYMBOLS).enumerate() {
            let path = code.path(code.file_of(ranked.candidate));
            let Some(symbol) = code.symbol(ranked.candidate)? else { continue };
            let value = *self.nearness.entry((path, Some(&*symbol.name))).or_insert(by_rank(rank));
            self.raise(Signal::NearSymbol, records_on.symbol(path, symbol)?, value);
        }
        for (rank, &(file, _)) in ranking.files.iter().take(NEAR_FILES).enumerate() {
            let (path, value) = (code.path(file), by_rank(rank * 3));
            self.nearness.insert((path, None), value);
            // Following moves takes time, so it is done for the best file alone.
            let numbers = if rank == 0 { records_on.file(path)? } else { self.matches.view.anchored(path, None)? };
            self.raise(Signal::NearFile, numbers, value);
        }
        Ok(())
    }

    fn add_touched_code(&mut self, code: &View<'_>, work: &Work<'_>, records_on: &dyn RecordsOn) -> Result<()> {
        let mut touched: Vec<_> = work.focus.iter().map(|spec| (&*spec.path, spec.symbol.as_deref())).collect();
        for file in work.changed {
            let parts =
                file.parts.iter().filter(|part| part.symbol.is_some() || !scholion_code::has_symbols(&file.path));
            touched.extend(parts.map(|part| (&*file.path, part.symbol.as_deref())));
        }
        for (path, name) in touched.into_iter().take(MOST_TOUCHED) {
            let outline = code.file(path).map(|file| code.outline(file)).transpose()?;
            let numbers = match name.map(|name| outline.and_then(|outline| outline.named(name).next())) {
                Some(Some(symbol)) => records_on.symbol(path, symbol)?,
                Some(None) => self.matches.view.anchored(path, name)?,
                None => records_on.file(path)?,
            };
            self.raise(Signal::OnTouchedCode, numbers, 1.0);
        }
        Ok(())
    }

    fn raise(&mut self, signal: Signal, numbers: Vec<usize>, value: f32) {
        for number in numbers {
            self.evidence.raise(signal, number, value);
        }
    }
}

/// Returns whether a record scores so far below the best that it would only be noise.
pub fn is_far_behind(score: f32, best: f32) -> bool {
    score < best * cutoffs::RECORD_SHARE
}

/// Orders scored records, the best first. One that is gone or disputed counts for less.
pub fn demote_doubted(mut scored: Vec<(f32, RankedRecord)>) -> Vec<RankedRecord> {
    for (score, ranked) in &mut scored {
        if ranked.record.freshness == Freshness::Gone || ranked.record.is_disputed() {
            *score *= cutoffs::DOUBTED_SHARE;
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, ranked)| ranked).collect()
}
