//! One line of an export or of the memory ref.

use scholion_model::{
    Anchor, Check, Checkpoint, Confirmation, Convention, Dispute, Event, Profile, Record, Repo, Retirement, Task, Token,
};
use serde::{Deserialize, Serialize};

pub(crate) const FORMAT: u32 = 1;

/// A digest of a line's type and id. A million of these fit in memory, where the ids would not.
pub(crate) type Key = [u8; 16];

pub(crate) fn key_of(noun: &str, id: &str) -> Key {
    let digest = scholion_code::fingerprint_bytes(format!("{noun} {id}").as_bytes());
    u128::from_str_radix(&digest[..32], 16).unwrap_or(0).to_le_bytes()
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Line {
    Export {
        format: u32,
    },
    Repo(Repo),
    Task(Task),
    Checkpoint(Checkpoint),
    Check(Check),
    Event(Event),
    Snippet {
        hash: String,
        text: String,
    },
    Record(Record),
    Dispute(Dispute),
    Convention(Convention),
    Agent(Profile),
    Confirmation(Confirmation),
    Retirement(Retirement),
    Token(Token),
    /// What had this id was purged.
    Tombstone {
        id: String,
    },
}

impl Line {
    /// A line comes after those that it refers to, and after any tombstone that keeps it out.
    pub(crate) fn stage(&self) -> u8 {
        match self {
            Self::Export { .. } | Self::Repo(_) | Self::Tombstone { .. } => 0,
            Self::Task(_) => 1,
            Self::Dispute(_) | Self::Confirmation(_) | Self::Retirement(_) => 3,
            _ => 2,
        }
    }

    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Export { .. } => "export",
            Self::Repo(_) => "repo",
            Self::Task(_) => "task",
            Self::Checkpoint(_) => "checkpoint",
            Self::Check(_) => "check",
            Self::Event(_) => "event",
            Self::Snippet { .. } => "snippet",
            Self::Record(_) => "record",
            Self::Dispute(_) => "dispute",
            Self::Convention(_) => "convention",
            Self::Agent(_) => "agent",
            Self::Confirmation(_) => "confirmation",
            Self::Retirement(_) => "retirement",
            Self::Token(_) => "token",
            Self::Tombstone { .. } => "tombstone",
        }
    }

    /// Returns the ids under which it can be purged: its own first, then its record's.
    pub(crate) fn ids(&self) -> Vec<&str> {
        match self {
            Self::Snippet { hash: id, .. }
            | Self::Tombstone { id }
            | Self::Record(Record { id, .. })
            | Self::Convention(Convention { id, .. }) => vec![id],
            Self::Dispute(Dispute { id, record_id, .. })
            | Self::Retirement(Retirement { id, record_id, .. })
            | Self::Confirmation(Confirmation { id, record_id, .. }) => {
                vec![id, record_id]
            }
            _ => Vec::new(),
        }
    }

    /// Returns whether it takes the place of an earlier line with its id, since it tells of a landing or a removal.
    pub(crate) fn is_final(&self) -> bool {
        match self {
            Self::Record(record) => record.base.is_none(),
            Self::Convention(rule) => rule.removed_at.is_some(),
            _ => true,
        }
    }

    pub(crate) fn key(&self) -> Key {
        key_of(self.noun(), self.ids().first().unwrap_or(&""))
    }

    /// Returns what its author chose to say, if it can be purged.
    pub(crate) fn texts(&self) -> Vec<&String> {
        match self {
            Self::Snippet { text, .. }
            | Self::Dispute(Dispute { reason: text, .. })
            | Self::Retirement(Retirement { reason: text, .. }) => vec![text],
            Self::Record(record) => record.texts().collect(),
            Self::Convention(rule) => [&rule.glob, &rule.summary].into_iter().chain(&rule.source).collect(),
            Self::Confirmation(new) => {
                new.anchors.iter().flat_map(|anchor| [&anchor.path].into_iter().chain(&anchor.symbol)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Returns its free text, in which a secret could be.
    pub(crate) fn prose(&mut self) -> Vec<&mut String> {
        match self {
            Self::Record(Record { summary, body, error, handoff, diff, .. }) => {
                let parts = handoff
                    .iter_mut()
                    .flat_map(|it| [&mut it.done, &mut it.remaining, &mut it.broken, &mut it.questions]);
                [summary, body]
                    .into_iter()
                    .chain(error)
                    .chain(parts)
                    .chain(diff.iter_mut().map(|part| &mut part.diff))
                    .collect()
            }
            Self::Task(Task { title, goal, .. }) => vec![title, goal],
            Self::Check(Check { command, output, .. }) => vec![command, output],
            Self::Snippet { text, .. }
            | Self::Checkpoint(Checkpoint { reason: text, .. })
            | Self::Event(Event { detail: text, .. })
            | Self::Dispute(Dispute { reason: text, .. })
            | Self::Retirement(Retirement { reason: text, .. })
            | Self::Convention(Convention { summary: text, .. }) => vec![text],
            _ => Vec::new(),
        }
    }

    pub(crate) fn anchors(&self) -> &[Anchor] {
        match self {
            Self::Record(Record { anchors, .. }) | Self::Confirmation(Confirmation { anchors, .. }) => anchors,
            _ => &[],
        }
    }

    /// Returns the hashes of the snippets that it refers to.
    pub(crate) fn snippets(&self) -> Vec<String> {
        self.anchors().iter().flat_map(Anchor::forms).filter_map(|form| form.snippet.clone()).collect()
    }
}
