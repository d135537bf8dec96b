//! Files that each hold one thing: a decision record, one of Claude Code's memories, or an issue of a tracker.

use std::collections::BTreeSet;

use scholion_model::{Kind, text};
use serde_json::Value;

use super::front_matter::FrontMatter;
use super::items::is_explanation;
use super::markdown::{BOLD_LEVEL, Block, plain};
use super::note::{Reading, summary_of};

const DECISION: &[&str] = &["decision", "decision outcome", "the decision"];
const CONTEXT: &[&str] = &["context", "context and problem statement", "status"];
const FINISHED: &str = "done closed completed complete cancelled canceled archived tombstone won't wontfix";

/// `is_numbered` says that its name starts with a number, as those in a folder of such records do.
pub(super) fn is_decision_record(blocks: &[Block], is_numbered: bool) -> bool {
    let count = |names: &[&str]| {
        blocks.chunk_by(|a, b| a.headings == b.headings).filter(|section| section[0].is_under(names)).count()
    };
    let sections: BTreeSet<_> = blocks
        .iter()
        .filter(|block| block.is_under(DECISION))
        .map(|block| block.headings.iter().filter(|it| it.0 < BOLD_LEVEL).collect::<Vec<_>>())
        .collect();
    (sections.len() == 1 && (is_numbered || count(CONTEXT) > 0)) || (is_numbered && count(CONTEXT) > 0)
}

/// Gives one note, whose summary says what was decided and never what was only considered.
pub(super) fn decision_record(source: &str, front: &FrontMatter, blocks: &[Block]) -> Reading {
    let bare = |line: &str| plain(line).to_lowercase().trim_start_matches(['-', '*', '+', '|', '>', ' ']).to_owned();
    let stated = source
        .lines()
        .find_map(|line| Some(bare(line).strip_prefix("status")?.trim_start().strip_prefix([':', '|'])?.to_owned()));
    let in_section = blocks.iter().find(|block| block.is_under(&["status"])).map(|block| block.lead.to_lowercase());
    let status = front.get("status").map(|it| it.to_lowercase()).or(in_section).or(stated).unwrap_or_default();
    let status = status.trim_matches(|c: char| !c.is_alphabetic());
    let is_over = ["superseded", "superceded", "deprecated", "obsolete"].iter().any(|word| status.starts_with(word));
    if is_over
        || source.lines().map(bare).any(|line| line.starts_with("superseded by") || line.starts_with("superceded by"))
    {
        return Reading::of_ended("superseded decision record", "Its decision record is superseded".to_owned());
    }
    let (kind, mark) = match status {
        _ if status.starts_with("rejected") => (Kind::Attempt, "Rejected: "),
        _ if status.starts_with("proposed") || status.starts_with("draft") => (Kind::Intent, "Proposed: "),
        _ => (Kind::Decision, ""),
    };
    let title = blocks
        .iter()
        .find_map(|block| block.headings.first())
        .map(|(_, title)| title.clone())
        .filter(|title| !CONTEXT.contains(&&*title.to_lowercase()));
    let title = title.or(front.get("title")).unwrap_or_default();
    let title = title.trim_start_matches("ADR").trim_start_matches(|c: char| c.is_numeric() || " .:-—–".contains(c));

    let is_decision = |block: &&Block| {
        block.is_under(DECISION)
            || block.headings.iter().rev().nth(1).is_some_and(|(_, it)| it.eq_ignore_ascii_case("decision"))
    };
    let decided: Vec<&Block> = blocks.iter().filter(is_decision).filter(|block| !block.lead.is_empty()).collect();
    let said = match decided.first() {
        Some(first) if first.is_item => joined(decided.iter().copied().take_while(|block| block.is_item)),
        Some(first) => format!("{} {}", first.lead, joined(first.children.iter())),
        None => String::new(),
    };
    let summary = [title, said.trim()].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
    let (first, others): (Vec<&Block>, Vec<&Block>) =
        blocks.iter().partition(|block| kind != Kind::Attempt && is_decision(block));
    Reading::of_one(kind, &format!("{mark}{summary}"), &with_headings(first.into_iter().chain(others)), title)
}

