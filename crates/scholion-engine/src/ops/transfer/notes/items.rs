//! From the items and paragraphs of a notes file to notes that each make sense alone.

use scholion_model::{Kind, text};

use super::markdown::Block;
use super::note::Reading;

/// A heading or a label that is made of one of these, and of fillers, tells the kind of what follows.
const KINDS: &[(Kind, &str)] = &[
    (
        Kind::Attempt,
        "dead end|dead ends|deadend|deadends|attempt|attempts|tried|failed|not work|didn't work|doesn't work|rejected|reverted",
    ),
    (Kind::Decision, "decision|decisions|decided"),
    (Kind::Intent, "intent|intents|todo|todos|to do|next step|next steps"),
    (Kind::Note, "note|notes|gotcha|gotchas"),
];
const FILLERS: &str = "what things we i that and did does have has already been approach approaches ideas alternatives \
    known key design architecture technical made log list so far tried failed attempts";
/// Under a heading with one of these, an item says the opposite of its words.
const NEGATIONS: &str = "avoid never don't dont don'ts not no anti forbidden prohibited banned disallowed mistake mistakes \
    pitfall pitfalls wrong bad incorrect deprecated obsolete non ❌ 🚫";
/// A paragraph or an item with one of these labels only says more about the one before it.
const EXPLANATIONS: [&str; 8] =
    ["why", "how to apply", "reason", "because", "example", "examples", "e.g.", "rationale"];
/// An item of fewer words says too little to stand alone.
const LEAST_WORDS: usize = 4;
/// What stands above an item is repeated in each, so it must be short.
const PART_CHARS: usize = 60;
const NEAREST_CHARS: usize = 110;
const CONTEXT_CHARS: usize = 80;

/// What stands above an item.
#[derive(Clone, Default)]
struct Above {
    /// These are its headings and its parents, outermost first.
    parts: Vec<String>,
    kind: Option<Kind>,
    heading: String,
}

pub(super) fn notes(blocks: &[Block]) -> Reading {
    let mut reading = Reading::default();
    let titles: Vec<&String> =
        blocks.iter().filter_map(|block| block.headings.first()).filter(|it| it.0 == 1).map(|it| &it.1).collect();
    let has_one_title = titles.iter().all(|title| *title == titles[0]);
    for section in blocks.chunk_by(|a, b| a.headings == b.headings) {
        let mut above = Above::default();
        for (level, title) in &section[0].headings {
            // The file's own title says nothing about an item, unless it turns its meaning round.
            let is_title = *level == 1 && has_one_title && !is_negation(title);
            above = above.then(title, is_title);
            above.heading.clone_from(title);
        }
        add_all(&mut reading, section, &above);
    }
    reading
}

impl Above {
    fn then(&self, part: &str, is_left_out: bool) -> Self {
        let (mut next, part) = (self.clone(), part.trim_end_matches([':', ' ', '.']));
        next.kind = kind_of(part).or(kind_at_end(part)).or(self.kind);
        next.parts.extend((!is_left_out && kind_of(part).is_none() && !part.is_empty()).then(|| part.to_owned()));
        next
    }

    /// Returns `said` after as many of the parts as fit. The nearest always comes, and so does any that forbids.
    fn before(&self, said: &str) -> String {
        let (mut kept, mut length) = (Vec::new(), 0);
        for (position, part) in self.parts.iter().rev().enumerate() {
            let short =
                text::cut_at_word(part, if is_negation(part) || position == 0 { NEAREST_CHARS } else { PART_CHARS });
            length += short.len();
            kept.extend((position == 0 || length <= CONTEXT_CHARS || is_negation(part)).then_some(short));
        }
        kept.iter().fold(
            said.to_owned(),
            |said, part| if said.is_empty() { part.to_string() } else { format!("{part}: {said}") },
        )
    }
}

fn add_all(reading: &mut Reading, blocks: &[Block], above: &Above) {
    let mut joined: Vec<Block> = Vec::new();
    for block in blocks {
        let has_context = !above.parts.is_empty() && above.kind.is_none_or(|kind| kind == Kind::Note);
        let is_bare_item = |it: &Block| it.is_item && !it.is_row && it.rest.is_empty() && it.children.is_empty();
        let is_list_of_names = |last: &Block| {
            has_context
                && is_bare_item(last)
                && is_bare_item(block)
                && last.lead.len() < 100
                && is_short(&block.lead)
                && last.lead.split("; ").all(is_short)
        };
        match joined.last_mut() {
            Some(last) if is_explanation(&block.lead) => last.rest += &(block.text() + "\n"),
            Some(last) if is_list_of_names(last) => last.lead += &format!("; {}", block.lead),
            _ => joined.push(block.clone()),
        }
    }
    joined.iter().for_each(|block| add(reading, block, above));
}

