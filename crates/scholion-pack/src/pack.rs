//! A pack: what an agent needs to start or carry on, within a budget.
//!
//! Sections are filled in order of need, each up to a share of the budget, and code takes what is left.

use std::collections::BTreeMap;

use scholion_model::{Code, Error, Result, Verdict, limits, text};

use crate::briefing::Briefing;
use crate::code::{self, CodeItem, CodeMode};
use crate::map;
use crate::page::{Block, Page, digest};
use crate::receipt::{Item, Receipt, Section};
use crate::record::RankedRecord;
use crate::state::{HandoffNote, State};

const HEADING: &str = "Decisions & dead ends";
/// Percentages of the budget.
const CONFLICTS: usize = 40;
const LEADING_RECORDS: usize = 60;
const OTHER_RECORDS: usize = 55;
const CONVENTIONS: usize = 12;
const LIVE_WORK: usize = 10;
const MAP: usize = 5;
const MAP_WITHOUT_CODE: usize = 20;
/// A marker costs a third of what its record did, so only the best few get one.
const NAMED_AS_SENT: usize = 8;

/// A pack shows so many open questions, and so many answers.
const MOST_QUESTIONS: usize = 3;

#[derive(Debug, Clone, Default)]
pub struct PackInput<'a> {
    pub budget: usize,
    pub state: Option<State>,
    /// Every file, sorted; empty for no map.
    pub paths: Vec<&'a str>,
    /// The best comes first, as in the lists below.
    pub likely_paths: Vec<&'a str>,
    pub records: Vec<RankedRecord>,
    pub code: Vec<CodeItem>,
    pub code_mode: CodeMode,
    pub conventions: Vec<ConventionItem>,
    /// A task's slug, and a line on how it overlaps.
    pub live_work: Vec<(String, String)>,
    pub ledger: BTreeMap<String, String>,
    pub briefing: Option<Briefing>,
    /// Search by meaning is on, and has failed.
    pub is_degraded: bool,
}

#[derive(Debug, Clone)]
pub struct ConventionItem {
    pub id: String,
    pub glob: String,
    pub summary: String,
    pub required: bool,
}

pub fn pack(input: &PackInput<'_>) -> Result<Receipt> {
    let mut page = with_required(input)?;
    let share = |percent: usize| input.budget * percent / 100;
    if let Some(state) = &input.state {
        add_state(&mut page, state);
    }

    input.briefing.iter().for_each(|briefing| briefing.add_to(&mut page));
    let mut waiting = Vec::new();
    let ceiling = page.used() + share(CONFLICTS);
    add_up_to(&mut page, ceiling, input.state.iter().flat_map(State::conflict_blocks), &mut waiting);
    let records = record_blocks(input);
    let blocks =
        |leads: bool| records.iter().filter(move |(record, _)| record.leads == leads).map(|(_, block)| block.clone());
    let start = page.used();
    add_up_to(&mut page, start + share(LEADING_RECORDS), blocks(true), &mut waiting);
    if waiting.is_empty() {
        let ceiling = (start + share(OTHER_RECORDS)).max(page.used() + share(OTHER_RECORDS) / 2);
        add_up_to(&mut page, ceiling, blocks(false), &mut waiting);
    } else {
        waiting.extend(blocks(false));
    }

    let optional = input.conventions.iter().zip(0..).filter(|(convention, _)| !convention.required);
    let ceiling = page.used() + share(CONVENTIONS);
    add_up_to(
        &mut page,
        ceiling,
        optional.map(|(convention, order)| convention.block(order, &input.ledger)),
        &mut waiting,
    );
    let live = input.live_work.iter().zip(0..).map(|((slug, line), order)| {
        let item = Item { id: Some(slug.clone()), ..Item::new(Section::LiveWork) };
        Block::new(Section::LiveWork, order, text::one_line(&format!("- {line}")))
            .showing(item, "works on the same code")
    });
    let ceiling = page.used() + share(LIVE_WORK);
    add_up_to(&mut page, ceiling, live, &mut waiting);

    code::fill(&mut page, &input.code, input.code_mode, &input.ledger);

    for block in waiting {
        if !page.add(&block) {
            page.leave_out(block);
        }
    }
    // The code's own paths say where to look, so a map goes only with a pack that has little else to say.
    let map_share = share(if input.code.is_empty() { MAP_WITHOUT_CODE } else { MAP });
    if let Some(line) = map::line(&input.paths, &input.likely_paths, map_share.min(page.room() / 4))
        && (input.code.is_empty() || page.used() <= share(50))
    {
        page.add(&Block::new(Section::Map, 0, line));
    }
    Ok(page.finish())
}

