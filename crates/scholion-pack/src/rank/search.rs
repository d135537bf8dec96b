//! Ranking records for a search. Each function returns their numbers, the best first.

use scholion_code::TextScores;

use super::similarities::Similarities;
use super::weights::cutoffs;

/// Ranks the records that hold the most of a search's words.
pub fn best_matches(scores: &TextScores) -> Vec<usize> {
    let score = |at: usize| scores.all.whole[at] + scores.summary.whole[at];
    let matched = &scores.all.matched;
    // A record with under half the words of the best one is noise.
    let least = matched.iter().max().map_or(1, |most| most.div_ceil(2));
    let mut ranked: Vec<usize> = (0..matched.len()).filter(|&at| matched[at] >= least && score(at) > 0.0).collect();
    ranked.sort_by(|&a, &b| matched[b].cmp(&matched[a]).then(score(b).total_cmp(&score(a))).then(b.cmp(&a)));
    ranked
}

/// Joins the records found by their words with those near in meaning. Each counts by its rank in either list.
pub fn blend(by_words: Vec<usize>, similarity: &Similarities, count: u32) -> Vec<usize> {
    if !similarity.is_known() {
        return by_words;
    }
    let best = (0..count as usize).map(|at| similarity.of(at)).fold(0.0, f32::max);
    let least = cutoffs::SEMANTICALLY_NEAR.max(best / 2.0);
    let mut by_similarity: Vec<usize> = (0..count as usize).rev().filter(|&at| similarity.of(at) >= least).collect();
    by_similarity.sort_by(|&a, &b| similarity.of(b).total_cmp(&similarity.of(a)));
    let (mut scores, mut all) = (vec![0.0_f32; count as usize], Vec::new());
    for (rank, &at) in
        by_words.iter().enumerate().chain(by_similarity.iter().enumerate()).filter(|(_, at)| **at < count as usize)
    {
        all.extend((scores[at] == 0.0).then_some(at));
        scores[at] += 1.0 / (rank as f32 + 4.0);
    }
    all.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_that_both_searches_find_leads_and_a_weak_similarity_adds_none() {
        for (by_words, cosines, expected) in [
            (&[0, 1][..], &[][..], &[0, 1][..]),
            (&[0, 1], &[0.0, 0.9, 0.0], &[1, 0]),
            (&[0], &[0.0, 0.05, 0.9], &[0, 2]),
        ] {
            assert_eq!(blend(by_words.to_vec(), &Similarities::from_cosines(cosines, 0.0, false), 3), expected);
        }
    }
}
