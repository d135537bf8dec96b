//! Ranking records for a pack, by their words and by how near they are to the code that matters.

use std::collections::BTreeMap;

use scholion_code::{Overlap, Query, Symbol, TextView, View};
use scholion_model::{AnchorSpec, Result};

use super::code::CodeRanking;
use super::code_evidence::Work;
use super::evidence::{Evidence, Ranked, best_of};
use super::pick::{Candidate, Standing};
use super::similarities::Similarities;
use super::weights::{Signal, bar, cutoffs};
use crate::goal::Goal;

/// A record's anchor counts as near if it is among so many of the best symbols, or in one of so many of their files.
const NEAR_SYMBOLS: usize = 30;
const NEAR_FILES: usize = 10;
const MOST_TOUCHED: usize = 200;

/// Finds the numbers of the records on some code, with those whose code has moved there.
pub trait RecordsOn {
    fn symbol(&self, path: &str, symbol: &Symbol) -> Result<Vec<usize>>;
    fn file(&self, path: &str) -> Result<Vec<usize>>;
    fn folders_of(&self, path: &str) -> Result<Vec<usize>>;
}

/// How each record's words and meaning match the goal.
#[derive(Clone)]
pub struct RecordMatches<'a> {
    view: &'a TextView<'a>,
    overlaps: Vec<Overlap>,
    similarities: &'a Similarities,
    is_small_talk: bool,
    /// One shared word is chance, unless the goal has hardly any others.
    least_shared: f32,
}

pub struct RecordRanking<'a> {
    matches: &'a RecordMatches<'a>,
    evidence: Evidence,
    /// This is the chance that the goal is about each path, or symbol in it.
    nearness: BTreeMap<(&'a str, Option<&'a str>), f32>,
    /// This is the chance that the goal is about a file that the record is anchored in.
    in_likely_file: Vec<f32>,
    bar: f32,
}

impl<'a> RecordMatches<'a> {
    pub fn new(view: &'a TextView<'a>, goal: &Goal, query: &Query, similarities: &'a Similarities) -> Result<Self> {
        let least_shared = if query.word_count() <= 3 { 0.5 } else { 1.5 };
        Ok(Self {
            view,
            overlaps: view.overlaps(query)?,
            similarities,
            is_small_talk: goal.is_small_talk(query),
            least_shared,
        })
    }

    /// Returns the records whose words are most like the goal's. Their anchors then count toward ranking the code.
    pub fn most_alike(&self) -> Vec<Ranked> {
        let alike = self.overlaps.iter().enumerate().filter(|(_, it)| it.words > 0.0 && it.shared >= self.least_shared);
        let ranked = alike.map(|(candidate, it)| Ranked { candidate, score: Signal::RecordWords.weight() * it.words });
        best_of(ranked.collect(), cutoffs::VOTERS)
    }

    pub fn rank(
        &'a self,
        code: &'a View<'_>,
        ranked_code: &CodeRanking,
        work: &Work<'_>,
        records_on: &dyn RecordsOn,
    ) -> Result<RecordRanking<'a>> {
        let mut ranking = RecordRanking {
            matches: self,
            evidence: Evidence::new(self.view.count()),
            nearness: BTreeMap::new(),
            in_likely_file: vec![0.0; self.view.count()],
            bar: bar::HEIGHT
                + bar::PER_STORE_SIZE * self.store_size()
                + bar::PER_UNKNOWN_SHARE * ranked_code.unknown_share,
        };
        if self.view.count() > 0 {
            ranking.add_words();
            ranking.add_near_code(code, ranked_code)?;
            ranking.add_likely_code(code, ranked_code, records_on)?;
            ranking.add_touched_code(code, work, records_on)?;
        }
        Ok(ranking)
    }

    /// Returns the logarithm of the number of records.
    fn store_size(&self) -> f32 {
        (self.view.count().max(bar::SMALL_STORE) as f32).ln()
    }
}

impl<'a> RecordRanking<'a> {
    pub fn score(&self, number: usize) -> f32 {
        self.evidence.score(number)
    }

    pub fn why(&self, number: usize) -> String {
        self.evidence.why(number)
    }

    /// Returns the records that `admit` lets in and that may bear on the work: the best `limit` by their words, and
    /// as many by their code.
    pub fn candidates(&self, limit: usize, admit: &dyn Fn(usize) -> bool) -> Vec<Candidate> {
        let standings = self.standings();
        let mut found = Vec::new();
        for by_code in [false, true] {
            let is_wanted = |at: &usize| (standings[at] > Standing::Passes) == by_code && admit(*at);
            let best = self.evidence.rank_among(standings.keys().copied().filter(is_wanted), limit);
            found.extend(best.into_iter().map(|Ranked { candidate, score }| {
                let summary_share = self.matches.overlaps[candidate].summary_share;
                Candidate { number: candidate, score, standing: standings[&candidate], summary_share }
            }));
        }
        found
    }