/// Its rule, its reason and how to apply it stay together.
pub(super) fn memory(front: &FrontMatter, blocks: &[Block]) -> Reading {
    let is_feedback = front.get("type").is_some_and(|kind| kind == "feedback");
    let first =
        blocks.first().filter(|first| !first.is_item && first.children.is_empty() && !is_explanation(&first.lead));
    let described = || Some(format!("{}: {}", front.get("name")?, front.get("description")?));
    let rule = first
        .map(|first| first.lead.clone())
        .filter(|lead| lead.split(' ').count() > 3 && !lead.ends_with(':'))
        .or_else(described);
    let why = blocks.iter().find(|block| block.lead.starts_with("Why:")).map_or("", |block| &block.lead);
    let said = format!("{} {why}", rule.or(front.get("name")).unwrap_or_default());
    Reading::of_one(
        if is_feedback { Kind::Decision } else { Kind::Note },
        &summary_of(said.trim()),
        &with_headings(blocks.iter()),
        "",
    )
}

/// A task of Backlog.md is an intent, so that nothing in it reads as a fact about the code.
pub(super) fn backlog_task(front: &FrontMatter, blocks: &[Block]) -> Reading {
    // One that was written by hand has a heading and labels in place of front matter.
    let status = || blocks.iter().find_map(|block| Some(block.lead.strip_prefix("Status:")?.trim().to_owned()));
    let heading = || blocks.iter().find_map(|block| Some(block.headings.first()?.1.clone()));
    let [title, status] =
        [front.get("title").or_else(heading), front.get("status").or_else(status)].map(Option::unwrap_or_default);
    let id = front.get("id").unwrap_or_else(|| "the task".to_owned());
    let description = blocks.iter().find(|block| block.is_under(&["description"])).map_or("", |block| &block.lead);
    issue([&id, &title, &status, description], &with_headings(blocks.iter()))
}

/// Returns the id and the reading of a line that beads wrote, or `None` if it is no such line.
pub(crate) fn beads_line(line: &Value) -> Option<(String, Reading)> {
    let field = |key: &str| line[key].as_str().unwrap_or("").trim();
    if field("_type") == "memory" {
        return Some((field("key").to_owned(), Reading::of_one(Kind::Note, &text::one_line(field("value")), "", "")));
    }
    if field("id").is_empty()
        || ["title", "status"].iter().all(|key| field(key).is_empty())
        || line.get("type").is_some()
        || line.get("summary").is_some()
    {
        return None;
    }
    let parts = [
        ("", "description"),
        ("Design: ", "design"),
        ("It is done when: ", "acceptance_criteria"),
        ("Notes: ", "notes"),
    ];
    let body: Vec<String> = parts
        .iter()
        .filter(|(_, key)| !field(key).is_empty())
        .map(|(label, key)| format!("{label}{}", field(key)))
        .collect();
    let description = field("description").split("\n\n").find(|paragraph| !paragraph.starts_with('#')).unwrap_or("");
    Some((field("id").to_owned(), issue([field("id"), field("title"), field("status"), description], &body.join("\n"))))
}

fn issue([id, title, status, description]: [&str; 4], body: &str) -> Reading {
    let status = status.to_lowercase();
    if FINISHED.split(' ').any(|word| status.starts_with(word)) {
        return Reading::of_ended("finished issue", text::one_line(&format!("{id} is {status}")));
    }
    let said = plain(
        &[title.trim_end_matches('.'), description]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(": "),
    );
    Reading::of_one(Kind::Intent, &summary_of(&said), &text::printable(body), title)
}

fn joined<'a>(items: impl Iterator<Item = &'a Block>) -> String {
    items.map(|item| item.lead.trim_end_matches(['.', ';', ','])).collect::<Vec<_>>().join("; ")
}

fn with_headings<'a>(blocks: impl Iterator<Item = &'a Block>) -> String {
    let (mut lines, mut last) = (Vec::new(), None);
    for block in blocks {
        let heading = block.headings.last().filter(|(level, _)| *level > 1);
        lines.extend(heading.filter(|_| heading != last).map(|(_, title)| format!("{}:", title.trim_end_matches(':'))));
        lines.push(block.text());
        last = heading;
    }
    lines.join("\n")
}
