//! What people and agents write down: records, disputes and conventions.

use serde::{Deserialize, Serialize};

use crate::{Anchor, Error, Result, Time, Verdict, limits, named_enum, text};

/// This starts the line of an imported revert's body that names the commit.
pub const REVERTED_COMMIT: &str = "The reverted commit: ";
/// This starts the body of the dead end that `abandon` writes, which gives the task's goal and not why it failed.
pub const ABANDONED_TASK: &str = "The abandoned task: ";
/// This starts the line of a captured correction's body that has the agent's reply.
pub const AGENT_AGREED: &str = "The agent agreed: ";
/// These start the two lines of a captured fix's body.
pub const FIX_FAILED: &str = "Failed: ";
pub const FIX_WORKED: &str = "Worked: ";

named_enum! {
    /// The kinds are in the order that a task's own records are shown.
    pub enum Kind {
        Attempt = "attempt",
        Decision = "decision",
        Review = "review",
        Handoff = "handoff",
        Intent = "intent",
        Note = "note",
    }
}

impl Kind {
    /// As a person would say it.
    pub fn in_words(self) -> &'static str {
        if self == Self::Attempt { "dead end" } else { self.as_str() }
    }

    /// Reads a kind as an agent might type it.
    pub fn parse(typed: &str) -> Result<Self> {
        let name = typed.trim().to_lowercase().replace(['-', '_', ' '], "");
        Self::from_name(if name == "deadend" { "attempt" } else { &name }).ok_or_else(|| {
            Error::bad_input(
                format!("`{}` is not a kind of record", text::cut_at_word(&text::one_line(typed), 40)),
                "use decision, attempt (a dead end), note, intent, handoff or review",
            )
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    pub repo_id: String,
    pub task_id: Option<String>,
    /// A record written outside a task has its branch here, unless `HEAD` was detached.
    pub branch: Option<String>,
    /// For a record written off trunk and outside a task, this is where that work left trunk.
    pub base: Option<String>,
    /// Where git's `HEAD` was.
    pub head: Option<String>,
    pub kind: Kind,
    pub summary: String,
    pub body: String,
    pub anchors: Vec<Anchor>,
    pub author: String,
    pub session: Option<String>,
    pub created_at: Time,
    pub observed_at: Time,
    pub supersedes: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handoff: Option<Handoff>,
    /// It is set for a record that `review` wrote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// What the failure printed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The change that failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub diff: Vec<FailedPart>,
    /// Where it was imported from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Its author's name came from a token.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub authenticated: bool,
    /// It is set for a record that was taken from a session's transcript.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub captured: Option<Captured>,
    /// This is the id of the question that it answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answers: Option<String>,
}

named_enum! {
    pub enum CapturedKind {
        Correction = "correction",
        DeadEnd = "dead_end",
        Fix = "fix",
    }
}

/// Where a captured record came from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Captured {
    pub what: CapturedKind,
    /// This is the client's id for the first session that had it.
    pub session: String,
    /// These are its first and last line in that session's transcript, counted from 1.
    pub lines: [u32; 2],
    /// This many sessions have had it.
    #[serde(default)]
    pub count: u32,
    /// This is when the last of them had it.
    #[serde(default)]
    pub seen_at: Time,
    /// Until it is, the record stays on its machine. An export says so with a confirmation of its own.
    #[serde(skip)]
    pub is_confirmed: bool,
}

impl Record {
    /// It is the same for two records that say the same thing in the same work, whoever wrote them and whenever.
    pub fn identity(&self) -> String {
        let mut places: Vec<String> =
            self.anchors.iter().filter(|_| self.source.is_none()).map(Anchor::to_string).collect();
        places.sort();
        let optional =
            [&self.task_id, &self.supersedes, &self.error, &self.source].map(|part| part.as_deref().unwrap_or(""));
        let diffs = self.diff.iter().map(|part| part.diff.as_str());
        let parts = [self.kind.as_str(), &self.summary, self.body.trim()]
            .into_iter()
            .chain(optional)
            .chain(diffs)
            .chain(places.iter().map(String::as_str));
        blake3::hash(parts.collect::<Vec<_>>().join("\0").as_bytes()).to_hex()[..32].to_owned()
    }

    /// Whether it is a lesson for other work, and not a step in the life of its own.
    pub fn is_lesson(&self) -> bool {
        self.handoff.is_none() && self.verdict.is_none()
    }

    /// Whether it was captured and nobody has confirmed it.
    pub fn is_unconfirmed(&self) -> bool {
        self.captured.as_ref().is_some_and(|captured| !captured.is_confirmed)
    }

    /// Every text in it that its author chose.
    pub fn texts(&self) -> impl Iterator<Item = &String> {
        let anchors = self.anchors.iter().flat_map(|anchor| [&anchor.path].into_iter().chain(&anchor.symbol));
        let diffs = self.diff.iter().flat_map(|part| [&part.path, &part.diff].into_iter().chain(&part.symbol));
        let handoff = self.handoff.iter().flat_map(|it| [&it.done, &it.remaining, &it.broken, &it.questions]);
        [&self.summary, &self.body]
            .into_iter()
            .chain(handoff)
            .chain(&self.error)
            .chain(&self.source)
            .chain(&self.branch)
            .chain(diffs)
            .chain(anchors)
    }

    /// Makes it as it stands after these confirmations, which come oldest first.
    pub fn renew(&mut self, confirmations: Vec<Confirmation>) {
        for Confirmation { mut anchors, is_automatic, created_at, .. } in confirmations {
            // Of a task's decision only the form that was submitted counts.
            let replaces = is_automatic && self.kind == Kind::Decision && self.task_id.is_some();
            for (at, new) in anchors.iter_mut().enumerate().filter(|_| !replaces) {
                let olds = &self.anchors;
                let in_place = olds.iter().find(|old| old.spec() == new.spec());
                // Only a submit is sure to keep the order. A confirmation may drop anchors, or name other code.
                let old = in_place
                    .or_else(|| olds.iter().find(|old| new.continues(old)))
                    .or(olds.get(at).filter(|_| is_automatic));
                if let Some(old) = old {
                    new.earlier = [old.earlier.clone(), vec![Anchor { earlier: Vec::new(), ..old.clone() }]].concat();
                }
            }
            self.anchors = anchors;
            self.observed_at = if is_automatic { self.observed_at } else { created_at };
        }
    }
}

/// The changes to one symbol, or to the rest of a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedPart {
    pub path: String,
    pub symbol: Option<String>,
    /// The change added the symbol.
    pub is_new: bool,
    /// The symbol is a test.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_test: bool,
    /// A unified diff without line numbers.
    pub diff: String,
}

