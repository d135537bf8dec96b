//! A finished pack, and the stored account of how it was made.

use std::fmt::Write;

use schemars::JsonSchema;
use scholion_model::{Freshness, Kind, named_enum, text};
use serde::{Deserialize, Serialize};

named_enum! {
    /// In the order they are shown.
    pub enum Section {
        Task = "task",
        State = "state",
        Conflicts = "conflicts",
        LastSession = "last_session",
        Map = "map",
        Records = "records",
        Changes = "changes",
        Stale = "stale",
        Code = "code",
        Conventions = "conventions",
        LiveWork = "live_work",
        Tasks = "tasks",
        Checks = "checks",
        Questions = "questions",
        Guide = "guide",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Pack {
    pub text: String,
    pub tokens: usize,
    pub budget: usize,
    pub receipt: String,
    /// They are ordered by section, and the best comes first in each.
    pub items: Vec<Item>,
    /// The aids that it had to do without: `semantic`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub degraded: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    pub section: Section,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub freshness: Option<Freshness>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<[u32; 2]>,
    /// How much of it is shown: `name`, `signature`, `excerpt`, `body`, `diff`, or `sent_earlier`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form: Option<String>,
    /// It was taken from a transcript, and nobody has confirmed it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub captured: bool,
}

impl Item {
    pub(crate) fn new(section: Section) -> Self {
        Self {
            section,
            id: None,
            kind: None,
            freshness: None,
            path: None,
            symbol: None,
            lines: None,
            form: None,
            captured: false,
        }
    }

    /// Returns what `expand` takes to open it.
    pub fn name(&self) -> String {
        let parts = [&self.id, &self.path, &self.symbol];
        text::one_line(&parts.into_iter().flatten().map(String::as_str).collect::<Vec<_>>().join(":"))
    }
}

/// An item, with the reason it was offered a place.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Choice {
    #[serde(flatten)]
    pub item: Item,
    pub why: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    /// The hash of the content; `pack.receipt` is its start.
    pub id: String,
    pub pack: Pack,
    /// The reason for each of `pack.items`.
    pub why: Vec<String>,
    pub cut: Vec<Choice>,
    /// The ledger's key and digest for each item that was sent whole.
    #[serde(skip)]
    pub sent: Vec<(String, String)>,
}

impl Receipt {
    /// Returns each section's heading with its tokens. What they leave of the total is the footer's.
    pub fn tokens_by_section(&self) -> Vec<(String, usize)> {
        let (mut sections, mut fence): (Vec<(String, String)>, _) = (Vec::new(), None);
        for line in self.pack.text.split_inclusive('\n') {
            let ticks = line.len() - line.trim_start_matches('`').len();
            match (fence, line.strip_prefix("## ")) {
                (None, _) if line == "---\n" => break,
                (None, Some(heading)) => sections.push((heading.trim().to_owned(), String::new())),
                (None, None) => fence = Some(ticks).filter(|ticks| *ticks >= 3),
                (Some(open), _) => fence = fence.filter(|_| ticks < open),
            }
            sections.last_mut().into_iter().for_each(|(_, text)| *text += line);
        }
        sections.into_iter().map(|(heading, text)| (heading, crate::count_tokens(&text))).collect()
    }

    /// What was cut comes first: it is what the footer's reader came for.
    pub fn explain(&self) -> String {
        let mut out = format!("{}: {} of {} tokens\n", self.pack.receipt, self.pack.tokens, self.pack.budget);
        let mut list = |heading: &str, rows: Vec<(&Item, &String)>| {
            if !rows.is_empty() {
                let _ = writeln!(out, "## {heading}");
            }
            for (item, why) in rows {
                let _ = writeln!(out, "- {}: {why}", item.name());
            }
        };
        list("Cut for lack of room", self.cut.iter().map(|choice| (&choice.item, &choice.why)).collect());
        list("Why each item was chosen", self.pack.items.iter().zip(&self.why).collect());
        format!("{out}## Text\n{}", self.pack.text)
    }
}
