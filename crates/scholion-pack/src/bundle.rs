//! A bundle: the pack that goes with a handoff or a review.

use std::collections::BTreeMap;

use scholion_model::text;

use crate::pack::ConventionItem;
use crate::page::{Block, Page, fenced};
use crate::receipt::{Item, Receipt, Section};
use crate::record::{RankedRecord, ShownRecord};
use crate::state::{HandoffNote, State};

#[derive(Debug, Clone, Default)]
pub struct BundleInput {
    pub budget: usize,
    pub state: State,
    /// Dead ends and decisions first.
    pub records: Vec<RankedRecord>,
    /// The most telling first.
    pub files: Vec<ChangedFile>,
    /// The rest is for a reviewer. First, other work's records whose code this change alters.
    pub stale: Vec<ShownRecord>,
    pub conventions: Vec<ConventionItem>,
    /// A line for each check.
    pub checks: Vec<String>,
    /// This stands in for a handoff that the last owner did not leave.
    pub last_session: Option<String>,
}

#[derive(Debug, Clone)]
pub struct ChangedFile {
    pub path: String,
    /// It is never empty: a file that cannot be compared has one part that says why.
    pub parts: Vec<ChangedPart>,
}

/// The changes to one symbol, or to the rest of a file.
#[derive(Debug, Clone, Default)]
pub struct ChangedPart {
    pub symbol: Option<String>,
    /// Where it is now, unless it was deleted.
    pub lines: Option<[u32; 2]>,
    /// The change added it.
    pub is_new: bool,
    pub is_test: bool,
    /// Only the symbol's layout or comments have changed.
    pub is_cosmetic: bool,
    /// These are its own lines before and after the change, without those of its members.
    pub texts: [String; 2],
    /// This is text such as `new, +12` or `+3 -1`.
    pub note: String,
    pub diff: String,
}

pub fn bundle(input: &BundleInput) -> Receipt {
    let budget = input.budget;
    let mut page = Page::new(budget, "Records");
    add_state(&mut page, &input.state);

    let (required, optional): (Vec<_>, Vec<_>) = input.conventions.iter().zip(0..).partition(|(rule, _)| rule.required);
    let rule = |(rule, order): (&ConventionItem, usize)| rule.block(order, &BTreeMap::new());
    page.add_all(required.into_iter().map(rule), usize::MAX);
    page.add_all(input.state.conflict_blocks(), budget / 4);
    let told = input.last_session.iter().flat_map(|text| text.lines()).zip(0..);
    let told = told.map(|(line, order)| match Block::new(Section::LastSession, order, line) {
        first if order == 0 => {
            first.showing(Item { captured: true, ..Item::new(Section::LastSession) }, "it left no handoff")
        }
        other => other,
    });
    page.add_all(told, budget / 2);
    let checks =
        input.checks.iter().zip(0..).map(|(line, order)| Block::new(Section::Checks, order, text::one_line(line)));
    page.add_all(checks, budget / 6);

    // Names come before details, so that a small budget still says what there is.
    let records: Vec<_> = input.records.iter().zip(0..).collect();
    let path = |(file, order): (&ChangedFile, usize)| Block::path_alone(Section::Changes, order, &file.path);
    let paths: Vec<Block> = input.files.iter().zip(0..).map(path).collect();
    let ceiling = page.used() + page.room() * 2 / 3;
    for block in &paths {
        page.add_within(block, ceiling.saturating_sub(page.used()));
    }
    let reserved = if input.files.is_empty() { 0 } else { page.room() / 5 };
    for &(ranked, order) in &records {
        let block = ranked.block(order, ranked.record.line(), None);
        if !page.add_within(&block, page.room().saturating_sub(if order == 0 { 0 } else { reserved })) {
            page.leave_out(block);
        }
    }
    let parts = input.files.iter().flat_map(|file| file.parts.iter().map(move |part| (file, part)));
    let parts: Vec<_> = parts.zip(paths.len()..).collect();
    // Each file has its first line before any has a second, since that one says what kind of change it is.
    let (firsts, others): (Vec<_>, Vec<_>) =
        parts.iter().partition(|((file, part), _)| std::ptr::eq(*part, &file.parts[0]));
    for ((file, part), order) in firsts.into_iter().chain(others) {
        let block = part.block(&file.path, order, false);
        if page.room() < 4 || !page.add(&block) {
            page.leave_out(block);
        }
    }
    let stale = input.stale.iter().zip(0..).map(|(record, order)| {
        Block::new(Section::Stale, order, record.line())
            .showing(record.item(Section::Stale), "this change alters its code")
            .claim()
    });
    page.add_all(stale, budget / 5);
    page.add_all(optional.into_iter().map(rule), budget / 8);

    let ceiling = page.used() + page.room() / 3;
    for block in records.iter().filter_map(|&(ranked, order)| ranked.with_body(order, budget / 20)) {
        page.enrich(block, ceiling.saturating_sub(page.used()));
    }
    // Small diffs first, so that one huge new file does not push out ten telling edits.
    let mut without_diff: Vec<_> = parts.iter().filter(|((_, part), _)| !part.diff.is_empty()).take(2000).collect();
    for limit in [budget / 12, usize::MAX] {
        without_diff.retain(|((file, part), order)| !page.enrich(part.block(&file.path, *order, true), limit));
    }
    page.finish()
}

