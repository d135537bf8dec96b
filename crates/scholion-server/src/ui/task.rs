//! One task: its goal, its timeline, and its diff with the records in the margin.

use maud::{Markup, html};
use scholion_engine::ShownRecord;
use scholion_engine::overview::{Happening, TaskPage};
use scholion_model::{Event, EventKind, Handoff, Result, TaskState, Verdict, short};

use super::parts::{badge, disputes, empty, listing, pager, record, refusal, state, time, words};
use super::url::Url;
use super::visit::{View, Visit};

pub(super) fn draw(visit: &Visit, repo: &str, slug: &str) -> Result<View> {
    let TaskPage { task, timeline, changes } =
        visit.engine_for(Some(repo), Some(slug))?.task_page(visit.url.page("page"), visit.url.page("files"))?;
    let (repo, slug) = (&*task.repo, &*task.slug);
    let main = html! {
        div #live {
            p.crumbs { a href=(Url::to("/ui").with("repo", repo)) { (repo) } " / " (slug) }
            h1 { (task.title) }
            p.meta {
                (state(&task))
                @if let Some(owner) = &task.owner { span.owner { (owner) } span { "generation " (task.generation) } }
                @for tag in &task.needs { span.tag { (tag) } }
                @if let Some(commit) = &task.commit { code { (short(commit)) } }
                @if let Some(path) = &task.workspace { code { (path) } }
                @if !task.state.is_finished() { a href=(Url::to("/ui/packs").with("repo", repo).with("task", slug)) { "Its pack" } }
            }
            @if task.goal != task.title { p.goal { (task.goal) } }
            section {
                h2 { "Timeline" }
                ol.timeline {
                    @for happening in &timeline.items {
                        li {
                            @match happening {
                                Happening::Event(event) => (event_line(event)),
                                Happening::Record(shown, Some(parts)) => (handoff(shown, parts)),
                                Happening::Record(shown, None) => @match shown.verdict {
                                    Some(verdict) => (review(shown, verdict)),
                                    None => (record(repo, Some(slug), shown)),
                                },
                            }
                        }
                    }
                }
                (pager(&visit.url, "page", "the timeline", &timeline))
            }
            section {
                h2 { "Changes" @if let Ok(files) = &changes { span.count { (files.total) } } }
                @match &changes {
                    _ if task.state == TaskState::Queued => (empty("Nobody has started it. An agent takes it with:", &format!("av claim {slug}"))),
                    Ok(files) if files.total == 0 => (empty("It has changed no file yet.", "")),
                    Ok(files) => {
                        @for file in &files.items { (listing(repo, Some(slug), file)) }
                        (pager(&visit.url, "files", "changed files", files))
                    },
                    Err(error) => (refusal(error)),
                }
            }
        }
    };
    Ok((task.title.clone(), main))
}

pub(super) fn event_badge(kind: EventKind) -> Markup {
    let tone = match kind {
        EventKind::Conflicted | EventKind::Forced => "bad",
        EventKind::ChangesRequested | EventKind::ApprovalVoid | EventKind::Undone => "warn",
        EventKind::Approved | EventKind::Merged | EventKind::Closed => "good",
        kind if kind.changes_hands() => "info",
        _ => "plain",
    };
    badge(tone, &words(kind.as_str()))
}

fn event_line(event: &Event) -> Markup {
    html! { p.line { b { (event.agent) } (event_badge(event.kind)) span { (event.detail) } (time(event.at)) } }
}

fn handoff(shown: &ShownRecord, parts: &Handoff) -> Markup {
    let parts = [
        ("Remaining", &parts.remaining),
        ("Done", &parts.done),
        ("Broken", &parts.broken),
        ("Questions", &parts.questions),
    ];
    html! {
        p.line { b { (shown.author) } (event_badge(EventKind::HandedOff)) (time(shown.created_at)) }
        dl.card.parts { @for (label, text) in parts.iter().filter(|(_, text)| !text.is_empty()) { dt { (label) } dd { (text) } } }
        (disputes(shown))
    }
}

fn review(shown: &ShownRecord, verdict: Verdict) -> Markup {
    let kind = if verdict == Verdict::Approved { EventKind::Approved } else { EventKind::ChangesRequested };
    html! {
        p.line { b { (shown.author) } (event_badge(kind)) span { (shown.summary) } (time(shown.created_at)) }
        @if !shown.body.is_empty() { pre.card { (shown.body) } }
        (disputes(shown))
    }
}
