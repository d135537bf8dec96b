//! Where the work stands: the first section of a pack or a bundle.

use scholion_model::{Handoff, text};

use crate::page::Block;
use crate::receipt::{Item, Section};
use crate::record::ShownRecord;
use crate::tokens::line_within;

#[derive(Debug, Clone, Default)]
pub struct State {
    /// The task's title, or the branch.
    pub title: String,
    /// Its state and owner.
    pub standing: String,
    pub goal: String,
    /// What the reader must know before trusting the rest, in Scholion's own words.
    pub alerts: Vec<String>,
    pub handoff: Option<HandoffNote>,
    /// Other sessions left these on the same branch, while its writer was at work.
    pub other_handoffs: Vec<ShownRecord>,
    /// Each open question has its id and its text. The newest comes first.
    pub questions: Vec<(String, String)>,
    /// The newest comes first.
    pub answers: Vec<ShownRecord>,
    /// Each file that conflicts with trunk, and what there is to say of it.
    pub conflicts: Vec<(String, String)>,
    /// Why trunk's side of those files is as it is.
    pub other_side: Vec<ShownRecord>,
}

#[derive(Debug, Clone)]
pub struct HandoffNote {
    pub record: ShownRecord,
    pub parts: Handoff,
}

impl State {
    /// Returns the title, and the goal cut to a sixth of the budget.
    pub(crate) fn headline(&self, section: Section, budget: usize) -> Block {
        let cut =
            |line: &str, limit| line_within(&text::one_line(line), limit).unwrap_or_default().trim_end().to_owned();
        let title = cut(&self.title, budget / 5);
        // This is the one line that starts with an agent's words.
        let is_plain = title.starts_with(char::is_alphanumeric) && !title.starts_with("tokens:");
        let mut line = if is_plain { title } else { format!("\"{title}\"") };
        if !self.standing.is_empty() {
            line += &format!(" ({})", text::one_line(&self.standing));
        }
        let goal = cut(&self.goal, budget / 6);
        if !goal.is_empty() && self.goal != self.title {
            line += &format!(": {goal}");
        }
        Block::new(section, 0, line)
    }

    pub(crate) fn conflict_blocks(&self) -> impl Iterator<Item = Block> {
        let files = self.conflicts.iter().zip(0..).map(|((path, note), order)| {
            let item = Item { path: Some(path.clone()), ..Item::new(Section::Conflicts) };
            Block::new(Section::Conflicts, order, text::one_line(&format!("- {path}: {note}")))
                .showing(item, "conflicts with trunk")
        });
        let records = self.other_side.iter().zip(self.conflicts.len()..).map(|(record, order)| {
            let from = record.task.as_ref().map_or("trunk".to_owned(), |slug| format!("task {slug}"));
            let line = format!("{} (the other side: {from})", record.line());
            Block::new(Section::Conflicts, order, line)
                .showing(record.item(Section::Conflicts), "explains trunk's side")
                .claim()
        });
        files.chain(records)
    }

    pub(crate) fn other_handoff_blocks(&self, section: Section) -> impl Iterator<Item = Block> {
        self.other_handoffs.iter().zip(110..).map(move |(record, order)| {
            let line = format!("Left by another session of {} ({}): {}", record.author, record.id, record.summary);
            Block::new(section, order, text::one_line(&line))
                .showing(record.item(section), "a handoff beside the latest")
                .claim()
        })
    }

    pub(crate) fn answer_blocks(&self, section: Section) -> impl Iterator<Item = Block> {
        self.answers.iter().zip(120..).map(move |(record, order)| {
            let doubts: String = record.labels().iter().map(|label| format!(" ({label})")).collect();
            let line = format!("Answer by {} ({}){doubts}: {}", record.author, record.id, record.summary);
            Block::new(section, order, text::one_line(&line))
                .showing(record.item(section), "it answers a question")
                .claim()
        })
    }

    pub(crate) fn alert_blocks(&self, section: Section) -> impl Iterator<Item = Block> {
        self.alerts.iter().zip(1..).map(move |(alert, order)| Block::new(section, order, text::one_line(alert)))
    }
}

impl HandoffNote {
    /// It is `None` for an empty part.
    pub(crate) fn part(section: Section, order: usize, label: &str, part: &str) -> Option<Block> {
        let part = text::one_line(part);
        // It comes after the headline and any alerts.
        (!part.is_empty()).then(|| Block::new(section, 100 + order, format!("{label}{part}")).claim())
    }

    /// What is left to do, with any reason to doubt it first.
    pub(crate) fn remaining(&self, section: Section) -> Option<Block> {
        let doubts: String = self.record.labels().iter().map(|label| format!(" ({label})")).collect();
        let label = text::one_line(&format!("Remaining{doubts}:")) + " ";
        let block = Self::part(section, 0, &label, &self.parts.remaining)?;
        Some(block.showing(self.record.item(section), "the latest handoff"))
    }
}
