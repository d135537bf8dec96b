//! Who is full and who is idle, and the backlog.

use maud::{Markup, html};
use scholion_engine::overview::Team;
use scholion_model::{Result, TaskState};

use super::parts::{badge, empty, pager, state, task_link};
use super::url::Url;
use super::visit::{View, Visit};

pub(super) fn draw(visit: &Visit) -> Result<View> {
    let page = visit.engine()?.teams_page(visit.url.page("teams"), visit.url.page("page"))?;
    let main = html! {
        div #live {
            h1 { "Teams" span.count { (page.teams.total) } }
            @if page.teams.items.is_empty() {
                (empty("No agent has a profile or a task yet. Describe one with:", "av agent set codex --best tests --cost 2 --max-open 2"))
            }
            ul.teams { @for item in &page.teams.items { (team(item)) } }
            (pager(&visit.url, "teams", "teams", &page.teams))
            section {
                h2 { "Backlog" span.count { (page.backlog.total) } }
                @if page.backlog.items.is_empty() { (empty("Nothing is waiting. Queue work with:", "av post --title \"…\" --goal \"…\"")) }
                ol.rows {
                    @for item in &page.backlog.items {
                        li {
                            span.grow.line {
                                (task_link(&item.task))
                                @if item.task.state == TaskState::HandedOff { (state(&item.task)) }
                                @for tag in &item.task.needs { span.tag { (tag) } }
                                @if visit.repos.len() > 1 { span.quiet { (item.task.repo) } }
                            }
                            @if item.waits_on.is_empty() {
                                span.quiet.sentence { (item.status) }
                            } @else {
                                span.quiet.line { "Waits on" @for slug in &item.waits_on { a href=(Url::of_task(&item.task.repo, slug)) { (slug) } } }
                            }
                        }
                    }
                }
                (pager(&visit.url, "page", "the backlog", &page.backlog))
            }
        }
    };
    Ok(("Teams".to_owned(), main))
}

fn team(Team { profile, has_profile, open }: &Team) -> Markup {
    let load = match profile.max_open {
        Some(cap) if open.total >= cap as usize => badge("warn", "full"),
        _ if open.total == 0 => badge("plain", "idle"),
        _ => badge("good", "working"),
    };
    let tags = |tags: &[String]| html! { dd.line { @for tag in tags { span.tag { (tag) } } } };
    html! {
        li.card.team {
            div.line { h2.grow { (profile.name) } (load) }
            p.line {
                @match profile.max_open {
                    Some(cap) => { progress value=(open.total) max=(cap.max(1)) aria-label="Open tasks against the cap" {} span { (open.total) " of " (cap) " open" } },
                    None => span { (open.total) " open, no cap" },
                }
            }
            @if *has_profile {
                dl.parts {
                    @if !profile.best.is_empty() { dt { "Best at" } (tags(&profile.best)) }
                    @if !profile.can.is_empty() { dt { "Can do" } (tags(&profile.can)) }
                    dt { "Cost" } dd { (profile.cost) }
                }
            } @else {
                p.quiet { "It has no profile, so it takes untagged work." }
            }
            ul.held {
                @for task in &open.items { li { (task_link(task)) } }
                @if open.pages > 1 { li.quiet { "and " (open.total - open.items.len()) " more" } }
            }
        }
    }
}