    /// Returns the standing of each record that has one.
    fn standings(&self) -> BTreeMap<usize, Standing> {
        let least_similarity = bar::SIMILARITY + bar::SIMILARITY_PER_STORE_SIZE * self.matches.store_size();
        let (touched, likely) =
            (self.evidence.column(Signal::OnTouchedCode), self.evidence.column(Signal::OnLikelyCode));
        let is_on = |column: &[f32], at: usize| column.get(at).is_some_and(|value| *value > 0.0);
        // Most records share a common word and no more. This is at least their height, and far quicker to work out.
        let is_far_short = |at: usize| {
            let Overlap { words, summary_share, shared, .. } = self.matches.overlaps[at];
            let most = bar::WORDS * words + bar::SUMMARY_SHARE * summary_share + bar::SHARED * shared;
            most < self.bar - bar::SLACK && self.in_likely_file[at] == 0.0
        };
        let standing = |at: usize| match at {
            _ if is_on(touched, at) => Some(Standing::OnTouchedCode),
            _ if is_on(likely, at) => Some(Standing::OnLikelyCode),
            _ if self.matches.is_small_talk => None,
            _ if self.matches.similarities.of(at) >= least_similarity => Some(Standing::Passes),
            _ if is_far_short(at) => None,
            _ => match self.height(at) - self.bar {
                margin if margin >= 0.0 => Some(Standing::Passes),
                margin => (margin >= -bar::SLACK).then_some(Standing::FallsJustShort),
            },
        };
        (0..self.matches.overlaps.len()).filter_map(|at| Some((at, standing(at)?))).collect()
    }

    /// Returns the position of the anchor that is nearest to the work. A tie goes to the earlier one.
    pub fn nearest(&self, anchors: &[&AnchorSpec]) -> usize {
        let nearness = |at: usize| -> f32 {
            let keys = [anchors[at].symbol.as_deref(), None].map(|symbol| (&*anchors[at].path, symbol));
            keys.iter().filter_map(|key| self.nearness.get(key)).sum()
        };
        (0..anchors.len()).rev().max_by(|&a, &b| nearness(a).total_cmp(&nearness(b))).unwrap_or(0)
    }

    /// Returns what is held against the bar.
    fn height(&self, number: usize) -> f32 {
        let Overlap { words, summary_share, shared, .. } = self.matches.overlaps[number];
        if shared == 0.0 {
            return 0.0;
        }
        let in_likely_file = self.in_likely_file[number].sqrt();
        bar::WORDS * words
            + bar::SUMMARY_SHARE * summary_share
            + bar::SHARED * shared.ln_1p()
            + bar::IN_LIKELY_FILE * in_likely_file
    }

    fn add_words(&mut self) {
        let RecordMatches { overlaps, similarities, .. } = self.matches;
        let best_words = overlaps.iter().map(|overlap| overlap.words).fold(f32::EPSILON, f32::max);
        let best_title = overlaps.iter().map(|overlap| overlap.title).fold(f32::EPSILON, f32::max);
        self.evidence.set(Signal::RecordWords, |at| overlaps[at].words / best_words);
        self.evidence.set(Signal::RecordWordsInTitle, |at| overlaps[at].title / best_title);
        self.evidence.set(Signal::RecordSummary, |at| overlaps[at].summary_share);
        if similarities.is_known() {
            self.evidence.set(Signal::RecordSimilarity, |at| similarities.of(at));
        }
    }

    fn add_near_code(&mut self, code: &'a View<'_>, ranking: &CodeRanking) -> Result<()> {
        let mut files: Vec<&str> = Vec::new();
        for (ranked, &chance) in ranking.symbols.iter().zip(&ranking.chances).take(NEAR_SYMBOLS) {
            let path = code.path(code.file_of(ranked.candidate));
            let Some(symbol) = code.symbol(ranked.candidate)? else { continue };
            *self.nearness.entry((path, Some(&*symbol.name))).or_default() += chance;
            *self.nearness.entry((path, None)).or_default() += chance;
            files.extend((!files.contains(&path)).then_some(path));
        }
        // A file's chance is shared among its records, so that a busy file does not speak for each of them.
        let mut shares: BTreeMap<usize, f32> = BTreeMap::new();
        for path in files.into_iter().take(NEAR_FILES) {
            let (numbers, chance) = (self.matches.view.anchored(path, None)?, self.nearness[&(path, None)]);
            for &number in &numbers {
                self.in_likely_file[number] += chance;
                *shares.entry(number).or_default() += chance / numbers.len() as f32;
            }
        }
        shares.into_iter().for_each(|(number, share)| self.evidence.raise(Signal::NearFile, number, share.sqrt()));
        Ok(())
    }

    /// A record counts as on a symbol if it is on that, on a detail that it holds or uses, on its type, on its whole
    /// file or on one of its folders.
    fn add_likely_code(&mut self, code: &View<'_>, ranking: &CodeRanking, records_on: &dyn RecordsOn) -> Result<()> {
        let view = self.matches.view;
        for &doc in &ranking.likely {
            let (path, Some(symbol)) = (code.path(code.file_of(doc)), code.symbol(doc)?) else { continue };
            let on_type = symbol.owner_and_name().0.map(|owner| view.anchored(path, Some(owner))).transpose()?;
            let mut around =
                vec![on_type.unwrap_or_default(), view.anchored_on_whole(path)?, records_on.folders_of(path)?];
            for detail in &code.outline(code.file_of(doc))?.details {
                if symbol.holds_line(detail.line) || symbol.refers_to(detail.owner_and_name().1) {
                    around.push(view.anchored(path, Some(&detail.name))?);
                }
            }
            for (mut numbers, value) in [(records_on.symbol(path, symbol)?, 1.0), (around.concat(), 0.3)] {
                if numbers.len() > cutoffs::COMMON_ANCHOR {
                    numbers.retain(|&number| self.height(number) >= self.bar / 2.0);
                }
                self.raise(Signal::OnLikelyCode, numbers, value);
            }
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
