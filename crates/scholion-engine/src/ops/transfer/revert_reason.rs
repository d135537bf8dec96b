//! Which sentences of a revert's message say why.

use scholion_model::text::sentences;

/// A sentence with a word that starts with one of these says what went wrong.
const CAUSES: &str = "because breaks breaking broke caus crash deadlock fail flak hang however incorrect leak panic \
    problem regress slow unfortunately unintended wrong";
/// So does one with any of these.
const CAUSE_PHRASES: [&str; 6] = ["due to", "turns out", "not work", "n't work", "still need", "lead to"];
/// A sentence that starts with one of these only says what was undone, or points elsewhere.
const BOOKKEEPING: &str = "revert|this revert|this partially revert|partially revert|this pr revert|this commit revert\
    |this patch revert|this change revert|reopen|re-open|close #|closes #|fixes #|refs #|see |per |cc @|* ";
const ACCIDENTS: [&str; 6] = [
    "by mistake",
    "by accident",
    "accidentally committed",
    "accidentally pushed",
    "accidentally merged",
    "wrong branch",
];

pub(super) fn names_a_cause(text: &str) -> bool {
    let text = text.to_lowercase();
    let is_cause = |word: &str| CAUSES.split_whitespace().any(|start| word.starts_with(start));
    CAUSE_PHRASES.iter().any(|phrase| text.contains(phrase)) || text.split([' ', '\n', '*', '(']).any(is_cause)
}

/// Returns the reason from its most telling sentence on, or nothing if no sentence tells anything.
///
/// A pack shows little more than that sentence.
pub(super) fn from_the_cause(reason: &str) -> String {
    let sentences = sentences(reason);
    let cause = sentences.iter().position(|sentence| names_a_cause(sentence));
    let first = cause.or_else(|| sentences.iter().position(|sentence| !is_bookkeeping(sentence)));
    first.map(|first| sentences[first..].join(" ")).unwrap_or_default()
}

/// Returns whether the change was never meant to be committed, so that nobody tried it.
pub(super) fn names_an_accident(reason: &str) -> bool {
    ACCIDENTS.iter().any(|phrase| reason.to_lowercase().contains(phrase))
}

/// Returns whether the change was a workaround that did its job, and so no dead end.
pub(super) fn ends_a_workaround(message: &str) -> bool {
    let message = message.to_lowercase();
    message.contains("workaround") && ["no longer", "fixed in", "fixed upstream"].iter().any(|it| message.contains(it))
}

/// Writes a link to a GitHub issue or pull request as `owner/repo#7`, since a link would fill a summary.
pub(super) fn with_short_links(text: &str) -> String {
    let shorten = |word: &str| {
        let path = word.strip_prefix("https://github.com/")?;
        let (repo, number) = path.split_once("/pull/").or_else(|| path.split_once("/issues/"))?;
        number.trim_end_matches(['.', ',']).parse::<u32>().ok().map(|_| format!("{repo}#{number}"))
    };
    text.split(' ').map(|word| shorten(word).unwrap_or_else(|| word.to_owned())).collect::<Vec<_>>().join(" ")
}

fn is_bookkeeping(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase();
    let says_more =
        [" as ", " since ", " so ", " but ", " until ", " in favo"].iter().any(|word| sentence.contains(word));
    let is_pointer = sentence.starts_with('(') && sentence.trim_end_matches('.').ends_with(')');
    let is_list_number = !sentence.contains(char::is_alphabetic);
    is_pointer || is_list_number || (!says_more && BOOKKEEPING.split('|').any(|start| sentence.starts_with(start)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reason_starts_at_what_went_wrong() {
        for (reason, expected) in [
            ("Keeps the tests.\nThe cache broke refunds. See #4.", "The cache broke refunds. See #4."),
            ("It was a good idea. However, rates change hourly.", "However, rates change hourly."),
            ("(PR #7). Rates change hourly.", "Rates change hourly."),
            ("1. Rates change hourly.", "Rates change hourly."),
            ("Reverts #7 and #8. Rates change hourly.", "Rates change hourly."),
            ("Reverts #7 as rates change hourly.", "Reverts #7 as rates change hourly."),
            ("* fees: drop the cache\n* tests\nSee the thread in #7.", ""),
            ("Reverts the cache from #7.\nreopen #3 close #9", ""),
        ] {
            assert_eq!(from_the_cause(reason), expected);
        }
    }

    #[test]
    fn only_a_link_to_a_whole_issue_is_shortened() {
        assert_eq!(with_short_links("It caused https://github.com/a/b/issues/7."), "It caused a/b#7.");
        let comment = "https://github.com/a/b/pull/7#issuecomment-1";
        assert_eq!(with_short_links(comment), comment);
    }
}
