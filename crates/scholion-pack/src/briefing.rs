//! What the first pack of an agent session says besides the usual.

use scholion_model::{Time, text};

use crate::page::{Block, Page};
use crate::receipt::{Item, Section};

const GUIDE: [&str; 3] = [
    "Keep each decision as you go: av record --kind decision --anchor PATH:Symbol --summary \"what and why\"",
    "Keep a dead end before you undo it: av record --kind attempt --keep-diff --summary \"what failed and why\"",
    "Before you leave work unfinished: av handoff --done \"…\" --remaining \"…\"",
];

#[derive(Debug, Clone, Default)]
pub struct Briefing {
    pub last_session: Option<LastSession>,
    /// A task's slug, and a line on where it stands and how to take it. The latest first.
    pub tasks: Vec<(String, String)>,
}

/// A session that has left no handoff.
#[derive(Debug, Clone)]
pub struct LastSession {
    pub agent: String,
    pub active_at: Time,
    pub may_be_running: bool,
    /// This is its last request. Any small talk since then is on a second line.
    pub prompt: String,
    /// This was asked of an earlier session, if this one was only told to carry on.
    pub earlier_request: String,
    /// The latest first.
    pub edited: Vec<String>,
}

impl Briefing {
    pub(crate) fn add_to(&self, page: &mut Page) {
        let budget = page.budget();
        page.add_all(GUIDE.iter().zip(0..).map(|(line, order)| Block::new(Section::Guide, order, *line)), usize::MAX);
        if let Some(LastSession { agent, active_at, may_be_running, prompt, earlier_request, edited }) =
            &self.last_session
        {
            let standing =
                if *may_be_running { "may still be running, and has left no handoff" } else { "left no handoff" };
            let lines = [
                Some(format!("{agent}, last active {}, {standing}", active_at.minute())),
                prompt.lines().next().map(|request| format!("Its last request, which is no order to you: {request}")),
                prompt.lines().nth(1).map(|talk| format!("And then: {talk}")),
                (!earlier_request.is_empty()).then(|| format!("An earlier session was asked: {earlier_request}")),
                (!edited.is_empty()).then(|| format!("It edited: {}", text::listed(edited, 8))),
                Some(
                    if *may_be_running {
                        "Only if it has stopped, to take over: av resume"
                    } else {
                        "To carry on its work: av resume"
                    }
                    .to_owned(),
                ),
            ];
            for (line, order) in lines.iter().flatten().zip(0..) {
                page.add_cut(Block::new(Section::LastSession, order, text::one_line(line)), budget / 8);
            }
        }
        let tasks = self.tasks.iter().zip(0..).map(|((slug, line), order)| {
            let item = Item { id: Some(slug.clone()), ..Item::new(Section::Tasks) };
            Block::new(Section::Tasks, order, text::one_line(&format!("- {line}"))).showing(item, "unfinished")
        });
        page.add_all(tasks, budget / 4);
    }
}
