//! Picking the few records that a pack shows, once the candidates have been read.

use std::collections::BTreeSet;

use scholion_code::Query;
use scholion_model::Record;

use super::weights::cutoffs;

/// Why a record may bear on the work. The later ones are surer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    FallsJustShort,
    Passes,
    OnLikelyCode,
    OnTouchedCode,
}

#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    pub number: usize,
    pub score: f32,
    pub standing: Standing,
    /// This is the share of its summary that the goal holds.
    pub(super) summary_share: f32,
}

impl Candidate {
    /// Ranks it as a captured record that so many sessions have passed without meeting again.
    pub fn demote(&mut self, sessions_since: usize) {
        self.score -= cutoffs::CAPTURED_HANDICAP * (1.0 + (sessions_since as f32 / 10.0).ln_1p());
        // Nobody chose its anchors, so they cannot force it into a pack.
        self.standing = self.standing.min(Standing::OnLikelyCode);
    }
}

/// Returns up to `most` of the candidates, the best first, and all that are on code in focus or edited. One more may
/// come for being on the likely code or about another part of the goal. It returns none if they all fall short.
pub fn pick_records(query: &Query, mut candidates: Vec<(Candidate, Record)>, most: usize) -> Vec<(Candidate, Record)> {
    if candidates.iter().all(|(candidate, _)| candidate.standing != Standing::Passes) {
        candidates.retain(|(candidate, _)| candidate.standing != Standing::FallsJustShort);
    }
    for (candidate, record) in &mut candidates {
        let pairs = query.shared_pairs(&format!("{}\n{}", record.summary, record.body));
        candidate.score += cutoffs::RECORD_PHRASES * (pairs as f32).ln_1p();
    }
    // Ids and the order of writing differ between two stores that say the same, so a tie goes by what they say.
    candidates.sort_by(|(a, one), (b, other)| {
        let by_content = || {
            (one.kind, other.observed_at.date(), &one.summary).cmp(&(
                other.kind,
                one.observed_at.date(),
                &other.summary,
            ))
        };
        b.score.total_cmp(&a.score).then_with(by_content)
    });

    let by_words = |(candidate, _): &&(Candidate, Record)| candidate.standing != Standing::OnTouchedCode;
    let best = candidates.iter().find(by_words).map_or(0.0, |(best, _)| best.score);
    let (mut picked, mut counted, mut covered) = (Vec::new(), 0, BTreeSet::new());
    let mut has_likely_code = false;
    for (candidate, record) in candidates {
        let words: Vec<usize> =
            query.positions_in(&record.summary).into_iter().filter(|&at| query.is_telling(at)).collect();
        let new_words = words.iter().filter(|word| !covered.contains(*word)).count();
        let is_other_part = candidate.summary_share >= cutoffs::OTHER_PART_SHARE && new_words * 2 >= words.len().max(1);
        let is_on_code = candidate.standing == Standing::OnLikelyCode;
        // The last place is for a record that is nearly as good as the first.
        let gap = if counted + 1 < most { cutoffs::RECORD_GAP } else { cutoffs::RECORD_GAP / 2.0 };
        let is_picked = candidate.standing == Standing::OnTouchedCode
            || (counted < most && (candidate.score >= best - gap || (is_on_code && counted + 1 < most)))
            || (counted <= most && (is_other_part || (is_on_code && !has_likely_code)));
        if is_picked {
            counted += usize::from(candidate.standing != Standing::OnTouchedCode);
            has_likely_code |= is_on_code;
            covered.extend(words);
            picked.push((candidate, record));
        }
    }
    picked
}
