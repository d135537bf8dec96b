//! A record, with what has become of its code and what can be done about it.

use maud::{Markup, html};
use scholion_engine::ShownRecord;
use scholion_engine::overview::{AnchorDetails, Details, FILE_LINES, RecordDetails};
use scholion_model::{Freshness, Kind, text};

use super::actions::{Action, NO_CODE, OTHER_CODE};
use super::forms::{Subject, line_and_button};
use super::parts::{badge, time};
use super::url::Url;

const MOST_ANCHORS: usize = 4;

/// `place` has the repo, and the task whose files the record is judged against.
pub(super) fn card(place: Subject<'_>, record: &ShownRecord, details: &Details) -> Markup {
    let Some(details) = details.get(&record.id) else { return html! {} };
    let subject = Subject { id: Some(&record.id), seen: Some(&details.version), ..place };
    let confirm = if record.retired.is_some() { "Bring back" } else { "Confirm" };
    html! {
        article class={ "record " (record.kind) } data-key=(record.id) data-item {
            (facts(place, record, details))
            div.actions {
                @if record.superseded_by.is_none() {
                    (confirmation(subject, details, confirm))
                    (subject.folded(Action::Dispute, "Dispute", line_and_button("What is wrong with it?", "Send")))
                    @if record.retired.is_none() && record.verdict.is_none() {
                        (subject.folded(Action::Retire, "Retire", line_and_button("Why is it over?", "Retire it")))
                    }
                }
            }
        }
    }
}

/// Returns all that there is to read of a record.
pub(super) fn facts(place: Subject<'_>, record: &ShownRecord, details: &RecordDetails) -> Markup {
    let changed: Vec<_> = details.anchors.iter().filter(|anchor| anchor.freshness == Freshness::Changed).collect();
    let has_more = !record.body.is_empty() || record.error.is_some() || !details.kept_diff.is_empty();
    html! {
        (heading(record))
        p.summary { (record.summary) }
        (disputes(record))
        @if let Some(retired) = &record.retired { p.quiet data-key="retired" { "Retired by " (retired.author) ": " (retired.reason) } }
        @if !details.anchors.is_empty() {
            p.anchors {
                @for anchor in details.anchors.iter().take(MOST_ANCHORS) { (anchor_link(place, anchor)) }
                @if details.anchors.len() > MOST_ANCHORS { span.quiet { "+" (details.anchors.len() - MOST_ANCHORS) } }
            }
        }
        @if !changed.is_empty() {
            div.since data-key="since" {
                @for anchor in changed {
                    p.quiet { "What has changed in " code { (anchor.name) } " since it was recorded" }
                    @if anchor.change.is_empty() { p.quiet { "There is no text to compare: the file is private, binary or large, or its old form was not kept." } }
                    @else { (diff(&anchor.change)) }
                }
            }
        }
        @if has_more {
            details.more data-key="more" {
                summary { @if record.kind == Kind::Attempt { "What was tried" } @else { "Details" } }
                @if !record.body.is_empty() { pre { (record.body) } }
                @if let Some(error) = &record.error { p.quiet { "It printed" } pre { (error) } }
                @for part in &details.kept_diff {
                    p.quiet { "The change that failed, in " code { (part.path) @if let Some(symbol) = &part.symbol { ":" (symbol) } } }
                    (diff(&part.diff))
                }
            }
        }
        p.meta data-key="meta" {
            span { (record.author) @if record.authenticated { " (authenticated)" } } (time(record.observed_at))
            @if let Some(slug) = record.task.as_ref().filter(|slug| Some(slug.as_str()) != place.task) { a href=(Url::of_task(place.repo, slug)) { (slug) } }
            @if let Some(source) = &record.source { span { "from " (source) } }
            a href=(Url::of_record(place.repo, &record.id)) { code { (record.id) } }
        }
    }
}

