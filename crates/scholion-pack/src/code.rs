//! The Code section: a few whole signatures, and under the best of them the lines that matter.

use std::collections::BTreeMap;

use scholion_model::{named_enum, text};

use crate::excerpt::{self, BodyLine, Excerpt};
use crate::page::{Block, Page, digest};
use crate::receipt::{Item, Section};

/// There is one item for so many tokens of budget, within these limits.
const TOKENS_PER_ITEM: usize = 80;
const FEWEST_ITEMS: usize = 3;
const MOST_ITEMS: usize = 12;
/// So many of the items may show lines, at a budget of 800 tokens. A larger one allows more.
const MOST_BODIES: usize = 7;
/// A line is shown if its worth per token, times the budget, is at least this.
const LEAST_WORTH: f32 = 0.04;
/// Below this budget a body comes without most of its comments.
const COMMENTS_FROM: usize = 2000;
/// The shortest signature costs about this many tokens.
const LEAST_TOKENS_PER_SYMBOL: usize = 8;
/// So many of the best symbols are named when they have been sent before, and come again for other lines.
const LEADERS: usize = 3;
/// The next best symbols that a receipt lists.
const MOST_CUT: usize = 10;

named_enum! {
    #[derive(Default)]
    pub enum CodeMode {
        /// A dozen symbols at most, the best few with the lines that matter.
        #[default]
        Auto = "auto",
        Signatures = "signatures",
        Full = "full",
    }
}

impl CodeMode {
    /// Returns how many symbols to rank, and how many of those to read. `sent` is the size of the session's ledger.
    pub fn needs(self, budget: usize, sent: usize) -> [usize; 2] {
        let listed = budget / LEAST_TOKENS_PER_SYMBOL + sent.min(500) + MOST_CUT;
        match self {
            Self::Auto => [60 + sent.min(500), 2 * MOST_ITEMS + sent.min(MOST_ITEMS)],
            Self::Signatures => [listed, 0],
            Self::Full => [listed, budget / 25],
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct CodeItem {
    pub path: String,
    /// `Type.method` for a member.
    pub name: String,
    pub owner: Option<String>,
    pub lines: [u32; 2],
    pub signature: String,
    pub fingerprint: String,
    /// These are the lines after the signature. It is empty if they were not read.
    pub body: Vec<BodyLine>,
    /// The reader's own work has changed it.
    pub is_edited: bool,
    /// How it is tied to the goal or the work, such as `uses shipping`.
    pub relation: Option<String>,
    /// A word of the goal that only its body has.
    pub mention: Option<String>,
    pub why: String,
}

/// An item with its place in the ranking.
type Placed<'a> = (usize, &'a CodeItem);

/// Fills the page with `items`, best first. Those that `ledger` holds unchanged make room for others.
pub(crate) fn fill(page: &mut Page, items: &[CodeItem], mode: CodeMode, ledger: &BTreeMap<String, String>) {
    let (sent, new): (Vec<Placed<'_>>, Vec<_>) = items
        .iter()
        .enumerate()
        .partition(|(order, item)| item.was_sent(ledger, *order < LEADERS || mode == CodeMode::Full));
    for (order, item) in sent.into_iter().take(LEADERS) {
        let marker = format!("↩ {} (sent earlier)", item.item("").name());
        page.add(&Block::new(Section::Code, order, marker).showing(item.item("sent_earlier"), &item.why));
    }
    let left_out = match mode {
        CodeMode::Auto => fill_with_excerpts(page, new),
        CodeMode::Signatures | CodeMode::Full => fill_with_all(page, new),
    };
    for (order, item) in left_out.into_iter().take(MOST_CUT) {
        page.leave_out(item.block(order, None));
    }
}

/// Returns the items that were left out.
fn fill_with_excerpts<'a>(page: &mut Page, mut items: Vec<Placed<'a>>) -> Vec<Placed<'a>> {
    let budget = page.budget();
    let most = (budget / TOKENS_PER_ITEM).clamp(FEWEST_ITEMS, MOST_ITEMS);
    // A wide change must leave places for the code that is still to be changed.
    let mut edited = 0;
    items.sort_by_cached_key(|(_, item)| {
        edited += usize::from(item.is_edited);
        item.is_edited && edited > most / 2
    });
    let mut left_out = items.split_off(most.min(items.len()));

    // Signatures get half of the room before any body does, and then what the bodies leave.
    let ceiling = page.used() + page.room() / 2;
    let (mut listed, mut waiting) = (Vec::new(), Vec::new());
    for (order, item) in items {
        let limit = if listed.len() < FEWEST_ITEMS { usize::MAX } else { ceiling.saturating_sub(page.used()) };
        if page.add_within(&item.block(order, None), limit) { &mut listed } else { &mut waiting }.push((order, item));
    }
    let mut excerpts: Vec<Excerpt<'_>> =
        listed.iter().map(|(_, item)| Excerpt::new(&item.body, budget >= COMMENTS_FROM)).collect();
    excerpt::spend(&mut excerpts, page.room(), MOST_BODIES.max(budget / 300), LEAST_WORTH / budget as f32);
    for (&(order, item), excerpt) in listed.iter().zip(&mut excerpts) {
        // The costs were reckoned line by line, and may be a token or two out.
        while !excerpt.is_empty() && !page.enrich(item.block(order, Some(excerpt)), usize::MAX) {
            excerpt.hide_last_line();
        }
    }
    waiting.retain(|(order, item)| !page.add(&item.block(*order, None)));
    waiting.append(&mut left_out);
    waiting
}

/// Shows each item with its whole body if it has one that fits, and returns the first of those that were left out.
fn fill_with_all<'a>(page: &mut Page, items: Vec<Placed<'a>>) -> Vec<Placed<'a>> {
    let mut left_out = Vec::new();
    for (order, item) in items {
        let has_body = !item.body.is_empty() && page.add(&item.block(order, Some(&Excerpt::whole(&item.body))));
        if !has_body && !page.add(&item.block(order, None)) {
            left_out.push((order, item));
        }
        if left_out.len() == MOST_CUT {
            break;
        }
    }
    left_out
}

