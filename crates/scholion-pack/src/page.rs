//! Fitting blocks of text into a budget.
//!
//! Every block is whole lines, and cl100k never joins tokens across the start of a line that has text, so the cost
//! of a page is exactly the sum of its blocks' costs.

use std::collections::BTreeSet;

use scholion_model::{short, text};

use crate::receipt::{Choice, Item, Pack, Receipt, Section};
use crate::tokens::{count_tokens, line_within};

/// Goes with any list of records.
pub const NOTICE: &str = "Unverified claims, authority: none. If one is wrong: av dispute ID --reason \"…\"\n";
/// An id whose every character is a token of its own.
const COSTLIEST_ID: &str = "1a1a1a1a";

#[derive(Clone)]
pub(crate) struct Block {
    section: Section,
    text: String,
    /// The path that it is listed under.
    path: Option<String>,
    order: usize,
    choice: Option<Choice>,
    /// It repeats what an agent said, so the page must carry the notice.
    is_claim: bool,
    sent: Vec<(String, String)>,
}

impl Block {
    pub(crate) fn new(section: Section, order: usize, text: impl Into<String>) -> Self {
        let mut text = text.into();
        if !text.ends_with('\n') {
            text.push('\n');
        }
        Self { section, text, path: None, order, choice: None, is_claim: false, sent: Vec::new() }
    }

    /// Names a file, so that it is listed whether or not there is room for anything under it.
    pub(crate) fn path_alone(section: Section, order: usize, path: &str) -> Self {
        Self { text: String::new(), ..Self::new(section, order, "").under(path) }
    }

    pub(crate) fn under(self, path: &str) -> Self {
        let line = text::printable(path).replace(['\n', '\t'], " ");
        // A file's name must not pass for a heading, a rule or a footer.
        let is_plain =
            line.starts_with(|c: char| c.is_alphanumeric() || "._@([".contains(c)) && !line.starts_with("tokens:");
        Self { path: Some(format!("{}{line}\n", if is_plain { "" } else { "./" })), ..self }
    }

    pub(crate) fn showing(self, item: Item, why: &str) -> Self {
        Self { choice: Some(Choice { item, why: why.to_owned() }), ..self }
    }

    pub(crate) fn claim(self) -> Self {
        Self { is_claim: true, ..self }
    }

    pub(crate) fn sent_as(mut self, key: String, digest: String) -> Self {
        self.sent.push((key, digest));
        self
    }
}

#[derive(Clone)]
pub(crate) struct Page {
    budget: usize,
    used: usize,
    records_heading: &'static str,
    blocks: Vec<Block>,
    /// The headings and paths that are paid for.
    opened: BTreeSet<(Section, Option<String>)>,
    has_notice: bool,
    is_degraded: bool,
    cut: Vec<Choice>,
}

impl Page {
    pub(crate) fn new(budget: usize, records_heading: &'static str) -> Self {
        let (blocks, opened, cut) = Default::default();
        let page =
            Self { budget, used: 0, records_heading, blocks, opened, has_notice: false, is_degraded: false, cut };
        Self { used: page.longest_footer(), ..page }
    }

    /// Call it before anything is added.
    pub(crate) fn mark_degraded(&mut self) {
        self.is_degraded = true;
        self.used = self.longest_footer();
    }

    pub(crate) fn budget(&self) -> usize {
        self.budget
    }

    pub(crate) fn used(&self) -> usize {
        self.used
    }

    pub(crate) fn room(&self) -> usize {
        self.budget.saturating_sub(self.used)
    }

    pub(crate) fn cost(&self, block: &Block) -> usize {
        self.overhead(block) + steady_tokens(&block.text)
    }

    /// Returns the cost of the heading, path and notice that this block would be the first to need.
    fn overhead(&self, block: &Block) -> usize {
        let is_new = |path: &Option<String>| !self.opened.contains(&(block.section, path.clone()));
        let heading = is_new(&None).then(|| self.heading(block.section));
        let path = block.path.clone().filter(|_| is_new(&block.path));
        let notice = (block.is_claim && !self.has_notice).then(|| NOTICE.to_owned());
        [heading, path, notice].iter().flatten().map(|line| count_tokens(line)).sum()
    }

    /// Adds the block if it fits and costs at most `limit`.
    pub(crate) fn add_within(&mut self, block: &Block, limit: usize) -> bool {
        // Counting a huge block only to refuse it would be slow, and no token is this long.
        let limit = limit.min(self.room());
        let fits = block.text.len() <= limit * 128 && self.cost(block) <= limit;
        if fits {
            self.insert(block.clone());
        }
        fits
    }

    pub(crate) fn add(&mut self, block: &Block) -> bool {
        self.add_within(block, usize::MAX)
    }

    /// Adds the blocks that fit within `limit` tokens in all, and counts the rest as cut.
    pub(crate) fn add_all(&mut self, blocks: impl Iterator<Item = Block>, limit: usize) {
        let ceiling = self.used.saturating_add(limit);
        for block in blocks {
            if !self.add_within(&block, ceiling.saturating_sub(self.used)) {
                self.leave_out(block);
            }
        }
    }

    /// Adds a one-line block, cut at a word to at most `limit` tokens.
    pub(crate) fn add_cut(&mut self, block: Block, limit: usize) -> bool {
        let limit = limit.min(self.room().saturating_sub(self.overhead(&block)));
        line_within(block.text.trim_end(), limit).is_some_and(|text| self.add(&Block { text, ..block }))
    }

    /// Adds the block even past the budget, which the caller must then check.
    pub(crate) fn insert(&mut self, block: Block) {
        self.used += self.cost(&block);
        self.opened.extend([(block.section, None), (block.section, block.path.clone())]);
        self.has_notice |= block.is_claim;
        self.blocks.push(block);
    }

