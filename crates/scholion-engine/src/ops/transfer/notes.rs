//! From a notes file or a decision record, in Markdown or plain text, to notes.

use std::collections::BTreeSet;

use scholion_model::{Kind, limits, text};

/// Words in a heading or before a colon that tell a note's kind.
const KINDS: &[(Kind, &[&str])] = &[
    (
        Kind::Attempt,
        &["dead end", "dead-end", "attempt", "tried", "failed", "not work", "n't work", "rejected", "reverted"],
    ),
    (Kind::Decision, &["decision", "decided"]),
    (Kind::Intent, &["intent", "todo", "to do", "next step"]),
    (Kind::Note, &["note", "gotcha", "pitfall"]),
];

#[derive(Debug, PartialEq)]
pub(crate) struct Note {
    pub(crate) kind: Kind,
    pub(crate) summary: String,
    pub(crate) body: String,
    /// The nearest one above it.
    pub(crate) heading: String,
    pub(crate) line: usize,
}

/// An item of a list or a paragraph, with what is nested in it or follows it in a fence.
#[derive(Default)]
struct Block {
    /// The headings above it, outermost first.
    headings: Vec<String>,
    lead: String,
    rest: String,
    is_item: bool,
    line: usize,
}

/// `listed_as` is the file's name if it is one of a folder of decision records.
pub(crate) fn read(text: &str, listed_as: Option<&str>) -> Vec<Note> {
    let text = text::printable(&text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " "));
    let name = listed_as.unwrap_or("").to_lowercase();
    if ["readme.", "index."].iter().any(|start| name.starts_with(start)) || name.contains("template") {
        return Vec::new();
    }
    let blocks = blocks(&text);
    let is_numbered = name.trim_start_matches("adr").trim_start_matches(['-', '_']).starts_with(char::is_numeric);
    let sections = |word: &str| {
        blocks.iter().filter(|block| block.is_under(word)).map(|block| &block.headings).collect::<BTreeSet<_>>().len()
    };
    if is_numbered || (sections("decision") == 1 && sections("context") + sections("status") > 0) {
        return decision_record(&text, &blocks).into_iter().collect();
    }
    let mut intro: Option<(&Block, String)> = None;
    let mut notes = Vec::new();
    for (at, block) in blocks.iter().enumerate() {
        intro = intro.filter(|(intro, _)| block.is_item && intro.headings == block.headings);
        if !block.is_item
            && plain(&block.lead).ends_with(':')
            && blocks.get(at + 1).is_some_and(|next| next.is_item)
            && block.rest.trim().is_empty()
        {
            intro = Some((block, as_context(&block.lead)));
        } else {
            notes.extend(note(block, intro.as_ref().map(|(_, lead)| lead.clone())));
        }
    }
    notes
}

/// It is repeated for each note under it, so it must be short.
fn as_context(text: &str) -> String {
    text::cut_at_word(&plain(text), limits::SUMMARY_CHARS).into_owned()
}

