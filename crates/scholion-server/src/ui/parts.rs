//! Pieces that several views share.

use maud::{Markup, html};
use scholion_engine::overview::{Listing, Paged, Sign};
use scholion_engine::{ShownRecord, TaskView};
use scholion_model::{Error, Freshness, TaskState, Time, text};

use super::url::Url;

/// The script turns it into an age.
pub(super) fn time(at: Time) -> Markup {
    html! { time datetime=(at) title=(at.minute()) { (at.minute()) } }
}

/// Returns a name from the store, as words.
pub(super) fn words(name: &str) -> String {
    name.replace('_', " ")
}

pub(super) fn badge(tone: &str, label: &str) -> Markup {
    html! { span class={ "badge " (tone) } { (label) } }
}

/// It wraps between words only, and never after a flag's dashes.
pub(super) fn command(line: &str) -> Markup {
    html! { code.command { @for word in line.split_inclusive(' ') { span { (word) } } } }
}

pub(super) fn empty(message: &str, next: &str) -> Markup {
    html! { div.empty { p { (message) } @if !next.is_empty() { (command(next)) } } }
}

pub(super) fn refusal(error: &Error) -> Markup {
    html! { div.empty { p.sentence { (error.message) } p.quiet.sentence { (error.hint) } } }
}

pub(super) fn task_link(task: &TaskView) -> Markup {
    html! { a href=(Url::of_task(&task.repo, &task.slug)) { (task.title) } }
}

pub(super) fn state(task: &TaskView) -> Markup {
    match task.state {
        TaskState::Conflicted => badge("bad", "conflicted"),
        _ if task.lapsed => badge("warn", "lapsed"),
        TaskState::InReview if task.approved_by.is_some() => badge("good", "approved"),
        TaskState::Merged => badge("good", "merged"),
        TaskState::Abandoned | TaskState::Queued => badge("plain", task.state.as_str()),
        state => badge("info", &words(state.as_str())),
    }
}

/// `key` is the parameter that holds this list's page.
pub(super) fn pager<T>(url: &Url, key: &str, what: &str, list: &Paged<T>) -> Markup {
    html! {
        @if list.pages > 1 {
            nav.pager aria-label={ "Pages of " (what) } {
                @if list.page > 1 { a rel="prev" href=(url.with(key, list.page - 1)) { "← Previous" } }
                span { "Page " (list.page) " of " (list.pages) }
                @if list.page < list.pages { a rel="next" href=(url.with(key, list.page + 1)) { "Next →" } }
            }
        }
    }
}

/// These are the links for a list whose length is not known.
pub(super) fn onward(what: &str, first: Option<Url>, next: Option<Url>) -> Markup {
    html! {
        @if first.is_some() || next.is_some() {
            nav.pager aria-label={ "Pages of " (what) } {
                @if let Some(first) = first { a href=(first) { "← First page" } }
                @if let Some(next) = next { a rel="next" href=(next) { "Next →" } }
            }
        }
    }
}

