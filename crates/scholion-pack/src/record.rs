//! A record as a reader sees it.

use schemars::JsonSchema;
use scholion_code::failure_line;
use scholion_model::record::{ABANDONED_TASK, AGENT_AGREED, REVERTED_COMMIT};
use scholion_model::{Captured, Freshness, Kind, Time, Unseen, Verdict, text};
use serde::{Deserialize, Serialize};

use crate::page::{Block, digest};
use crate::receipt::{Item, Section};
use crate::tokens::line_within;

const REASON_CHARS: usize = 160;
/// A quote comes to its point later than a reason that was written as one.
const QUOTE_CHARS: usize = 260;
const UNCONFIRMED: &str = "captured from a session, and not confirmed";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ShownRecord {
    pub id: String,
    pub kind: Kind,
    pub summary: String,
    pub body: String,
    pub anchors: Vec<String>,
    /// The position of the anchor to name when there is room for one only.
    #[serde(skip)]
    pub main_anchor: usize,
    pub freshness: Freshness,
    pub author: String,
    /// The author's name came from a token, and not from its own word.
    #[serde(default)]
    pub authenticated: bool,
    /// The slug of its task.
    pub task: Option<String>,
    pub branch: Option<String>,
    /// The work it comes from, if that is neither on trunk nor the reader's own.
    pub not_on_trunk: Option<String>,
    /// The reader's files lack its code because they are behind trunk, which has it.
    pub only_on_trunk: bool,
    /// Why the reader cannot see some of its code. `freshness` speaks only of the rest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unseen: Option<Unseen>,
    /// These are the anchors that the reader cannot see.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unseen_anchors: Vec<String>,
    /// The reader's files hold the failed change that it keeps.
    pub repeated: bool,
    /// The file or the commit that it was imported from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// What the failure printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub created_at: Time,
    pub observed_at: Time,
    /// It may no longer hold for its age alone, so its date is shown with it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dated: bool,
    pub supersedes: Option<String>,
    pub superseded_by: Option<String>,
    /// It is set while the record is retired.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retired: Option<ShownRetirement>,
    pub disputes: Vec<ShownDispute>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// It is set for a record that was taken from a transcript, until someone confirms it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub captured: Option<Captured>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ShownDispute {
    pub author: String,
    pub reason: String,
    /// Who has confirmed the record since.
    pub answered_by: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ShownRetirement {
    pub author: String,
    pub reason: String,
    pub created_at: Time,
}

/// A record that may go in a pack.
#[derive(Debug, Clone)]
pub struct RankedRecord {
    pub record: ShownRecord,
    /// It is the reader's own task's, branch's or session's.
    pub leads: bool,
    pub why: String,
}

impl ShownRecord {
    /// One line, whatever the record holds.
    pub fn line(&self) -> String {
        self.line_with(self.reason())
    }

    /// Returns why a dead end failed, where its summary does not have all of that. For a captured correction, it
    /// returns the agent's reply, which often says what the user's few words were about.
    pub fn reason(&self) -> Option<String> {
        if self.kind != Kind::Attempt {
            let reply = self.body.lines().find(|line| line.starts_with(AGENT_AGREED));
            return reply.filter(|_| self.captured.is_some()).map(str::to_owned);
        }
        let lines = self
            .body
            .lines()
            .take_while(|line| !line.starts_with(ABANDONED_TASK) && !line.starts_with(REVERTED_COMMIT));
        let said: Vec<&str> = lines.map(|line| line.trim_start().trim_start_matches("- ")).collect();
        let said = text::one_line(&said.join(" "));
        // A summary that was cut is repeated whole in the body, and a revert's quotes a sentence of it.
        let summary = self.summary.trim_end_matches('…');
        let mut tails = [summary].into_iter().chain(summary.match_indices(": ").map(|(at, _)| &summary[at + 2..]));
        let after = |tail: &str| said.split_once(tail).filter(|(before, _)| before.is_empty() || self.is_revert());
        let said = tails.find_map(after).map_or(&*said, |(_, rest)| rest).trim_start_matches(['.', ' ']);
        if !said.is_empty() {
            return Some(said.to_owned());
        }
        let error = self.error.as_deref().and_then(failure_line).filter(|line| !self.summary.contains(line));
        error.map(|line| format!("It printed: {line}"))
    }

    fn line_with(&self, reason: Option<String>) -> String {
        let failed = match self.kind {
            Kind::Attempt if self.is_revert_without_reason() => ", no reason given",
            Kind::Attempt => ", failed",
            _ => "",
        };
        let mut line = match &self.captured {
            Some(_) if self.kind == Kind::Attempt => {
                format!("- {} {}, a dead end: {}", self.id, self.captured_on(), self.summary)
            }
            Some(_) => format!("- {} {}, {}", self.id, self.captured_on(), self.summary),
            None => format!("- {} {}{failed}: {}", self.id, self.kind, self.summary),
        };
        if let Some(reason) = &reason {
            match line.strip_suffix('…') {
                Some(start) => line = start.to_owned(),
                None if line.ends_with(['.', '!', '?', ':', '。']) => {}
                None => line += ".",
            }
            let short = text::cut_at_word(reason, if self.captured.is_some() { QUOTE_CHARS } else { REASON_CHARS });
            line += &format!(" {short}{}", if short == *reason { "" } else { " (av expand has more)" });
        }
        if let Some(anchor) = self.anchors.get(self.main_anchor) {
            line += &format!(" @ {anchor}");
        }
        if self.anchors.len() > 1 {
            line += &format!(" +{}", self.anchors.len() - 1);
        }
        if self.dated && self.captured.is_none() {
            line += &format!(" (as of {})", self.observed_at.date());
        }
        let labels = self.labels().into_iter().filter(|label| label != UNCONFIRMED);
        text::one_line(&labels.fold(line, |line, label| format!("{line} ({label})")))
    }

    /// A revert may be of a change that only came too early, so without its reason nobody can say that it failed.
    pub fn is_revert_without_reason(&self) -> bool {
        let in_lower_case = self.summary.to_lowercase();
        let after_verb = in_lower_case.rsplit_once("was reverted").or_else(|| in_lower_case.split_once("revert"));
        let gives_one = after_verb.is_none_or(|(_, rest)| {
            [": ", " as ", " because ", " due to ", " since "].iter().any(|it| rest.contains(it))
        });
        self.is_revert() && !gives_one && self.reason().is_none()
    }

    fn is_revert(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.starts_with("commit "))
    }

    fn captured_on(&self) -> String {
        format!("captured {}", self.observed_at.date())
    }

    /// What must be said beside it: a review's verdict, and every reason to doubt it.
    pub fn labels(&self) -> Vec<String> {
        // Repeating the change is what changed the code.
        let freshness = self.freshness.label().filter(|_| !self.repeated);
        let unseen = self.unseen.zip(self.unseen_anchors.first()).map(|(unseen, anchor)| {
            format!("{} is {}", if self.is_elsewhere() { "its code" } else { anchor }, unseen.place())
        });
        let dispute = self.disputes.last().map(|last| {
            let answer = last.answered_by.as_ref().map_or(String::new(), |name| format!("; confirmed since by {name}"));
            format!("disputed by {}: {}{answer}", last.author, text::cut_at_word(&last.reason, 200))
        });
        let verdict = self.verdict.map(|verdict| format!("{} by {}", verdict.as_str().replace('_', " "), self.author));
        let labels = [
            self.repeated.then(|| "this work now holds the same change".to_owned()),
            verdict,
            self.captured.as_ref().map(|_| UNCONFIRMED.to_owned()),
            self.captured.as_ref().filter(|it| it.count > 1).map(|it| format!("in {} sessions", it.count)),
            self.source.as_ref().map(|source| format!("from {source}")),
            freshness.map(str::to_owned),
            unseen,
            self.not_on_trunk.as_ref().map(|work| format!("not on trunk: {work}")),
            self.superseded_by.as_ref().map(|id| format!("superseded by {id}")),
            self.retired.as_ref().map(|it| format!("retired by {}: {}", it.author, text::cut_at_word(&it.reason, 200))),
            dispute,
        ];
        labels.into_iter().flatten().collect()
    }

    /// Returns whether it is a captured correction whose words one of these dead ends gives as its reason.
    pub fn is_quoted_in(&self, others: &[Self]) -> bool {
        others.iter().any(|other| other.kind == Kind::Attempt && self.is_quoted_by(&other.body))
    }

    /// The same, for the body of one dead end.
    pub fn is_quoted_by(&self, body: &str) -> bool {
        let words = self.summary.split_once('"').map_or("", |(_, words)| words.trim_end_matches(['"', '…']));
        self.captured.is_some() && self.kind == Kind::Decision && body.contains(words)
    }

    /// Returns whether the reader can see none of its code.
    pub fn is_elsewhere(&self) -> bool {
        self.unseen.is_some() && self.unseen_anchors.len() == self.anchors.len()
    }

    /// It is superseded or retired.
    pub fn has_ended(&self) -> bool {
        self.superseded_by.is_some() || self.retired.is_some()
    }

    /// Someone should look at it again.
    pub fn is_in_doubt(&self) -> bool {
        self.is_disputed() || self.freshness > Freshness::Moved
    }

    /// It has a dispute that no confirmation has answered.
    pub fn is_disputed(&self) -> bool {
        self.disputes.last().is_some_and(|last| last.answered_by.is_none())
    }

    /// Returns what the ledger keeps of it. Its line would not do, since that names whichever anchor is nearest to
    /// the goal.
    pub(crate) fn version(&self) -> String {
        format!("{} {}", self.disputes.len(), digest(&self.labels().join("\n")))
    }

    /// Returns how many disputes a record had when it entered a ledger with this version.
    pub fn disputes_in(version: &str) -> usize {
        version.split_once(' ').and_then(|(count, _)| count.parse().ok()).unwrap_or(0)
    }

    /// Returns its key and its version, for a ledger.
    pub fn as_sent(&self) -> (String, String) {
        (self.id.clone(), self.version())
    }

    pub(crate) fn item(&self, section: Section) -> Item {
        Item {
            id: Some(self.id.clone()),
            kind: Some(self.kind),
            freshness: Some(self.freshness),
            captured: self.captured.is_some(),
            ..Item::new(section)
        }
    }
}

impl RankedRecord {
    /// It is `None` if its line has all of its body. The body is cut to `limit` tokens.
    pub(crate) fn with_body(&self, order: usize, limit: usize) -> Option<Block> {
        let is_in_line = |body: &String| self.record.line().contains(body);
        let body = Some(text::one_line(&self.record.body)).filter(|body| !is_in_line(body))?;
        Some(self.block(
            order,
            format!("{}\n{}", self.record.line_with(None), line_within(&format!("  > {body}"), limit)?),
            Some("body"),
        ))
    }

    pub(crate) fn block(&self, order: usize, text: String, form: Option<&str>) -> Block {
        let item = Item { form: form.map(str::to_owned), ..self.record.item(Section::Records) };
        Block::new(Section::Records, order, text).showing(item, &self.why).claim()
    }
}