fn note(block: &Block, intro: Option<String>) -> Option<Note> {
    let (mut lead, heading) = (plain(&block.lead), block.headings.last().cloned().unwrap_or_default());
    let done = ["[x] ", "[X] "].iter().find_map(|tick| lead.strip_prefix(tick)).map(|rest| format!("Done: {rest}"));
    let label = done.as_ref().map(|_| Kind::Note).or(label_of(&lead));
    lead = done.unwrap_or(lead);
    let starts_so =
        ["tried ", "we tried "].iter().any(|start| lead.to_lowercase().starts_with(start)).then_some(Kind::Attempt);
    let above = intro.iter().chain(block.headings.iter().rev()).find_map(|text| kind_in(text));
    let kind = label.or(starts_so).or(above).unwrap_or(Kind::Note);
    // "Tried a cache: it was slower" needs its start.
    if let Some((_, rest)) = lead.split_once(':').filter(|(start, _)| label.is_some() && is_label_alone(start)) {
        lead = rest.trim().to_owned();
    }
    if lead.is_empty() || lead.ends_with(':') {
        // Alone it says nothing; what follows does.
        let code =
            block.rest.lines().filter(|line| !line.trim_start().starts_with(['`', '~']) || line.trim().len() > 12);
        lead = text::cut_at_word(&text::one_line(&format!("{lead} {}", code.collect::<Vec<_>>().join("\n"))), 150)
            .into_owned();
    }
    // One word, a link alone or a badge is no note, unless it has a kind. Some scripts have no spaces.
    if lead.is_empty()
        || (kind == Kind::Note && !lead.contains(' ') && lead.len() < 12)
        || lead.starts_with("![")
        || lead.starts_with("[![")
        || (lead.starts_with('[') && (lead.contains("]: ") || (lead.ends_with(')') && lead.matches("](").count() == 1)))
    {
        return None;
    }
    // Under such a heading an item says the opposite of its words.
    let is_negated = ["avoid", "never", "don't", "don’t", "do not", "anti", "forbid", "not "]
        .iter()
        .any(|word| heading.to_lowercase().contains(word));
    let context = intro.filter(|intro| kind_in(intro).is_none()).or_else(|| {
        (block.lead.is_empty() || (is_negated && kind != Kind::Attempt))
            .then(|| format!("{heading}:"))
            .filter(|_| !heading.is_empty())
    });
    let whole = context.map_or(lead.clone(), |context| format!("{context} {lead}"));
    let summary = summary_of(&whole);
    let body = format!("{}\n{}", if summary == whole { "" } else { &whole }, block.rest);
    Some(Note { kind, summary, body: within_limit(body.trim()), heading, line: block.line })
}

/// One note for the whole file; none if its status says that it no longer holds.
fn decision_record(text: &str, blocks: &[Block]) -> Option<Note> {
    let bare = |line: &str| plain(line).to_lowercase().trim_start_matches(['-', '*', '|', '>', ' ']).to_owned();
    if text.lines().any(|line| bare(line).starts_with("superseded by")) {
        return None;
    }
    let stated = text
        .lines()
        .find_map(|line| Some(bare(line).strip_prefix("status")?.trim_start().strip_prefix([':', '|'])?.to_owned()));
    let under = |word: &str| blocks.iter().find(|block| block.is_under(word)).map(|block| plain(&block.lead));
    let status = under("status").or(stated).unwrap_or_default().to_lowercase();
    let kind = match status.trim_matches(|c: char| !c.is_alphabetic()) {
        status if ["superseded", "superceded", "deprecated"].iter().any(|word| status.starts_with(word)) => {
            return None;
        }
        status if status.starts_with("rejected") => Kind::Attempt,
        status if status.starts_with("proposed") || status.starts_with("draft") => Kind::Intent,
        _ => Kind::Decision,
    };
    let first = blocks.first()?;
    let title = text
        .lines()
        .find(|line| line.starts_with('#'))
        .map(|line| plain(line.trim_start_matches('#')))
        .or(first.headings.first().cloned());
    let title = title.unwrap_or_else(|| plain(&first.lead));
    let title = title.trim_start_matches("ADR").trim_start_matches(|c: char| c.is_numeric() || " .:-".contains(c));
    let decision = under("decision")
        .or_else(|| blocks.iter().map(|block| plain(&block.lead)).find(|lead| lead.split(' ').count() > 5));
    let rejected = if kind == Kind::Attempt { "Rejected: " } else { "" };
    let summary = summary_of(
        &decision.into_iter().fold(format!("{rejected}{title}"), |title, decision| format!("{title}: {decision}")),
    );
    let body = text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    Some(Note { kind, summary, body: within_limit(&body), heading: title.to_owned(), line: 1 })
        .filter(|note| !note.summary.is_empty())
}

impl Block {
    fn is_under(&self, word: &str) -> bool {
        let heading = self.headings.last().map(|heading| heading.to_lowercase()).unwrap_or_default();
        heading
            .trim_end_matches(':')
            .strip_prefix(word)
            .is_some_and(|rest| matches!(rest, "" | " outcome" | " and problem statement"))
    }
}