/// `task` names the task whose files a confirmation is of.
pub(super) fn record(repo: &str, task: Option<&str>, record: &ShownRecord) -> Markup {
    let freshness = match record.freshness {
        Freshness::Fresh if let Some(unseen) = record.unseen => Some(badge("plain", unseen.place())),
        Freshness::Fresh => None,
        Freshness::Moved => Some(badge("info", "moved")),
        Freshness::Changed => Some(badge("warn", "changed")),
        Freshness::Gone => Some(badge("bad", "gone")),
    };
    let file =
        |anchor: &str| Url::to("/ui/file").with("repo", repo).with("path", anchor.split(':').next().unwrap_or(anchor));
    html! {
        article class={ "record " (record.kind) } data-id=(record.id) data-repo=(repo) data-task=[task] {
            p.line {
                span.kind { (record.kind.in_words()) }
                @if let Some(freshness) = freshness { (freshness) }
                @if record.captured.is_some() { (badge("plain", "captured")) }
                @if record.is_disputed() { (badge("bad", "disputed")) }
                @if record.retired.is_some() { (badge("plain", "retired")) }
                @if record.superseded_by.is_some() { (badge("plain", "superseded")) }
                @if record.not_on_trunk.is_some() && !record.is_elsewhere() { (badge("plain", "not on trunk")) }
            }
            p.summary { (record.summary) }
            (disputes(record))
            @if !record.anchors.is_empty() {
                p.anchors {
                    @for anchor in record.anchors.iter().take(4) { a href=(file(anchor)) { (anchor) } }
                    @if record.anchors.len() > 4 { span.quiet { "+" (record.anchors.len() - 4) } }
                }
            }
            p.meta {
                span { (record.author) @if record.authenticated { " (authenticated)" } } (time(record.observed_at))
                @if let Some(slug) = record.task.as_ref().filter(|slug| Some(slug.as_str()) != task) { a href=(Url::of_task(repo, slug)) { (slug) } }
                @if let Some(source) = &record.source { span { "from " (source) } }
                code { (record.id) }
            }
            div.actions {
                @if record.superseded_by.is_none() {
                    form data-call="confirm" { button aria-label={ "Confirm " (record.id) } { "Confirm" } }
                    details data-key="dispute" {
                        summary aria-label={ "Dispute " (record.id) } { "Dispute" }
                        form data-call="dispute" {
                            input name="reason" aria-label="What is wrong with it" placeholder="What is wrong with it?" required;
                            button.primary { "Send" }
                        }
                    }
                }
                @if !record.body.is_empty() || record.error.is_some() {
                    details data-key="body" {
                        summary { "Details" }
                        @for part in [&record.body].into_iter().chain(&record.error).filter(|part| !part.is_empty()) { pre { (part) } }
                    }
                }
            }
            p.fault role="alert" {}
        }
    }
}

pub(super) fn disputes(record: &ShownRecord) -> Markup {
    html! {
        @for dispute in &record.disputes {
            p.dispute {
                b { (dispute.author) " disputes it: " } (text::cut_at_word(&dispute.reason, 600))
                @if let Some(name) = &dispute.answered_by { " (confirmed since by " (name) ")" }
            }
        }
    }
}

/// Code, with its records in the margin.
pub(super) fn listing(repo: &str, task: Option<&str>, listing: &Listing) -> Markup {
    html! {
        section.listing {
            header {
                code { (listing.path) }
                @if let Some(remark) = &listing.remark { span.quiet { (remark) } }
                @if listing.more_notes > 0 {
                    a href=(Url::to("/ui/memory").with("repo", repo).with("path", &listing.path)) { (text::counted(listing.more_notes, "older record")) }
                }
            }
            @for passage in &listing.passages {
                div.passage {
                    div.code {
                        @for row in &passage.rows {
                            @let (class, sign) = match row.sign {
                                Sign::Same => ("row", " "),
                                Sign::Added => ("row added", "+"),
                                Sign::Removed => ("row removed", "−"),
                                Sign::Gap => ("row gap", "⋯"),
                            };
                            div class=(class) {
                                span.number { @if matches!(row.sign, Sign::Same | Sign::Added) { (row.line) } }
                                span.sign { (sign) }
                                code { @for (highlight_kind, piece) in &row.pieces { @if let Some(highlight_kind) = highlight_kind { span class={ "ink-" (highlight_kind) } { (piece) } } @else { (piece) } } }
                            }
                        }
                    }
                    div.margin {
                        @for note in passage.notes.iter().take(3) { (record(repo, task, note)) }
                        @if passage.notes.len() > 3 {
                            details data-key=(passage.notes[3].id) {
                                summary { (text::counted(passage.notes.len() - 3, "more record")) }
                                @for note in &passage.notes[3..] { (record(repo, task, note)) }
                            }
                        }
                    }
                }
            }
        }
    }
}
