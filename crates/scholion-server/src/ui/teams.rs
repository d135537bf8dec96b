//! Who is full and who is idle, and the backlog.

use maud::{Markup, html};
use scholion_engine::overview::Team;
use scholion_model::{Result, TaskState, text};

use super::forms;
use super::parts::{badge, empty, in_repo, pager, state, task_link, waits_on};
use super::visit::{View, Visit};

pub(super) fn draw(visit: &Visit) -> Result<View> {
    let page = visit.engine()?.teams_page(visit.url.page("teams"), visit.url.page("page"))?;
    let main = html! {
        div #live {
            h1 { "Teams" span.count { (page.teams.total) } }
            p.quiet.intro { "Work goes first to the team that is best at what it needs, and then to the cheapest. A full team is offered nothing new." }
            @if page.teams.items.is_empty() {
                (empty("No agent has a profile or a task yet. Describe one with:", "av agent set codex --best tests --cost 2 --max-open 2"))
            }
            ul.teams { @for item in &page.teams.items { (team(item)) } }
            (pager(&visit.url, "teams", "teams", &page.teams))
            section {
                div.heading {
                    h2 { "Backlog" span.count { (page.backlog.total) } }
                    // With several repos in view, the board has a form for each.
                    @if visit.repos.len() == 1 || visit.url.get("repo").is_some() { (forms::queue_work(visit, visit.one_repo())) }
                }
                @if page.backlog.items.is_empty() { (empty("Nothing is waiting. Queue work with:", &in_repo("av post --title \"…\" --goal \"…\"", visit.one_repo()))) }
                ol.rows {
                    @for item in &page.backlog.items {
                        li data-key=(item.task.id) {
                            span.grow.line {
                                (task_link(&item.task))
                                @if item.task.state == TaskState::HandedOff { (state(&item.task)) }
                                @for tag in &item.task.needs { span.tag { (tag) } }
                                @if visit.repos.len() > 1 { span.quiet { (item.task.repo) } }
                            }
                            @if item.waits_on.is_empty() {
                                span.quiet.sentence { (item.status) }
                            } @else {
                                (waits_on(&item.task))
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
        Some(cap) if open.total >= cap as usize => badge("warn", "Full"),
        _ if open.total == 0 => badge("plain", "Idle"),
        _ => badge("good", "Working, has room"),
    };
    let tags = |tags: &[String]| html! { dd.line { @for tag in tags { span.tag { (tag) } } } };
    html! {
        li.card.team data-key=(profile.name) {
            div.line { h2.grow { (profile.name) } (load) }
            p.line {
                @match profile.max_open {
                    Some(cap) => { progress value=(open.total) max=(cap.max(1)) aria-label="Tasks in hand, of the most that it takes" {} span { (text::counted(open.total, "task")) ", takes up to " (cap) } },
                    None => span { (text::counted(open.total, "task")) ", takes any number" },
                }
            }
            @if *has_profile {
                dl.parts {
                    @if !profile.best.is_empty() { dt { "Best at" } (tags(&profile.best)) }
                    @if !profile.can.is_empty() { dt { "Also does" } (tags(&profile.can)) }
                    dt { "Cost" } dd { (profile.cost) span.quiet { " (lower goes first)" } }
                }
            } @else {
                p.quiet { "It has no profile, so it takes only work that needs no skill." }
            }
            ul.held {
                @for task in &open.items { li { (task_link(task)) } }
                @if open.pages > 1 { li.quiet { "and " (open.total - open.items.len()) " more" } }
            }
        }
    }
}
