//! Ranking code for a goal.

use std::collections::BTreeMap;

use scholion_code::{Query, View};
use scholion_model::Result;

use super::code_evidence::{CodeEvidence, ReadLines, Work};
use super::evidence::{Evidence, Ranked, chances, spread};
use super::quoted::add_quoted;
use super::weights::{Signal, bar, cutoffs};
use crate::goal::Goal;

/// Only so many of the best symbols are tested for being what the goal is about.
const TESTED: usize = 5;

pub struct CodeRanking {
    pub(super) evidence: Evidence,
    /// The best symbol comes first.
    pub symbols: Vec<Ranked>,
    /// This is each of those symbols' chance of being the one that matters.
    pub(super) chances: Vec<f32>,
    /// The best file comes first, and each has the score of the best thing in it.
    pub files: Vec<(usize, f32)>,
    /// These are the symbols that the goal is surely about. There are often none.
    pub(super) likely: Vec<usize>,
    /// The goal is about this repo's code, as far as its words show.
    pub is_about_code: bool,
    /// This is the share of the goal that the code has no word for, or less in a repo with few words.
    pub(super) unknown_share: f32,
    pub(super) word_weights: Vec<f32>,
    pub(super) relations: BTreeMap<usize, String>,
}

impl CodeRanking {
    /// Returns the files that the work will probably touch.
    pub fn likely_files(&self) -> Vec<usize> {
        let least = self.files.first().map_or(0.0, |(_, best)| best - cutoffs::LIKELY_GAP);
        self.files.iter().take_while(|(_, score)| *score >= least).map(|(file, _)| *file).collect()
    }

    /// Finds out whether the best symbols match the goal, and are not just the best of a bad lot.
    fn test_leaders(&mut self, view: &View<'_>, read_lines: ReadLines<'_>, query: &Query) -> Result<()> {
        let is_foreign = self.unknown_share >= cutoffs::FOREIGN_SHARE;
        for (ranked, &chance) in self.symbols.iter().zip(&self.chances).take(TESTED) {
            let (doc, path) = (ranked.candidate, view.path(view.file_of(ranked.candidate)));
            let Some(symbol) = view.symbol(doc)? else { continue };
            let own_end = symbol.end.min(symbol.start + view.docs()[doc].lines);
            let text = format!("{path} {} {}", symbol.name, read_lines(path, [symbol.start, own_end])?);
            let telling = |text: &str| query.positions_in(text).into_iter().filter(|&at| query.is_telling(at)).count();
            let (shared, asked) = (telling(&text), query.word_count().max(1));

            let has = |signal: Signal| self.evidence.get(signal, doc) >= 1.0;
            let is_quoted = has(Signal::QuotedInTitle) || has(Signal::Frame);
            let is_named = has(Signal::NameCovered) && (telling(&symbol.name) >= 2 || shared * 3 >= asked);
            let is_short = view.docs()[doc].lines <= cutoffs::SHORT_SYMBOL;
            let has_words = shared >= 2
                && (shared as f32 >= asked as f32 * cutoffs::LIKELY_SHARE
                    || (is_short && chance >= cutoffs::SURE_CHANCE));
            let is_likely = (is_quoted || is_named || has_words) && chance >= cutoffs::LIKELY_CHANCE;
            // A name that only this symbol has points at it, whatever else the goal says.
            let is_sure = is_quoted && telling(&symbol.name) >= 2 && has(Signal::NameCovered);
            if is_sure || (is_likely && self.unknown_share < cutoffs::DOUBTFUL_SHARE) {
                self.likely.push(doc);
            }
            let is_in_name = asked <= 2 && telling(&format!("{path} {}", symbol.name)) > 0;
            self.is_about_code |=
                is_quoted || has(Signal::QuotedPath) || (!is_foreign && (is_likely || is_in_name || shared >= 2));
        }
        Ok(())
    }
}

/// Ranks the symbols and files in `view` by how much they matter to the goal and to the work so far.
pub fn rank_code(
    view: &View<'_>,
    read_lines: ReadLines<'_>,
    goal: &Goal,
    query: &Query,
    work: &Work<'_>,
    limit: usize,
) -> Result<CodeRanking> {
    let docs = view.docs();
    let mut code = CodeEvidence::new(view, goal);
    let bodies = code.add_words(query)?;
    code.add_history(query);
    code.add_similar(&work.similar)?;
    code.add_work(work)?;
    add_quoted(&mut code, goal)?;
    code.add_priors();
    code.add_text(goal, query, read_lines)?;

    let CodeEvidence { evidence, relations, .. } = code;
    let mut symbols = evidence.rank(limit * 2, |doc| docs[doc].kind.is_some());
    let by_doc: BTreeMap<usize, f32> = symbols.iter().map(|ranked| ranked.candidate).zip(chances(&symbols)).collect();
    spread(&mut symbols, |doc| view.file_of(doc));
    symbols.truncate(limit);
    // What the caller pointed at must not raise the bar for everything else.
    let is_pointed_at =
        |doc| [Signal::Focus, Signal::FocusFile, Signal::Edited].iter().any(|&signal| evidence.get(signal, doc) > 0.0);
    let best = symbols.iter().find(|ranked| !is_pointed_at(ranked.candidate)).map_or(f32::MIN, |ranked| ranked.score);
    symbols.retain(|ranked| ranked.score >= best - cutoffs::CODE_GAP);
    let mut best_docs = [symbols.as_slice(), &evidence.rank(20, |doc| docs[doc].kind.is_none())].concat();
    best_docs.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut files: Vec<(usize, f32)> = Vec::new();
    for ranked in best_docs.iter().take(200) {
        let file = view.file_of(ranked.candidate);
        if files.iter().all(|(known, _)| *known != file) {
            files.push((file, ranked.score));
        }
    }
    let mut ranking = CodeRanking {
        chances: symbols.iter().map(|ranked| by_doc[&ranked.candidate]).collect(),
        unknown_share: query.unknown_share(&bodies) * (docs.len() as f32 / bar::LARGE_REPO).min(1.0),
        word_weights: bodies.word_weights,
        likely: Vec::new(),
        is_about_code: false,
        evidence,
        symbols,
        files,
        relations,
    };
    if !goal.is_small_talk(query) {
        ranking.test_leaders(view, read_lines, query)?;
    }
    Ok(ranking)
}