fn with_required(&PackInput { budget, ref conventions, is_degraded, .. }: &PackInput<'_>) -> Result<Page> {
    let page = |budget| {
        let mut page = Page::new(budget, HEADING);
        if is_degraded {
            page.mark_degraded();
        }
        for (convention, order) in conventions.iter().zip(0..).filter(|(convention, _)| convention.required) {
            page.insert(convention.block(order, &BTreeMap::new()));
        }
        page
    };
    let filled = page(budget);
    if filled.used() <= budget {
        return Ok(filled);
    }
    // The footer names the budget, so a larger one may itself need a token or two more.
    let least = (budget..=*limits::BUDGET.end()).skip(filled.used() - budget).find(|&more| page(more).used() <= more);
    let least = least.unwrap_or(filled.used());
    let message = format!("the required conventions alone need a budget of {least} tokens");
    Err(Error::new(
        Code::BudgetTooSmall,
        message,
        format!("pass --budget {least} or more, or see `av convention list`"),
    ))
}

fn add_state(page: &mut Page, state: &State) {
    let (section, budget) = (Section::Task, page.budget());
    page.add_cut(state.headline(section, budget), usize::MAX);
    for alert in state.alert_blocks(section) {
        page.add_cut(alert, budget / 6);
    }
    if let Some(note) = &state.handoff {
        note.remaining(section).map(|block| page.add_cut(block, budget / 6));
        HandoffNote::part(section, 1, "Broken: ", &note.parts.broken).map(|block| page.add_cut(block, budget / 12));
    }
    for block in state.answer_blocks(section).take(MOST_QUESTIONS).chain(state.other_handoff_blocks(section)) {
        page.add_cut(block, budget / 10);
    }
    let mut asked: Vec<&str> = state.questions.iter().take(MOST_QUESTIONS).map(|(_, text)| &**text).collect();
    asked.extend((state.questions.len() > MOST_QUESTIONS).then_some("(av questions has more)"));
    HandoffNote::part(section, 2, "Open questions: ", &asked.join(" ")).map(|block| page.add_cut(block, budget / 10));
}

fn record_blocks<'a>(input: &'a PackInput<'_>) -> Vec<(&'a RankedRecord, Block)> {
    let mut markers = 0;
    let block = |(ranked, order): (&'a RankedRecord, usize)| {
        let (id, line) = (&ranked.record.id, ranked.record.line());
        let version = ranked.record.version();
        // Requested changes stay in view, with their detail, until they are met.
        if ranked.record.verdict == Some(Verdict::ChangesRequested) {
            return Some((
                ranked,
                ranked.with_body(order, input.budget / 5).unwrap_or_else(|| ranked.block(order, line, None)),
            ));
        }
        // A ledger that the last release wrote has no count of disputes in its versions.
        if !input.ledger.get(id).is_some_and(|sent| version.ends_with(sent)) {
            return Some((ranked, ranked.block(order, line, None).sent_as(id.clone(), version)));
        }
        markers += 1;
        (markers <= NAMED_AS_SENT)
            .then(|| (ranked, ranked.block(order, format!("↩ {id} (sent earlier)"), Some("sent_earlier"))))
    };
    input.records.iter().zip(0..).filter_map(block).collect()
}

/// Adds the blocks that keep the page within `ceiling`; the rest wait for spare room.
fn add_up_to(page: &mut Page, ceiling: usize, blocks: impl Iterator<Item = Block>, waiting: &mut Vec<Block>) {
    let mut blocks = blocks.peekable();
    // The best of a kind may go past its share: one record is worth more than a few more signatures.
    blocks.next_if(|block| page.add(block));
    for block in blocks {
        if !page.add_within(&block, ceiling.saturating_sub(page.used())) {
            waiting.push(block);
        }
    }
}

impl ConventionItem {
    pub(crate) fn line(&self) -> String {
        let scope = Some(self.glob.as_str()).filter(|glob| !matches!(*glob, "*" | "**" | "**/*"));
        let notes: String =
            scope.into_iter().chain(self.required.then_some("required")).map(|note| format!(" ({note})")).collect();
        text::one_line(&format!("- {}{notes}", self.summary.trim_start_matches(['#', ' '])))
    }

    pub(crate) fn block(&self, order: usize, ledger: &BTreeMap<String, String>) -> Block {
        let line = self.line();
        let item = Item { id: Some(self.id.clone()), ..Item::new(Section::Conventions) };
        let why = if self.required {
            "required".to_owned()
        } else {
            format!("{} matches the likely code", text::one_line(&self.glob))
        };
        if ledger.get(&self.id) == Some(&digest(&line)) {
            let item = Item { form: Some("sent_earlier".to_owned()), ..item };
            return Block::new(Section::Conventions, order, format!("↩ {} (sent earlier)", self.id))
                .showing(item, &why);
        }
        Block::new(Section::Conventions, order, line.clone())
            .showing(item, &why)
            .sent_as(self.id.clone(), digest(&line))
    }
}