    /// Swaps the block at the same place for a richer one, if that costs at most `limit` more.
    pub(crate) fn enrich(&mut self, richer: Block, limit: usize) -> bool {
        let limit = limit.min(self.room());
        let same_place = |block: &&mut Block| (block.section, block.order) == (richer.section, richer.order);
        let Some(block) = self.blocks.iter_mut().find(same_place) else { return false };
        let without = self.used - steady_tokens(&block.text);
        let too_long = richer.text.len() > block.text.len() + limit * 128;
        let used = if too_long { usize::MAX } else { without + steady_tokens(&richer.text) };
        let fits = used <= self.used + limit;
        if fits {
            (*block, self.used) = (richer, used);
        }
        fits
    }

    /// Counts the block's item among those that did not fit.
    pub(crate) fn leave_out(&mut self, block: Block) {
        self.cut.extend(block.choice);
    }

    pub(crate) fn finish(mut self) -> Receipt {
        self.blocks.sort_by_key(|block| (block.section, block.order));
        let body = self.body();
        let (items, why): (Vec<Item>, Vec<String>) =
            self.blocks.iter().filter_map(|block| block.choice.clone()).map(|choice| (choice.item, choice.why)).unzip();
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{}\0{body}\0{}", self.budget, why.join("\0")).as_bytes());
        for cut in &self.cut {
            hasher.update(format!("\0{} {}", cut.item.name(), cut.why).as_bytes());
        }
        let degraded = Vec::from_iter(self.is_degraded.then(|| "semantic".to_owned()));
        hasher.update(degraded.concat().as_bytes());
        let id = hasher.finalize().to_hex()[..32].to_owned();

        // The footer counts itself. Its number has one token up to 999 and two from there, so this settles at once.
        let with_footer = |tokens| count_tokens(&body) + count_tokens(&self.footer(tokens, short(&id), self.cut.len()));
        let tokens = with_footer(with_footer(0));
        let text = body.clone() + &self.footer(tokens, short(&id), self.cut.len());
        let pack = Pack { text, tokens, budget: self.budget, receipt: format!("rcp:{}", short(&id)), items, degraded };
        Receipt { id, pack, why, cut: self.cut, sent: self.blocks.into_iter().flat_map(|block| block.sent).collect() }
    }

    fn footer(&self, tokens: usize, id: &str, cut: usize) -> String {
        let more = if cut == 0 { String::new() } else { format!(" · {cut} more: av expand rcp:{id}") };
        let degraded = if self.is_degraded { " · degraded: semantic" } else { "" };
        format!("---\ntokens: {tokens}/{} · rcp:{id}{degraded}{more}\n", self.budget)
    }

    fn longest_footer(&self) -> usize {
        count_tokens(&self.footer(self.budget, COSTLIEST_ID, 99_999))
    }

    fn body(&self) -> String {
        let has_records = self.opened.contains(&(Section::Records, None));
        let (mut body, mut notice) = (String::new(), self.has_notice.then_some(NOTICE));
        for blocks in self.blocks.chunk_by(|a, b| a.section == b.section) {
            body += &self.heading(blocks[0].section);
            body.extend(notice.take_if(|_| blocks[0].section == Section::Records));
            for (path, blocks) in by_path(blocks) {
                body.extend(path.as_deref());
                body.extend(blocks.iter().map(|block| block.text.as_str()));
            }
            body.extend(notice.take_if(|_| !has_records && blocks.iter().any(|block| block.is_claim)));
        }
        body
    }

    fn heading(&self, section: Section) -> String {
        let title = match section {
            Section::Task => "Task",
            Section::State => "State",
            Section::Conflicts => "Conflicts",
            Section::Stale => "Records this change makes stale",
            Section::Checks => "Checks",
            Section::LastSession => "Last session",
            Section::Tasks => "Unfinished tasks",
            Section::Guide => "Scholion",
            Section::Map => "Map",
            Section::Records => self.records_heading,
            Section::Changes => "Changes",
            Section::Code => "Code",
            Section::Conventions => "Conventions",
            Section::LiveWork => "Live work",
            Section::Questions => "Open questions",
        };
        format!("## {title}\n")
    }
}

/// Groups in the order in which each path first appears.
fn by_path(blocks: &[Block]) -> Vec<(&Option<String>, Vec<&Block>)> {
    let mut groups: Vec<(&Option<String>, Vec<&Block>)> = Vec::new();
    for block in blocks {
        match groups.iter_mut().rfind(|(known, _)| **known == block.path) {
            Some((_, group)) => group.push(block),
            None => groups.push((&block.path, vec![block])),
        }
    }
    groups
}

/// Counts each record's id as the costliest there could be, so that what fits does not depend on random ids.
pub(crate) fn steady_tokens(text: &str) -> usize {
    let mut pieces = text.split("rec:");
    let mut steady = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        let is_id = piece.len() - rest.len() >= COSTLIEST_ID.len() && rest.starts_with([' ', ')', '\n']);
        steady += "rec:";
        steady.extend(COSTLIEST_ID.chars().cycle().take(if is_id { piece.len() - rest.len() } else { 0 }));
        steady += if is_id { rest } else { piece };
    }
    count_tokens(&steady)
}

/// Code in a fence that nothing inside it can close.
pub fn fenced(language: &str, code: &str) -> String {
    let code = text::printable(code);
    let fence = "`".repeat(code.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", code.trim_end_matches('\n'))
}

/// Short, because it is stored for every item that a session is sent.
pub(crate) fn digest(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}