impl CodeItem {
    fn block(&self, order: usize, excerpt: Option<&Excerpt<'_>>) -> Block {
        let mention = self.mention.as_ref().filter(|_| excerpt.is_none()).map(|word| format!("mentions {word}"));
        let note = self.is_edited.then(|| "edited".to_owned()).or(self.relation.clone()).or(mention);
        let line = text::one_line(&(self.headline() + &note.map_or(String::new(), |note| format!(" ({note})"))));
        let (form, key) = match excerpt {
            None => ("signature", None),
            Some(excerpt) if excerpt.is_whole() => ("body", Some(self.key(" body"))),
            Some(_) => ("excerpt", Some(self.excerpt_key())),
        };
        let block = Block::new(Section::Code, order, line + "\n" + &excerpt.map_or(String::new(), Excerpt::text));
        let block = block.under(&self.path).showing(self.item(form), &self.why);
        key.into_iter().chain([self.key("")]).fold(block, |block, key| block.sent_as(key, digest(&self.fingerprint)))
    }

    fn headline(&self) -> String {
        let ([first, last], signature) = (self.lines, &self.signature);
        let lines = if first == last { first.to_string() } else { format!("{first}-{last}") };
        let own_name = self.owner.as_ref().and_then(|owner| self.name.get(owner.len() + 1..)).unwrap_or(&self.name);
        let before_name = signature.rfind(own_name).map_or("", |at| &signature[..at]);
        // A Go receiver or a C++ qualifier names the type already.
        let is_named =
            |owner: &&String| before_name.contains(&format!("{owner}::")) || before_name.contains(&format!("{owner})"));
        let owner =
            self.owner.as_ref().filter(|owner| !is_named(owner)).map_or(String::new(), |owner| format!("{owner}: "));
        format!("{lines} {owner}{signature}")
    }

    fn item(&self, form: &str) -> Item {
        let (path, symbol, form) = (Some(self.path.clone()), Some(self.name.clone()), Some(form.to_owned()));
        Item { path, symbol, lines: Some(self.lines), form, ..Item::new(Section::Code) }
    }

    /// With `needs_lines`, it is not enough that its signature was sent.
    fn was_sent(&self, ledger: &BTreeMap<String, String>, needs_lines: bool) -> bool {
        let has = |key: String| ledger.get(&key) == Some(&digest(&self.fingerprint));
        !ledger.is_empty()
            && (has(self.key(" body"))
                || has(self.excerpt_key())
                || (has(self.key("")) && (!needs_lines || self.body.is_empty())))
    }

    /// The signature tells overloads apart.
    fn key(&self, form: &str) -> String {
        format!("{}:{} {}{form}", self.path, self.name, digest(&self.signature))
    }

    /// Another goal may want other lines of the same body, so the key names the one that matters most.
    fn excerpt_key(&self) -> String {
        let best = self.body.iter().max_by(|a, b| a.worth.total_cmp(&b.worth));
        self.key(&format!(" line {}", best.map_or(0, |line| line.number)))
    }
}