fn add_state(page: &mut Page, state: &State) {
    let (section, budget) = (Section::State, page.budget());
    page.add_cut(state.headline(section, budget), budget / 3);
    for alert in state.alert_blocks(section) {
        page.add_cut(alert, budget / 6);
    }
    add_handoff(page, state);
    page.add_all(state.answer_blocks(section).chain(state.other_handoff_blocks(section)), budget / 5);
    let ceiling = page.used() + budget / 5;
    for ((id, question), order) in state.questions.iter().zip(0..) {
        let Some(block) = HandoffNote::part(Section::Questions, order, "- ", &format!("{question} ({id})")) else {
            continue;
        };
        page.add_cut(block, (budget / 8).min(ceiling.saturating_sub(page.used())));
    }
}

fn add_handoff(page: &mut Page, state: &State) {
    let (section, budget) = (Section::State, page.budget());
    let Some(HandoffNote { record, parts }) = &state.handoff else { return };
    let observed = format!("{} by {} ({})", record.observed_at.minute(), record.author, record.id);
    let blocks = [
        (state.handoff.as_ref().and_then(|note| note.remaining(section)), budget / 5),
        (HandoffNote::part(section, 2, "Broken: ", &parts.broken), budget / 8),
        (HandoffNote::part(section, 1, "Done: ", &parts.done), budget / 8),
        (HandoffNote::part(section, 3, "Observed: ", &observed), budget / 8),
    ];
    for (block, limit) in blocks {
        block.map(|block| page.add_cut(block, limit));
    }
}

impl ChangedPart {
    fn block(&self, path: &str, order: usize, with_diff: bool) -> Block {
        let lines = self.lines.map_or("-".to_owned(), |[first, last]| format!("{first}-{last}"));
        let line = match &self.symbol {
            Some(symbol) => format!("{lines} {symbol} ({})", self.note),
            None => format!("({})", self.note),
        };
        let diff = if with_diff { fenced("diff", &self.diff) } else { String::new() };
        let form = Some(if with_diff { "diff" } else { "name" }.to_owned());
        let item = Item {
            path: Some(path.to_owned()),
            symbol: self.symbol.clone(),
            lines: self.lines,
            form,
            ..Item::new(Section::Changes)
        };
        Block::new(Section::Changes, order, text::one_line(&line) + "\n" + &diff)
            .under(path)
            .showing(item, &text::one_line(&self.note))
    }
}