fn blocks(text: &str) -> Vec<Block> {
    let (mut blocks, mut headings): (Vec<Block>, Vec<(usize, String)>) = (Vec::new(), Vec::new());
    // `is_open`: the last block's lead goes on in the next line. `is_current`: no heading has come since.
    let (mut closing, mut is_open, mut is_current) = (None, false, false);
    let mut lines = text.lines().map(str::trim_end).zip(1..).skip_while(|(line, _)| line.is_empty()).peekable();
    if lines.next_if(|(line, _)| *line == "---").is_some() {
        let _ = lines.find(|(line, _)| *line == "---");
    }
    while let Some((line, number)) = lines.next() {
        let (trimmed, is_indented) = (line.trim_start(), line.starts_with("  ") || line.starts_with('\t'));
        let is_rule = |line: &str| line.len() >= 3 && line.chars().all(|c| "=-*_|: ".contains(c));
        let hashes = line.len() - line.trim_start_matches('#').len();
        let block = || Block {
            headings: headings.iter().map(|(_, text)| text.clone()).collect(),
            line: number,
            ..Block::default()
        };
        let fence =
            ["```", "~~~"].into_iter().find(|fence| trimmed.starts_with(fence) && trimmed.matches(fence).count() == 1);
        if closing.is_none() && trimmed.starts_with("<!--") {
            let _ = trimmed.contains("-->") || lines.any(|(line, _)| line.contains("-->"));
        } else if closing.is_some() || fence.is_some() {
            closing = if closing.is_some() { closing.filter(|open| Some(*open) != fence) } else { fence };
            blocks.extend((!is_current).then(block));
            (is_open, is_current) = (false, true);
            blocks.last_mut().into_iter().for_each(|last| last.rest += &format!("{line}\n"));
        } else if trimmed.is_empty()
            || is_rule(trimmed)
            || (trimmed.starts_with('|') && lines.peek().is_some_and(|(next, _)| is_rule(next)))
        {
            is_open = false;
        } else if (hashes > 0 && line[hashes..].starts_with(' '))
            || (!is_open
                && item(line).is_none()
                && lines.peek().is_some_and(|(next, _)| is_rule(next) && next.starts_with(['=', '-'])))
        {
            let level = if hashes > 0 {
                hashes
            } else if lines.next().is_some_and(|(rule, _)| rule.starts_with('=')) {
                1
            } else {
                2
            };
            headings.retain(|(outer, _)| *outer < level);
            headings.push((level, as_context(line.trim_matches('#'))));
            (is_open, is_current) = (false, false);
        } else {
            match blocks.last_mut().filter(|_| is_current) {
                Some(last)
                    if is_open
                        && item(trimmed).is_none()
                        && !trimmed.starts_with('>')
                        && label_of(trimmed).is_none() =>
                {
                    last.lead += &format!(" {trimmed}")
                }
                Some(last) if is_indented && (last.is_item || item(trimmed).is_none()) => {
                    (last.rest, is_open) = (format!("{}{trimmed}\n", last.rest), false)
                }
                _ => {
                    let lead = item(trimmed).unwrap_or(trimmed.trim_start_matches(['>', ' '])).to_owned();
                    blocks.push(Block { lead, is_item: item(trimmed).is_some(), ..block() });
                    (is_open, is_current) = (true, true);
                }
            }
        }
    }
    blocks
}

/// The text of a list's item or a table's row.
fn item(line: &str) -> Option<&str> {
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if numbered.len() < line.len() {
        numbered.strip_prefix(['.', ')'])
    } else {
        line.strip_prefix(['-', '*', '+', '•', '|'])
    };
    let text = rest?.strip_prefix([' ', '\t'])?.trim_matches([' ', '\t', '|']);
    Some(text.strip_prefix("[ ] ").unwrap_or(text))
}

fn label_of(line: &str) -> Option<Kind> {
    line.split_once(':').filter(|(label, _)| label.len() <= 16).and_then(|(label, _)| kind_in(label))
}

fn is_label_alone(text: &str) -> bool {
    let text = text.trim().to_lowercase();
    !matches!(&*text, "tried" | "rejected" | "reverted") && KINDS.iter().any(|(_, words)| words.contains(&&*text))
}

fn kind_in(text: &str) -> Option<Kind> {
    let text = text.to_lowercase().replace('’', "'");
    KINDS.iter().find(|(_, words)| words.iter().any(|word| text.contains(word))).map(|(kind, _)| *kind)
}

