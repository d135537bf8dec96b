//! From a notes file or a decision record, in Markdown or plain text, to notes.

use std::collections::BTreeSet;

use scholion_model::{Kind, limits, text};

use crate::ops::transfer::markdown;
use crate::ops::transfer::markdown::Block;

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

/// `listed_as` is the file's name if it is one of a folder of decision records.
pub(crate) fn read(text: &str, listed_as: Option<&str>) -> Vec<Note> {
    let text = text::printable(&text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " "));
    let name = listed_as.unwrap_or("").to_lowercase();
    if ["readme.", "index."].iter().any(|start| name.starts_with(start)) || name.contains("template") {
        return Vec::new();
    }
    let mut blocks = markdown::blocks(&text, |line| label_of(line).is_some());
    for heading in blocks.iter_mut().flat_map(|block| &mut block.headings) {
        *heading = as_context(heading);
    }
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

/// Returns as many whole sentences as fit.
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