fn add(reading: &mut Reading, block: &Block, above: &Above) {
    let (stated, lead) = without_label(&block.lead);
    let kind = stated.or(above.kind).unwrap_or(Kind::Note);
    // What is nested in a decision or a dead end gives its reasons.
    let is_reasoned = kind != Kind::Note && lead.split(' ').count() > 2 && !lead.ends_with(':');
    let is_label = !block.children.is_empty()
        && !is_reasoned
        && (!block.is_item || lead.ends_with(':') || (lead.split(' ').count() <= 6 && !lead.ends_with(['.', '!'])));
    let stands_alone = |child: &&Block| {
        !is_reasoned
            && !is_explanation(&child.lead)
            && (is_label || !is_short(&child.lead) || !child.children.is_empty())
    };
    let (own, details): (Vec<&Block>, Vec<&Block>) = block.children.iter().partition(stands_alone);
    let rest: String = [block.rest.clone()].into_iter().chain(details.iter().map(|it| it.text() + "\n")).collect();

    // A long lead-in is cut short before its items, so it is kept whole as a note of its own.
    if !is_label || !rest.is_empty() || lead.chars().count() > NEAREST_CHARS {
        let code = || {
            text::one_line(
                &rest.lines().filter(|line| !line.trim_start().starts_with("```")).collect::<Vec<_>>().join(" "),
            )
        };
        // Alone it says nothing, and what follows does.
        let needs_rest = (scrap(&lead).is_some() || lead.ends_with(':')) && !rest.is_empty();
        let said = if needs_rest {
            format!("{lead} {}", text::cut_at_word(&code(), 150)).trim().to_owned()
        } else {
            lead.clone()
        };
        match scrap(&said)
            .filter(|noun| *noun != "fragment" || (kind == Kind::Note && above.parts.is_empty()) || said.is_empty())
        {
            Some(noun) => reading.left_out.push(noun),
            None => reading.add(kind, &above.before(&said), &rest, &above.heading, block.line),
        }
    }
    let inner = Above { kind: kind_of(&lead).or(stated).or(above.kind), ..above.then(&lead, false) };
    add_all(reading, &own.into_iter().cloned().collect::<Vec<_>>(), &inner);
}

/// Returns the kind that an item's own start gives it, and its text without a label that says only that.
fn without_label(lead: &str) -> (Option<Kind>, String) {
    if let Some(rest) = ["[x] ", "[X] "].iter().find_map(|tick| lead.strip_prefix(tick)) {
        return (Some(Kind::Note), format!("Done: {rest}"));
    }
    if let Some(rest) = lead.strip_prefix("[ ] ") {
        return (Some(Kind::Intent), rest.to_owned());
    }
    let in_lower_case = lead.to_lowercase();
    match lead.split_once(':').and_then(|(label, rest)| Some((kind_of(label)?, label, rest))) {
        // "Tried: a cache" needs its start.
        Some((kind, label, _)) if ["tried", "rejected", "reverted"].contains(&&*label.to_lowercase()) => {
            (Some(kind), lead.to_owned())
        }
        Some((kind, _, rest)) => (Some(kind), rest.trim().to_owned()),
        None => (
            ["tried ", "we tried "].iter().any(|start| in_lower_case.starts_with(start)).then_some(Kind::Attempt),
            lead.to_owned(),
        ),
    }
}

/// Returns what it is, if it is no note: one word, a picture, a tag, or a link to another notes file.
fn scrap(said: &str) -> Option<&'static str> {
    let link = said.strip_prefix('[').and_then(|rest| rest.split_once("](")).and_then(|(_, rest)| rest.split_once(')'));
    let is_index_entry = link.is_some_and(|(target, after)| {
        after.is_empty()
            || ((target.ends_with(".md") || target.starts_with('#'))
                && after.trim_start().starts_with(['—', '–', '-', ':']))
    });
    let is_definition =
        said.starts_with('[') && said.split_once("]: ").is_some_and(|(_, target)| !target.contains(' '));
    match said {
        _ if is_index_entry || is_definition || (said.starts_with('@') && !said.contains(' ')) => Some("link"),
        _ if said.starts_with("![") || said.starts_with("[![") => Some("picture"),
        _ if said.starts_with('<') && said.ends_with('>') && said.matches('<').count() == 1 => Some("tag"),
        // Some scripts have no spaces.
        _ => (!said.contains(' ') && said.len() < 12).then_some("fragment"),
    }
}

/// Returns whether a line starts a note of its own, even in the middle of a paragraph.
pub(super) fn starts_note(line: &str) -> bool {
    line.replace("**", "").split_once(':').is_some_and(|(label, _)| kind_of(label).is_some())
}

pub(super) fn is_explanation(lead: &str) -> bool {
    lead.split_once(':').is_some_and(|(label, _)| EXPLANATIONS.contains(&&*label.to_lowercase()))
}

fn is_short(lead: &str) -> bool {
    lead.split(' ').count() < LEAST_WORDS && lead.len() < 40 && !lead.starts_with('[') && !starts_note(lead)
}

fn words_of(title: &str) -> Vec<String> {
    let title = title.to_lowercase().replace('’', "'");
    title
        .split(|c: char| c.is_whitespace() || (c.is_ascii_punctuation() && c != '\''))
        .filter(|it| !it.is_empty())
        .map(str::to_owned)
        .collect()
}

fn kind_of(title: &str) -> Option<Kind> {
    let words = words_of(Some(title).filter(|title| title.len() <= 60)?);
    let words: Vec<&str> = words.iter().map(String::as_str).filter(|word| word.contains(char::is_alphabetic)).collect();
    let is_named = |name: &str| {
        let is_known = |word: &&str| name.split(' ').chain(FILLERS.split(' ')).any(|known| known == *word);
        format!(" {} ", words.join(" ")).contains(&format!(" {name} ")) && words.iter().all(is_known)
    };
    KINDS.iter().find(|(_, names)| names.split('|').any(is_named)).map(|(kind, _)| *kind)
}

/// "Payment decisions" holds decisions, while "Failed payments" and "Retry attempts" hold no dead ends.
fn kind_at_end(title: &str) -> Option<Kind> {
    let title = words_of(title).join(" ");
    let endings = [
        (" decisions", Kind::Decision),
        (" dead ends", Kind::Attempt),
        (" todos", Kind::Intent),
        (" next steps", Kind::Intent),
    ];
    endings.into_iter().find(|(ending, _)| title.ends_with(ending)).map(|(_, kind)| kind)
}

fn is_negation(title: &str) -> bool {
    words_of(title).iter().any(|word| NEGATIONS.split(' ').any(|known| word == known))
}
