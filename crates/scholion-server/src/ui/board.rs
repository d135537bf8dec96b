//! Tasks by state, under what needs a person.

use maud::{Markup, html};
use scholion_engine::TaskView;
use scholion_engine::overview::{Attention, Column, Need, RepoBoard};
use scholion_model::{Result, TaskState, text};

use super::parts::{badge, command, empty, pager, state, task_link, time, words};
use super::url::Url;
use super::visit::{View, Visit};

const START: &str = "av task start --title \"…\" --goal \"…\"";

pub(super) fn draw(visit: &Visit) -> Result<View> {
    let page = visit.engine()?.board_page(visit.url.page("page"))?;
    let main = html! {
        div #live {
            h1.unseen { "Board" }
            section {
                h2 { "Needs you" span.count { (page.attention.total) } }
                @if page.attention.items.is_empty() {
                    p.calm { "Nothing is stuck, and no agent has a question." }
                }
                ul.needs { @for item in &page.attention.items { (need(item, page.repos.len() > 1)) } }
                (pager(&visit.url, "page", "what needs you", &page.attention))
            }
            @for repo in &page.repos { (repo_board(repo)) }
        }
    };
    Ok((if page.attention.total > 0 { format!("({}) Board", page.attention.total) } else { "Board".to_owned() }, main))
}

pub(super) fn draw_list(visit: &Visit) -> Result<View> {
    let column = visit.url.get("state").and_then(Column::from_name);
    let tasks = visit.engine()?.task_rows(column, visit.url.page("page"))?;
    let title = column.map_or("Tasks".to_owned(), |column| format!("Tasks: {}", words(column.as_str())));
    let main = html! {
        div #live {
            h1 { (title) span.count { (tasks.total) } }
            @if tasks.items.is_empty() { (empty("There are none. Start one with:", START)) }
            ul.rows {
                @for task in &tasks.items {
                    li { span.grow { (task_link(task)) } (state(task)) span.meta { span { (task.repo) } @if let Some(owner) = &task.owner { span { (owner) } } (time(task.active_at)) } }
                }
            }
            (pager(&visit.url, "page", "tasks", &tasks))
        }
    };
    Ok((title, main))
}

fn need(Attention { need, task, detail, command: next }: &Attention, names_repo: bool) -> Markup {
    let tone = match need {
        Need::Conflict => "bad",
        Need::Question => "info",
        _ => "warn",
    };
    html! {
        li class={ "card need " (tone) } {
            p.line { (badge(tone, need.as_str())) (task_link(task)) @if names_repo { span.quiet { (task.repo) } } }
            p { (text::cut_at_word(detail, 300)) }
            (command(next))
        }
    }
}

fn repo_board(RepoBoard { repo, columns }: &RepoBoard) -> Markup {
    html! {
        section {
            h2 { (repo) }
            @if columns.iter().all(|(_, tasks)| tasks.total == 0) {
                (empty("No tasks yet. Start one with:", START))
            } @else {
                div.columns {
                    @for (column, tasks) in columns {
                        section.column.bare[tasks.total == 0] {
                            h3.sentence { (words(column.as_str())) span.count { (tasks.total) } }
                            ul { @for task in &tasks.items { (card(task)) } }
                            @if tasks.pages > 1 {
                                a.more href=(Url::to("/ui/tasks").with("repo", repo).with("state", column)) { "All " (tasks.total) " →" }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn card(task: &TaskView) -> Markup {
    // Its column says the rest.
    let stands_out =
        task.lapsed || task.approved_by.is_some() || task.state.is_finished() || task.state == TaskState::Conflicted;
    html! {
        li.card.task {
            (task_link(task))
            @if stands_out || !task.needs.is_empty() {
                p.line { @if stands_out { (state(task)) } @for tag in &task.needs { span.tag { (tag) } } }
            }
            p.meta { @if let Some(owner) = &task.owner { span.owner { (owner) } } (time(task.active_at)) }
        }
    }
}
