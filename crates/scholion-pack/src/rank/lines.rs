//! Which lines of a body matter to a goal.

use std::collections::BTreeMap;

use scholion_code::Query;

use super::weights::line;
use crate::excerpt::BodyLine;
use crate::goal::Goal;

/// Returns the lines that are neither blank nor comments.
pub(super) fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    with_comments_marked(text).filter(|(line, is_comment)| !is_comment && !line.trim().is_empty()).map(|(line, _)| line)
}

/// Returns each line, with whether it is a comment or is in a docstring.
fn with_comments_marked(text: &str) -> impl Iterator<Item = (&str, bool)> {
    // This holds the quotes of an open string of several lines, and whether it is a docstring.
    let mut open: Option<(&str, bool)> = None;
    text.lines().map(move |line| {
        let code = line.trim();
        if let Some((quotes, is_docstring)) = open {
            open = open.filter(|_| !code.contains(quotes));
            return (line, is_docstring);
        }
        if let Some(quotes) = ["\"\"\"", "'''"].into_iter().find(|quotes| code.contains(quotes)) {
            let is_docstring = code.trim_start_matches('r').starts_with(quotes);
            open = (code.matches(quotes).count() == 1).then_some((quotes, is_docstring));
            return (line, is_docstring);
        }
        (line, ["//", "/*", "* ", "*/", "# "].iter().any(|mark| code.starts_with(mark)) || matches!(code, "*" | "#"))
    })
}

/// Returns the lines of `body` that are not blank, each with its chance of being one to change if the symbol is.
/// `first` is the number of its first line, and `word_weights` are those of the query's words.
pub(super) fn weigh(body: &str, first: u32, goal: &Goal, query: &Query, word_weights: &[f32]) -> Vec<BodyLine> {
    let numbered = with_comments_marked(body).zip(first..).filter(|((text, _), _)| !text.trim().is_empty());
    let mut lines: Vec<BodyLine> = numbered
        .map(|((text, is_comment), number)| BodyLine {
            number,
            text: text.to_owned(),
            is_comment,
            ..BodyLine::default()
        })
        .collect();
    let words: Vec<Vec<usize>> = lines.iter().map(|line| query.positions_in(&line.text)).collect();
    let mut holders: BTreeMap<usize, f32> = BTreeMap::new();
    words.iter().flatten().for_each(|&word| *holders.entry(word).or_default() += 1.0);
    // A word that is all over the body does not point at any one line.
    let score = |words: &Vec<usize>| words.iter().map(|word| word_weights[*word] / holders[word].sqrt()).sum::<f32>();
    let scores: Vec<f32> = words.iter().map(score).collect();
    let best = scores.iter().copied().fold(f32::EPSILON, f32::max);
    let length = lines.iter().filter(|line| !line.is_comment).count() as f32 + 2.0;

    for (at, line) in lines.iter_mut().enumerate() {
        let code = line.text.trim().trim_start_matches("} ").trim_start_matches("else ");
        let beside = [at.checked_sub(1), Some(at + 1)].into_iter().filter_map(|at| scores.get(at?).copied());
        let terms = [
            (line::BASE, 1.0),
            (line::LENGTH, length.ln()),
            (line::WORDS, scores[at] / best),
            (line::WORDS_BESIDE, beside.fold(0.0, f32::max) / best),
            (line::SPELLS_QUOTED, f32::from(goal.quoted_names_in([code].into_iter()) > 0)),
            (line::RETURNS, f32::from(code.starts_with("return"))),
            (line::BRANCHES, f32::from(["if ", "elif ", "while "].iter().any(|start| code.starts_with(start)))),
            (line::COMMENT, f32::from(line.is_comment)),
            (line::BARE, f32::from(code.chars().filter(|c| c.is_alphanumeric()).count() < 5)),
        ];
        line.worth = terms.iter().map(|(weight, value)| weight * value).sum::<f32>().exp();
        line.has_goal_words = scores[at] * 2.0 > best;
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_docstrings_are_told_from_code() {
        let text =
            "\"\"\"Adds up.\n\nfee = 1\n\"\"\"\n# why\nsql = \"\"\"\nSELECT 1\n\"\"\"\n*fee = 2; // no\n#[inline]\n";
        assert_eq!(
            Vec::from_iter(code_lines(text)),
            ["sql = \"\"\"", "SELECT 1", "\"\"\"", "*fee = 2; // no", "#[inline]"]
        );
    }
}
