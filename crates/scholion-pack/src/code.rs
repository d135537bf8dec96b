//! The Code section: each symbol in the richest form that its rank earns and the budget allows.

use std::collections::BTreeMap;

use scholion_model::{named_enum, text};

use crate::page::{Block, Page, digest, fenced};
use crate::receipt::{Item, Section};

/// Below this budget a body is not worth it: agents read a file before they edit it, so it is paid for twice.
const BODIES_FROM: usize = 3000;
/// One whole signature for every so many tokens of budget. Symbols further down are shown briefly.
const TOKENS_PER_SIGNATURE: usize = 160;
const BRIEF_CHARS: usize = 10;
const NAMED_AS_SENT: usize = 3;
/// The next best symbols that a receipt lists.
const MOST_CUT: usize = 20;

named_enum! {
    #[derive(Default)]
    pub enum CodeMode {
        /// Signatures, and bodies for the best few when the budget is large.
        #[default]
        Auto = "auto",
        Signatures = "signatures",
        Full = "full",
    }
}

impl CodeMode {
    /// Returns how many of the best symbols should come with their body.
    pub fn bodies(self, budget: usize) -> usize {
        match self {
            Self::Auto if budget >= BODIES_FROM => budget / 1000,
            Self::Auto | Self::Signatures => 0,
            Self::Full => budget / 25,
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
    pub body: Option<String>,
    /// The reader's own work has changed it.
    pub is_edited: bool,
    pub why: String,
}

/// Fills the page with `items`, best first. Those that `ledger` holds unchanged make room for others.
pub(crate) fn fill(page: &mut Page, items: &[CodeItem], mode: CodeMode, ledger: &BTreeMap<String, String>) {
    // With room to spare, every symbol gets its whole signature.
    let mut roomy = page.clone();
    if fill_with(&mut roomy, items, mode, ledger, items.len()) {
        *page = roomy;
    } else {
        fill_with(page, items, mode, ledger, page.budget().div_ceil(TOKENS_PER_SIGNATURE));
    }
}

/// Returns whether every item got a whole signature or more.
fn fill_with(
    page: &mut Page,
    items: &[CodeItem],
    mode: CodeMode,
    ledger: &BTreeMap<String, String>,
    mut signatures: usize,
) -> bool {
    let mut for_bodies = if mode == CodeMode::Full { page.room() } else { page.room() * 2 / 5 };
    let (mut sent_earlier, mut cut, mut is_whole) = (0, 0, true);
    for (order, item) in items.iter().enumerate() {
        let with_body = item.with_body(order);
        let was_sent = |with_body| ledger.get(&item.key(with_body)) == Some(&item.digest());
        if let Some(block) = with_body.filter(|_| !was_sent(true)) {
            let before = page.used();
            if page.add_within(&block, if mode == CodeMode::Full { for_bodies } else { for_bodies * 2 / 3 }) {
                for_bodies -= page.used() - before;
                continue;
            }
        }
        if was_sent(false) || was_sent(true) {
            sent_earlier += 1;
            if sent_earlier <= NAMED_AS_SENT {
                let marker = format!("↩ {} (sent earlier)", item.item("").name());
                page.add(&Block::new(Section::Code, order, marker).showing(item.item("sent_earlier"), &item.why));
            }
        } else if signatures > 0 && page.add(&item.with_signature(order)) {
            signatures -= 1;
        } else {
            is_whole = false;
            let short = |form, line| item.block(order, form, line).member_of(item.owner.as_deref());
            if !page.add(&short("brief", item.brief()))
                && !page.add(&short("name", format!("{} {}", item.lines[0], item.own_name())))
            {
                page.leave_out(item.with_signature(order));
                cut += 1;
            }
            if cut == MOST_CUT {
                break;
            }
        }
    }
    is_whole
}

impl CodeItem {
    fn with_signature(&self, order: usize) -> Block {
        self.block(order, "signature", self.headline(&self.signature))
    }

    fn with_body(&self, order: usize) -> Option<Block> {
        let text = format!("{}-{} {}{}\n", self.lines[0], self.lines[1], text::one_line(&self.name), self.mark());
        let block = Block::new(Section::Code, order, text + &fenced("", self.body.as_ref()?));
        Some(block.under(&self.path).showing(self.item("body"), &self.why).sent_as(self.key(true), self.digest()))
    }

    fn headline(&self, signature: &str) -> String {
        let [first, last] = self.lines;
        let lines = if first == last { first.to_string() } else { format!("{first}-{last}") };
        let before_name = signature.rfind(self.own_name()).map_or("", |at| &signature[..at]);
        // A Go receiver or a C++ qualifier names the type already.
        let is_named =
            |owner: &&String| before_name.contains(&format!("{owner}::")) || before_name.contains(&format!("{owner})"));
        let owner =
            self.owner.as_ref().filter(|owner| !is_named(owner)).map_or(String::new(), |owner| format!("{owner}: "));
        format!("{lines} {owner}{signature}{}", self.mark())
    }

    /// Returns the name and the start of the parameters, without the keywords before them.
    fn brief(&self) -> String {
        let name = self.own_name();
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let whole_word = |(at, _): &(usize, &str)| {
            !self.signature[..*at].ends_with(is_word) && !self.signature[at + name.len()..].starts_with(is_word)
        };
        let mut found =
            self.signature.match_indices(name).filter(whole_word).map(|(at, _)| &self.signature[at + name.len()..]);
        let rest = found.clone().find(|rest| rest.starts_with('(')).or_else(|| found.next()).unwrap_or("");
        format!("{} {name}{}{}", self.lines[0], shortened(rest), self.mark())
    }

    fn own_name(&self) -> &str {
        self.owner.as_ref().and_then(|owner| self.name.get(owner.len() + 1..)).unwrap_or(&self.name)
    }

    fn mark(&self) -> &'static str {
        if self.is_edited { " (edited)" } else { "" }
    }

    fn block(&self, order: usize, form: &str, line: String) -> Block {
        let block = Block::new(Section::Code, order, text::one_line(&line));
        block.under(&self.path).showing(self.item(form), &self.why).sent_as(self.key(false), self.digest())
    }

    fn item(&self, form: &str) -> Item {
        let (path, symbol, form) = (Some(self.path.clone()), Some(self.name.clone()), Some(form.to_owned()));
        Item { path, symbol, lines: Some(self.lines), form, ..Item::new(Section::Code) }
    }

    /// The signature tells overloads apart.
    fn key(&self, with_body: bool) -> String {
        format!("{}:{} {}{}", self.path, self.name, digest(&self.signature), if with_body { " body" } else { "" })
    }

    fn digest(&self) -> String {
        digest(&self.fingerprint)
    }
}

/// Cuts what follows a name at the end of a word, once it has said enough to tell what kind of thing this is.
fn shortened(rest: &str) -> String {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut ends =
        rest.char_indices().skip(BRIEF_CHARS - 1).filter(|&(at, c)| !is_word(c) && rest[..at].ends_with(is_word));
    match ends.next() {
        Some((at, ')')) => rest[..=at].to_owned(),
        Some((at, _)) if rest.len() > at + 2 => format!("{}…", &rest[..at]),
        _ => rest.to_owned(),
    }
}
