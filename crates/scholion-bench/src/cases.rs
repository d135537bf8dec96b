//! Retrieval cases from a repo's own history: a commit's message is the goal, and what it changed is the answer.

use std::collections::BTreeSet;
use std::path::Path;

use scholion_code::{Outline, SymbolKind, has_symbols};
use scholion_pack::PathRole;

use crate::lab::{Lab, Result};

/// A path and a symbol's name.
pub(crate) type Place = (String, String);

const CHORES: [&str; 14] = [
    "chore", "doc", "docs", "style", "ci", "bump", "release", "revert", "typo", "typos", "lint", "clippy", "format",
    "comment",
];

pub(crate) struct Case {
    pub(crate) goal: String,
    pub(crate) answer: BTreeSet<Place>,
}

pub(crate) fn is_product(path: &str) -> bool {
    has_symbols(path) && PathRole::of(path) == PathRole::Product
}

/// Returns the first focused commits in `range`: 1 to 3 product files, and 1 to 6 symbols that are all in `known`.
pub(crate) fn from_history(
    lab: &Lab,
    repo: &Path,
    range: &str,
    known: &BTreeSet<Place>,
    limit: usize,
) -> Result<Vec<Case>> {
    let format = "--format=%x01%H%x02%B%x02";
    let log = lab.git(repo, &["log", "--reverse", "--no-merges", "--no-renames", "--name-status", format, range])?;
    let mut cases = Vec::new();
    for entry in log.split('\u{1}') {
        let [commit, message, files] = *entry.split('\u{2}').collect::<Vec<_>>() else { continue };
        let changed: Vec<&str> =
            files.lines().filter_map(|line| line.strip_prefix("M\t")).filter(|path| is_product(path)).collect();
        let Some(goal) = goal_of(message).filter(|_| (1..=3).contains(&changed.len())) else { continue };
        let mut answer = BTreeSet::new();
        for path in changed {
            let before = Outline::of(path, &lab.git(repo, &["show", &format!("{commit}^:{path}")])?);
            let diff = lab.git(repo, &["diff", "-U0", &format!("{commit}^"), commit, "--", path])?;
            answer.extend(edited(&before, &diff).into_iter().map(|name| (path.to_owned(), name)));
        }
        if (1..=6).contains(&answer.len()) && answer.is_subset(known) {
            cases.push(Case { goal, answer });
        }
        if cases.len() == limit {
            break;
        }
    }
    Ok(cases)
}

/// Returns the message without trailers, links and issue numbers; `None` if it is a chore or too short to be a goal.
fn goal_of(message: &str) -> Option<String> {
    let subject = message.lines().next()?.to_lowercase();
    let is_chore = subject.split(|c: char| !c.is_alphanumeric()).any(|word| CHORES.contains(&word));
    let is_prose = |word: &&str| !word.contains("://") && !word.trim_start_matches('(').starts_with('#');
    let lines = message.lines().filter(|line| !line.contains("-by:")).take(40);
    let goal = lines
        .map(|line| line.split_whitespace().filter(is_prose).collect::<Vec<_>>().join(" "))
        .collect::<Vec<_>>()
        .join("\n");
    (!is_chore && goal.split_whitespace().count() >= 5).then_some(goal)
}

/// Returns the innermost symbols around the lines that a diff without context removes, or inserts between.
fn edited(before: &Outline, diff: &str) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for range in diff.lines().filter_map(|line| line.strip_prefix("@@ -")?.split(' ').next()) {
        let (start, count) = range.split_once(',').unwrap_or((range, "1"));
        let (Ok(start), Ok(count)) = (start.parse::<u32>(), count.parse::<u32>()) else { continue };
        let spans: Vec<[u32; 2]> =
            if count == 0 { vec![[start, start + 1]] } else { (start..start + count).map(|line| [line; 2]).collect() };
        for [first, last] in spans {
            let around = before.symbols.iter().rfind(|symbol| symbol.start <= first && last <= symbol.end);
            names.extend(
                around
                    .filter(|symbol| !symbol.is_test && symbol.kind != SymbolKind::Value)
                    .map(|symbol| symbol.name.clone()),
            );
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_added_between_functions_belongs_to_neither() {
        let before = Outline::of("a.py", "def a():\n    1\ndef b():\n    1\n    2\ndef c():\n    1\n");
        assert_eq!(Vec::from_iter(edited(&before, "@@ -2,0 +3 @@\n@@ -4,0 +6 @@\n@@ -7 +9 @@\n")), ["b", "c"]);
    }

    #[test]
    fn goals_lose_their_references_and_chores_are_dropped() {
        assert_eq!(
            goal_of("Waive the fee at fifty (#12)\nSigned-off-by: A").as_deref(),
            Some("Waive the fee at fifty")
        );
        assert_eq!(goal_of("docs: explain the fee at fifty"), None);
    }
}
