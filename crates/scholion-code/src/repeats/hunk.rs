//! One hunk of a kept diff, and looking for it in code.

use std::ops::Range;

use super::search::{self, Search};
use crate::fragment::{self, Token};

const IMPORTS: &[&str] = &["import ", "from ", "use ", "using ", "#include", "require "];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Presence {
    Absent,
    /// The files had it before this work.
    Older,
    Made,
}

pub(super) struct Hunk<'a> {
    /// These two are the code before and after the change, with the lines around it.
    pub(super) old: Vec<Token<'a>>,
    pub(super) new: Vec<Token<'a>>,
    pub(super) added_lines: Vec<&'a str>,
    /// Each is the tokens of a run of added lines.
    added: Vec<Vec<Token<'a>>>,
    removed: Vec<Vec<Token<'a>>>,
}

impl<'a> Hunk<'a> {
    /// Returns the hunks that change more than layout and comments.
    pub(super) fn all(language: &str, diff: &'a str) -> Vec<Self> {
        let lines: Vec<&str> = diff.lines().collect();
        let hunks = lines.split(|line| *line == "@@").map(|lines| Self::new(language, lines));
        hunks.filter(|hunk| !search::is_same(&hunk.old, &hunk.new)).collect()
    }

    fn new(language: &str, lines: &[&'a str]) -> Self {
        let added_lines: Vec<&str> = lines.iter().filter_map(|line| line.strip_prefix('+')).collect();
        // Each import may stand anywhere among the others.
        let joins_lines = !are_imports(&added_lines);
        let side = |sign: char, other_sign: char| {
            let lines: Vec<&'a str> = lines.iter().copied().filter(|line| !line.starts_with(other_sign)).collect();
            let tokens = fragment::tokens(language, lines.iter().map(|line| line.get(1..).unwrap_or("")));
            let is_changed = |line: &&str| line.starts_with(sign);
            let is_one_run = |a: &Token<'_>, b: &Token<'_>| {
                (joins_lines || a.line == b.line) && lines[a.line..=b.line].iter().all(is_changed)
            };
            let runs = tokens.chunk_by(is_one_run).filter(|run| is_changed(&lines[run[0].line]));
            (runs.map(<[Token<'a>]>::to_vec).collect(), tokens)
        };
        let ((added, new), (removed, old)) = (side('+', '-'), side('-', '+'));
        Self { old, new, added_lines, added, removed }
    }

    pub(super) fn only_imports(&self) -> bool {
        are_imports(&self.added_lines)
    }

    pub(super) fn changed_names(&self) -> impl Iterator<Item = &'a str> {
        self.added.iter().chain(&self.removed).flatten().filter(|token| token.is_name()).map(|token| token.text)
    }

    /// Returns whether the added lines use this name as something other than a variable.
    pub(super) fn calls(&self, name: &str) -> bool {
        self.added.iter().flatten().any(|token| token.text == name && !token.is_local)
    }

    /// Returns whether the step from `before` to `after` makes this change, and where in `after` it is.
    pub(super) fn find_in(
        &self,
        search: &Search<'_>,
        before: &[Token<'_>],
        after: &[Token<'_>],
    ) -> (Presence, Vec<Range<usize>>) {
        let count_before = |run: &[Token<'_>]| search.find(run, before).len();
        let has_fewer = |run: &[Token<'_>]| search.find(run, after).len() < count_before(run);

        // Where the place is as it was, the same lines at another place are another change.
        if count_before(&self.old) > 0 && !self.only_imports() {
            let spans = search.find(&self.new, after);
            let presence = if spans.is_empty() && !self.new.is_empty() {
                Presence::Absent
            } else if spans.len() > count_before(&self.new) || has_fewer(&self.old) {
                Presence::Made
            } else if self.new.len() > self.old.len() {
                Presence::Older
            } else {
                Presence::Absent
            };
            return (presence, spans);
        }

        let (mut presence, mut spans) = (Presence::Older, Vec::new());
        for run in &self.added {
            let found = search.find(run, after);
            if found.is_empty() {
                return (Presence::Absent, spans);
            } else if found.len() > count_before(run) {
                presence = Presence::Made;
            }
            spans.extend(found);
        }
        for run in self.removed.iter().filter(|_| self.added.is_empty()) {
            if has_fewer(run) {
                presence = Presence::Made;
            } else if count_before(run) > 0 {
                return (Presence::Absent, spans);
            }
        }
        (presence, spans)
    }
}

fn are_imports(lines: &[&str]) -> bool {
    let is_import = |line: &&str| IMPORTS.iter().any(|start| line.trim_start().starts_with(start));
    lines.iter().any(is_import) && lines.iter().all(|line| is_import(line) || line.trim().is_empty())
}