/// Returns the record's kind, and every reason to doubt it.
pub(super) fn heading(record: &ShownRecord) -> Markup {
    html! {
        p.line {
            span.kind { (record.kind.in_words()) }
            @match record.freshness {
                Freshness::Fresh => @if let Some(unseen) = record.unseen { (badge("plain", unseen.place())) },
                Freshness::Moved => (badge("info", "moved")),
                Freshness::Changed => (badge("warn", "changed")),
                Freshness::Gone => (badge("bad", "gone")),
            }
            @if record.captured.is_some() { (badge("plain", "captured")) }
            @if record.is_disputed() { (badge("bad", "disputed")) }
            @if record.retired.is_some() { (badge("plain", "retired")) }
            @if record.superseded_by.is_some() { (badge("plain", "superseded")) }
            @if record.not_on_trunk.is_some() && !record.is_elsewhere() { (badge("plain", "not on trunk")) }
        }
    }
}

pub(super) fn disputes(record: &ShownRecord) -> Markup {
    html! {
        @for (position, dispute) in record.disputes.iter().enumerate() {
            p.dispute data-key={ "dispute " (position) } {
                b { (dispute.author) " disputes it: " } (text::cut_at_word(&dispute.reason, 600))
                @if let Some(name) = &dispute.answered_by { " (confirmed since by " (name) ")" }
            }
        }
    }
}

/// One click confirms a record, unless some of its code is gone.
pub(super) fn confirmation(subject: Subject<'_>, details: &RecordDetails, label: &str) -> Markup {
    if details.anchors.iter().any(is_gone) {
        return subject.folded(
            Action::Confirm,
            label,
            html! { (anchor_choices(details)) button.primary { (label) " it" } },
        );
    }
    subject.form(Action::Confirm, html! { button aria-label={ (label) " " (subject.id.unwrap_or("")) } { (label) } })
}

/// Asks what becomes of each anchor that is gone.
pub(super) fn anchor_choices(details: &RecordDetails) -> Markup {
    // A record that is left with no anchor keeps the file of one, if that is there.
    let may_drop = |anchor: &AnchorDetails| !anchor.has_file || !details.anchors.iter().all(is_gone);
    html! {
        @for (position, anchor) in details.anchors.iter().enumerate().filter(|_| details.anchors.iter().any(is_gone)) {
            @let name = format!("anchor-{position}");
            @if is_gone(anchor) {
                fieldset.wide {
                    legend { code { (anchor.name) } " is gone. What should become of this anchor?" }
                    @if may_drop(anchor) { label.choice { input type="radio" name=(name) value=(NO_CODE) required; "Drop it" } }
                    @if anchor.has_file { label.choice { input type="radio" name=(name) value=(anchor.path) required; "Use the whole file" } }
                    label.choice { input type="radio" name=(name) value=(OTHER_CODE) required; "Use other code" }
                    input name={ "other-" (position) } aria-label="The other code" placeholder="path/file.py:symbol";
                }
            } @else {
                input type="hidden" name=(name) value=(anchor.name);
            }
        }
    }
}

fn is_gone(anchor: &AnchorDetails) -> bool {
    anchor.freshness == Freshness::Gone
}

fn anchor_link(place: Subject<'_>, anchor: &AnchorDetails) -> Markup {
    let page = |path: &str| Url::to(path).with("repo", place.repo).with("path", &anchor.path);
    let file = page("/ui/file").with("task", place.task.unwrap_or(""));
    let address = match anchor.line {
        _ if anchor.is_folder => page("/ui/memory").to_string(),
        Some(line) if line as usize > FILE_LINES => {
            format!("{}#L{line}", file.with("page", (line as usize).div_ceil(FILE_LINES)))
        }
        Some(line) => format!("{file}#L{line}"),
        None => file.to_string(),
    };
    html! { a href=(address) { (anchor.name) } }
}

/// `text` is a unified diff without line numbers.
fn diff(text: &str) -> Markup {
    html! {
        pre.diff {
            @for line in text.lines() {
                @if line == "@@" { span.gap { "⋯\n" } }
                @else { span.added[line.starts_with('+')].removed[line.starts_with('-')] { (line) "\n" } }
            }
        }
    }
}