fn plain(text: &str) -> String {
    // Stars in code are a glob's or a power's.
    let pieces = text
        .split('`')
        .zip(0..)
        .map(|(piece, at)| if at % 2 == 0 { piece.replace("**", "") } else { piece.to_owned() });
    text::one_line(&pieces.collect::<Vec<_>>().join("`"))
}

/// As many whole sentences as fit.
pub(crate) fn summary_of(text: &str) -> String {
    let cut = text::cut_at_word(text, limits::SUMMARY_CHARS);
    let end = cut.rfind(". ").filter(|end| cut != text && *end > 60);
    end.map_or(&*cut, |end| &cut[..=end]).to_owned()
}

/// The source keeps the rest. Redaction may lengthen a text, so there is room to spare.
pub(crate) fn within_limit(body: &str) -> String {
    body[..body.floor_char_boundary(limits::TEXT_BYTES / 2)].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summaries(text: &str, name: Option<&str>) -> Vec<String> {
        read(text, name).into_iter().map(|note| format!("{}: {}", note.kind, note.summary)).collect()
    }

    #[test]
    fn each_item_and_paragraph_is_a_note_of_the_kind_that_its_label_or_heading_says() {
        let text = "---\ntitle: x y z\n---\nShop\n====\n[![ci](a)](b)\n\n<!-- not\nthis one -->\nMoney is kept\nin cents.\n\n## Build\n```sh\n# no heading\nmake all\n```\n\
            ## Dead ends\n1. Floats fail at 49.999\n   - see the test\n* **Decision:** Use `a**b` here\n\n# Other\nNever edit:\n\n- the generated parser\n\n\
            | Tool | Use |\n|---|---|\n| ruff | lints the code |\n";
        let expected = [
            "note: Money is kept in cents.",
            "note: Build: # no heading make all",
            "attempt: Floats fail at 49.999",
            "decision: Use `a**b` here",
            "note: Never edit: the generated parser",
            "note: Never edit: ruff | lints the code",
        ];
        assert_eq!(summaries(text, None), expected);
        assert_eq!(read(text, None)[2].body, "- see the test");
    }

    #[test]
    fn a_long_heading_or_lead_in_is_not_copied_whole_into_each_note() {
        let long = "Never ".repeat(10_000);
        for text in [format!("# {long}\n- Use floats\n"), format!("{long}:\n- Use floats\n")] {
            let note = read(&text, None).remove(0);
            assert!(note.heading.len() + note.body.len() < 500 && note.body.ends_with("Use floats"));
        }
    }

    #[test]
    fn short_ticked_and_negated_items_keep_their_meaning() {
        let text = "- Decision: pnpm\n- Never mock\n# To do\n- [x] ship it\n- [ ] test it\n# Avoid\n- Using floats\n";
        let expected = [
            "decision: pnpm",
            "note: Never mock",
            "note: Done: ship it",
            "intent: test it",
            "note: Avoid: Using floats",
        ];
        assert_eq!(summaries(text, None), expected);
    }

    #[test]
    fn a_decision_record_is_one_note_by_its_status() {
        let record = |status: &str| {
            format!(
                "# 7. Use Decimal\n\n## Status\n\n{status}\n\n## Context\n\nFloats drift.\n\n## Decision\n\nAll money is Decimal.\n"
            )
        };
        assert_eq!(summaries(&record("Accepted"), None), ["decision: Use Decimal: All money is Decimal."]);
        assert_eq!(
            summaries(&record("Rejected"), Some("0007-decimal.md")),
            ["attempt: Rejected: Use Decimal: All money is Decimal."]
        );
        assert_eq!(summaries(&record("Accepted\n\nSuperseded by [9](9.md)"), None), [""; 0]);
        assert_eq!(
            summaries("# SOAP\n\n| Status | Rejected |\n|--|--|\n\n## Decision\n\nUse it.", Some("6.md")),
            ["attempt: Rejected: SOAP: Use it."]
        );
        assert_eq!(summaries(&record("Superseded by 9"), None), [""; 0]);
        assert_eq!(summaries(&record("Accepted"), Some("0000-template.md")), [""; 0]);
    }
}
