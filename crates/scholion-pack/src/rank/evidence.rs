//! A score is a weighted sum of signals, each between 0 and 1, so every place in a pack can be explained.

use super::weights::{Signal, cutoffs};

/// The signals of a fixed list of candidates.
pub(crate) struct Evidence {
    count: usize,
    columns: Vec<(Signal, Vec<f32>)>,
}

#[derive(Debug, Clone, Copy)]
pub struct Ranked {
    pub candidate: usize,
    pub score: f32,
}

impl Evidence {
    pub(crate) fn new(count: usize) -> Self {
        Self { count, columns: Vec::new() }
    }

    /// Gives a signal's value for every candidate.
    pub(crate) fn set(&mut self, signal: Signal, value: impl Fn(usize) -> f32) {
        self.columns.push((signal, (0..self.count).map(value).collect()));
    }

    /// Raises one candidate's value for a signal to at least `value`.
    pub(crate) fn raise(&mut self, signal: Signal, candidate: usize, value: f32) {
        if self.columns.iter().all(|(known, _)| *known != signal) {
            self.columns.push((signal, vec![0.0; self.count]));
        }
        let column = self.columns.iter_mut().find(|(known, _)| *known == signal);
        if let Some(old) = column.and_then(|(_, values)| values.get_mut(candidate)) {
            *old = old.max(value);
        }
    }

    pub(crate) fn get(&self, signal: Signal, candidate: usize) -> f32 {
        self.column(signal).get(candidate).copied().unwrap_or(0.0)
    }

    /// It is empty if no candidate has the signal.
    pub(crate) fn column(&self, signal: Signal) -> &[f32] {
        self.columns.iter().find(|(known, _)| *known == signal).map_or(&[], |(_, values)| values)
    }

    pub(crate) fn score(&self, candidate: usize) -> f32 {
        self.columns.iter().map(|(signal, values)| signal.weight() * values.get(candidate).unwrap_or(&0.0)).sum()
    }

    /// Returns the best candidates that `admit` lets in and that something ties to the goal. Ties go to the earlier
    /// one.
    pub(crate) fn rank(&self, limit: usize, admit: impl Fn(usize) -> bool) -> Vec<Ranked> {
        let (mut scores, mut is_tied) = (vec![0.0; self.count], vec![false; self.count]);
        for (signal, values) in &self.columns {
            let weight = signal.weight();
            scores.iter_mut().zip(values).for_each(|(score, value)| *score += weight * value);
            if !signal.is_prior() {
                is_tied.iter_mut().zip(values).for_each(|(is_tied, value)| *is_tied |= *value > 0.0);
            }
        }
        let ranked = |candidate: usize| Ranked { candidate, score: scores[candidate] };
        best_of((0..self.count).filter(|&at| is_tied[at] && admit(at)).map(ranked).collect(), limit)
    }

    /// Like [`Self::rank`], for a few of many candidates.
    pub(crate) fn rank_among(&self, candidates: impl Iterator<Item = usize>, limit: usize) -> Vec<Ranked> {
        let is_tied = |at: &usize| self.columns.iter().any(|(signal, values)| !signal.is_prior() && values[*at] > 0.0);
        best_of(
            candidates.filter(is_tied).map(|candidate| Ranked { candidate, score: self.score(candidate) }).collect(),
            limit,
        )
    }

    /// Returns the signals that count most for a candidate, with their part of its score.
    pub(crate) fn why(&self, candidate: usize) -> String {
        let mut parts: Vec<(&str, f32)> = Vec::new();
        for (signal, values) in &self.columns {
            let part = signal.weight() * values[candidate];
            match parts.iter_mut().find(|(label, _)| *label == signal.label()) {
                Some((_, sum)) => *sum += part,
                None => parts.push((signal.label(), part)),
            }
        }
        parts.sort_by(|a, b| b.1.total_cmp(&a.1));
        let telling = parts.iter().enumerate().take(3).filter(|(at, (_, part))| *at == 0 || *part >= 0.05);
        telling.map(|(_, (label, part))| format!("{label} {part:.1}")).collect::<Vec<_>>().join(", ")
    }
}

/// Returns the best so many, in order. Ties go to the earlier candidate.
pub(crate) fn best_of(mut all: Vec<Ranked>, limit: usize) -> Vec<Ranked> {
    let order = |a: &Ranked, b: &Ranked| b.score.total_cmp(&a.score).then(a.candidate.cmp(&b.candidate));
    if all.len() > limit {
        all.select_nth_unstable_by(limit, order);
        all.truncate(limit);
    }
    all.sort_unstable_by(order);
    all
}

/// Returns each candidate's chance of being the one that matters. Scores are log-odds, and the best comes first.
pub(crate) fn chances(ranked: &[Ranked]) -> Vec<f32> {
    let odds: Vec<f32> = ranked.iter().map(|item| (item.score - ranked[0].score).exp()).collect();
    let sum: f32 = odds.iter().sum();
    odds.into_iter().map(|odds| odds / sum).collect()
}

/// Moves each candidate down by how many of its group are ahead of it. `ranked` is best first, before and after.
pub(crate) fn spread(ranked: &mut [Ranked], group: impl Fn(usize) -> usize) {
    let mut ahead = std::collections::BTreeMap::new();
    for item in ranked.iter_mut() {
        let place = ahead.entry(group(item.candidate)).or_insert(0.0_f32);
        item.score -= cutoffs::CROWDING * place.ln_1p();
        *place += 1.0;
    }
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
}
