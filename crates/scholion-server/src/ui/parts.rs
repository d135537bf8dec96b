//! Pieces that several views share.

use maud::{Markup, html};
use scholion_engine::TaskView;
use scholion_engine::overview::Paged;
use scholion_model::{Error, TaskState, Time, text};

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

/// Returns the command as it works from any folder.
pub(super) fn in_repo(command: &str, repo: &str) -> String {
    format!("{command} --repo {}", text::shell_word(repo))
}

pub(super) fn waits_on(task: &TaskView) -> Markup {
    html! {
        @if !task.waits_on.is_empty() {
            span.quiet.line.waits { "Waits on" @for slug in &task.waits_on { " " a href=(Url::of_task(&task.repo, slug)) { (slug) } } }
        }
    }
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
        _ if task.merge_failed => badge("bad", "merge failed"),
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