/// Someone's statement that a record still holds, of the code as it was then.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Confirmation {
    pub id: String,
    pub record_id: String,
    pub anchors: Vec<Anchor>,
    /// It came of submitting the record's task or of recording it again, and so answers no dispute.
    pub is_automatic: bool,
    pub author: String,
    pub created_at: Time,
}

/// The parts of a record that `handoff` wrote.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handoff {
    pub done: String,
    pub remaining: String,
    pub broken: String,
    pub questions: String,
    /// The tree of the task's files at the time.
    pub tree: Option<String>,
    /// This is the machine that it was left on. An older handoff has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    /// With a detached `HEAD` there is no branch to leave it on, so this stands for its checkout.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkout: Option<String>,
    /// These are the ids of other sessions' handoffs on its branch, which it does not replace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub beside: Vec<String>,
    /// In the user's own jj repo, these are the change that it was left on and those under it that trunk lacked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
}

impl Handoff {
    /// This is the `machine` of one that came through the memory ref.
    pub const PULLED: &str = "pulled";

    /// Returns each of its questions, which is one line of them.
    pub fn each_question(&self) -> impl Iterator<Item = &str> {
        let is_none = |line: &&str| {
            matches!(line.trim_end_matches('.').to_lowercase().as_str(), "" | "none" | "n/a" | "no" | "nothing")
        };
        self.questions
            .lines()
            .map(|line| line.trim_start_matches(['-', '*', '#', ' ']).trim())
            .filter(move |line| !is_none(line))
    }

    pub fn body(&self) -> String {
        [("Remaining", &self.remaining), ("Done", &self.done), ("Broken", &self.broken), ("Questions", &self.questions)]
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(label, text)| format!("{label}: {text}"))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// Someone's statement that a record is wrong. It is shown wherever the record is.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dispute {
    pub id: String,
    pub record_id: String,
    pub reason: String,
    pub author: String,
    pub created_at: Time,
}

/// In the user's own jj repo, work with no bookmark has this and its change's id for a branch's name.
pub const JJ_CHANGE: &str = "jj change ";

/// Returns text such as `branch main`.
pub fn describe_branch(name: &str) -> String {
    if name.starts_with(JJ_CHANGE) { name.to_owned() } else { format!("branch {name}") }
}

/// Someone's statement that a record is over. It holds until someone confirms the record.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retirement {
    pub id: String,
    pub record_id: String,
    pub reason: String,
    pub author: String,
    pub created_at: Time,
}

/// A repo rule for the paths that match a glob.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Convention {
    pub id: String,
    pub repo_id: String,
    pub glob: String,
    pub summary: String,
    pub required: bool,
    pub author: String,
    pub created_at: Time,
    pub removed_at: Option<Time>,
    /// This is the rules file that it was imported from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl Convention {
    /// How the one with this id is shown.
    pub fn label(id: &str) -> String {
        format!("cnv:{}", crate::short(id))
    }
}

/// A summary that fits its limit, and a body that keeps whatever did not.
#[derive(Debug, PartialEq, Eq)]
pub struct Fitted {
    pub summary: String,
    pub body: String,
    pub was_cut: bool,
}

/// Cuts a long summary instead of refusing it, because agents rarely retry.
pub fn fit(what: &str, summary: &str, body: &str, max_chars: usize) -> Result<Fitted> {
    limits::check_text(&format!("the {what}"), summary)?;
    let line = text::one_line(summary);
    if line.is_empty() {
        return Err(Error::bad_input(format!("the {what} is empty"), format!("say it in one line with --{what}")));
    }
    let short = text::cut_at_word(&line, max_chars);
    let was_cut = short != line;
    let body = match (was_cut, body.is_empty()) {
        (false, _) => body.to_owned(),
        (true, true) => summary.trim().to_owned(),
        (true, false) => format!("{}\n\n{body}", summary.trim()),
    };
    // No database agrees on NUL in text.
    Ok(Fitted { summary: short.into_owned(), body: body.replace('\0', "\u{fffd}"), was_cut })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_summary_moves_whole_into_the_body() {
        let long = "word ".repeat(60);
        let fitted = fit("summary", &long, "more", 200).unwrap();
        assert!(fitted.was_cut && fitted.summary.ends_with("word…") && fitted.summary.chars().count() <= 200);
        assert_eq!(fitted.body, format!("{}\n\nmore", long.trim()));
        assert!(!fit("summary", &"語".repeat(200), "", 200).unwrap().was_cut);
        assert!(fit("summary", " \n", "", 200).is_err());
    }

    #[test]
    fn kinds_are_read_as_typed() {
        assert_eq!(Kind::parse(" Decision"), Ok(Kind::Decision));
        assert_eq!(Kind::parse("dead-end"), Ok(Kind::Attempt));
        assert!(Kind::parse("idea").is_err());
    }
}
