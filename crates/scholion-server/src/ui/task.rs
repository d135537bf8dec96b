//! One task: its goal, its timeline, and its diff with the records in the margin.

use maud::{Markup, html};
use scholion_engine::ShownRecord;
use scholion_engine::overview::{FilesThen, Happening, Listing, TaskPage};
use scholion_model::{Event, EventKind, Handoff, Result, TaskState, Verdict, short, text};

use super::forms::Subject;
use super::parts::{badge, empty, in_repo, pager, refusal, state, time, waits_on, words};
use super::record::{card, disputes};
use super::url::Url;
use super::visit::{View, Visit};
use super::{listing, review};

/// A file's diff starts folded if it changes more lines than this.
const MOST_UNFOLDED: usize = 150;
/// The list of files starts folded if there are more than this.
const MOST_LISTED: usize = 30;

pub(super) fn draw(visit: &Visit, repo: &str, slug: &str) -> Result<View> {
    if let Some(path) = visit.url.get("file") {
        return draw_diff(visit, repo, slug, path);
    }
    let page = visit.engine_for(Some(repo), Some(slug))?.task_page(visit.url.page("page"), visit.url.page("files"))?;
    let task = &page.task;
    let (repo, slug) = (&*task.repo, &*task.slug);
    let place = Subject { task: page.is_in_workspace.then_some(slug), ..Subject::of_repo(visit, repo) };
    let main = html! {
        div #live {
            p.crumbs { a href=(Url::to("/ui").with("repo", repo)) { (repo) } " / " (slug) }
            h1 { (task.title) }
            p.meta {
                (state(task))
                @if let Some(owner) = &task.owner { span.owner { (owner) } span { "generation " (task.generation) } }
                @for tag in &task.needs { span.tag { (tag) } }
                (waits_on(task))
                @if let Some(parent) = &task.parent { span { "builds on " a href=(Url::of_task(repo, parent)) { (parent) } } }
                @if let Some(commit) = &task.commit { code { (short(commit)) } }
                @if let Some(path) = &task.workspace { code { (path) } }
                @if !task.state.is_finished() { a href=(Url::to("/ui/packs").with("repo", repo).with("task", slug)) { "Its pack" } }
            }
            @if task.goal != task.title { p.goal { (task.goal) } }
            (review::draw(visit, &page))
            section data-key="changes" {
                h2 { "Changes" @if let Ok(files) = &page.changes { span.count { (files.total) } } }
                @match &page.changes {
                    _ if task.state == TaskState::Queued => (empty("Nobody has started it. An agent takes it with:", &in_repo(&format!("av claim {slug}"), repo))),
                    Ok(files) if files.total == 0 => (empty("It has changed no file yet.", "")),
                    Ok(files) => {
                        @if files.total > 1 { (file_list(visit, &page.files, files.page, files.total)) }
                        @for (position, file) in files.items.iter().enumerate() { (file_diff(place, slug, position, file)) }
                        (pager(&visit.url, "files", "changed files", files))
                    },
                    Err(error) => (refusal(error)),
                }
            }
            section data-key="timeline" {
                h2 { "Timeline" }
                ol.timeline { @for happening in &page.timeline.items { (timeline_item(place, &page, happening)) } }
                (pager(&visit.url, "page", "the timeline", &page.timeline))
            }
        }
    };
    Ok((task.title.clone(), main))
}

/// Draws the whole diff of one file.
fn draw_diff(visit: &Visit, repo: &str, slug: &str, path: &str) -> Result<View> {
    let (diff, is_in_workspace) = visit.engine_for(Some(repo), Some(slug))?.task_diff(path, visit.url.page("page"))?;
    let place = Subject { task: is_in_workspace.then_some(slug), ..Subject::of_repo(visit, repo) };
    let main = html! {
        div #live {
            p.crumbs { a href=(Url::to("/ui").with("repo", repo)) { (repo) } " / " a href=(Url::of_task(repo, slug)) { (slug) } }
            h1 { (path) }
            @for part in &diff.items { (listing::alone(place, part)) }
            (pager(&visit.url, "page", "the diff", &diff))
        }
    };
    Ok((path.to_owned(), main))
}

fn file_list(visit: &Visit, pages: &[Vec<(String, Option<String>)>], current: usize, total: usize) -> Markup {
    html! {
        details.files data-key="files" open[total <= MOST_LISTED] {
            summary { "Jump to one of " (text::counted(total, "file")) }
            ul {
                @for (files, page) in pages.iter().zip(1..) {
                    @let address = if page == current { String::new() } else { visit.url.with("files", page).to_string() };
                    @for (position, (path, fate)) in files.iter().enumerate() {
                        li { a href={ (address) "#file-" (position) } { code { (path) } } @if let Some(fate) = fate { " " span.quiet { (fate) } } }
                    }
                }
            }
        }
    }
}

fn file_diff(place: Subject<'_>, slug: &str, position: usize, file: &Listing) -> Markup {
    let is_large = file.added + file.removed > MOST_UNFOLDED;
    html! {
        details.listing id={ "file-" (position) } data-key=(file.path) open[!is_large] {
            summary { (listing::title(file)) @if is_large { span.quiet { "large" } } }
            (listing::passages(place, file, false))
            @if file.more_rows > 0 {
                a.more href=(Url::of_task(place.repo, slug).with("file", &file.path)) { "The whole diff has " (text::counted(file.more_rows, "more line")) " →" }
            }
        }
    }
}

fn timeline_item(place: Subject<'_>, page: &TaskPage, happening: &Happening) -> Markup {
    let (key, content) = match happening {
        Happening::Event(event) => (&event.id, event_line(event)),
        Happening::Check(check, files) => (&check.id, review::check_line(check, files)),
        Happening::Review(shown, files) => (&shown.id, verdict(shown, files)),
        Happening::Record(shown, Some(parts)) => (&shown.id, handoff(shown, parts)),
        Happening::Record(shown, None) => (&shown.id, card(place, shown, &page.details)),
    };
    html! { li data-key=(key) { (content) } }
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

fn verdict(shown: &ShownRecord, files: &FilesThen) -> Markup {
    let (said, tone) =
        if shown.verdict == Some(Verdict::Approved) { ("approved", "good") } else { ("changes requested", "warn") };
    html! {
        p.line {
            b { (shown.author) } (review::verdict_badge(said, tone, files)) span { (shown.summary) }
            (review::which_files(files)) (time(shown.created_at))
        }
        @if !shown.body.is_empty() { pre.card { (shown.body) } }
        (disputes(shown))
    }
}
