//! Ranking code for a goal.

use scholion_code::{Query, View};
use scholion_model::Result;

use super::code_evidence::{CodeEvidence, ReadLines, Work};
use super::evidence::{Evidence, Ranked, spread};
use super::quoted::add_quoted;
use super::weights::{Signal, cutoffs};
use crate::goal::Goal;

pub struct CodeRanking {
    evidence: Evidence,
    /// The best symbol comes first.
    pub symbols: Vec<Ranked>,
    /// The best file comes first, and each has the score of the best thing in it.
    pub files: Vec<(usize, f32)>,
}

impl CodeRanking {
    pub fn why(&self, doc: usize) -> String {
        self.evidence.why(doc)
    }

    pub fn is_edited(&self, doc: usize) -> bool {
        self.evidence.get(Signal::Edited, doc) > 0.0
    }

    /// Returns the files that the work will probably touch.
    pub fn likely_files(&self) -> Vec<usize> {
        let least = self.files.first().map_or(0.0, |(_, best)| best - cutoffs::LIKELY_GAP);
        self.files.iter().take_while(|(_, score)| *score >= least).map(|(file, _)| *file).collect()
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
    code.add_words(query)?;
    code.add_history(query);
    code.add_similar(&work.similar)?;
    add_quoted(&mut code, goal)?;
    code.add_work(work)?;
    code.add_priors();
    code.add_phrases(query, read_lines)?;

    let evidence = code.evidence;
    let mut symbols = evidence.rank(limit * 2, |doc| docs[doc].kind.is_some());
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
    Ok(CodeRanking { evidence, symbols, files })
}
