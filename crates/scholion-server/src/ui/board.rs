//! Tasks by state, under what needs a person.

use maud::{Markup, html};
use scholion_engine::TaskView;
use scholion_engine::overview::{Attention, Column, Need, OpenQuestion, RepoBoard};
use scholion_model::record::describe_branch;
use scholion_model::{Result, TaskState, text};

use super::forms;
use super::parts::{badge, command, empty, in_repo, pager, state, task_link, time, waits_on, words};
use super::url::Url;
use super::visit::{View, Visit};

pub(super) const START: &str = "av task start --title \"…\" --goal \"…\"";

pub(super) fn draw(visit: &Visit) -> Result<View> {
    let page = visit.engine()?.board_page(visit.url.page("page"))?;
    let count = page.attention.total + page.repos.iter().map(|repo| repo.questions.len()).sum::<usize>();
    let main = html! {
        div #live {
            h1.unseen { "Board" }
            section {
                h2 { "Needs you" span.count { (count) } }
                @if count == 0 { p.calm { "Nothing is stuck, and no agent has a question." } }
                ul.needs {
                    @for item in &page.attention.items { (need(visit, item, page.repos.len() > 1)) }
                    @for repo in page.repos.iter().filter(|_| page.attention.page == 1) {
                        @for question in &repo.questions { (branch_question(visit, &repo.repo, question)) }
                    }
                }
                (pager(&visit.url, "page", "what needs you", &page.attention))
            }
            @for repo in &page.repos { (repo_board(visit, repo)) }
        }
    };
    Ok((if count > 0 { format!("({count}) Board") } else { "Board".to_owned() }, main))
}

pub(super) fn draw_list(visit: &Visit) -> Result<View> {
    let column = visit.url.get("state").and_then(Column::from_name);
    let tasks = visit.engine()?.task_rows(column, visit.url.page("page"))?;
    let title = column.map_or("Tasks".to_owned(), |column| format!("Tasks: {}", words(column.as_str())));
    let main = html! {
        div #live {
            h1 { (title) span.count { (tasks.total) } }
            @if tasks.items.is_empty() { (empty("There are none. Start one with:", &in_repo(START, visit.one_repo()))) }
            ul.rows {
                @for task in &tasks.items {
                    li data-key=(task.id) { span.grow { (task_link(task)) } (waits_on(task)) (state(task)) span.meta { span { (task.repo) } @if let Some(owner) = &task.owner { span { (owner) } } (time(task.active_at)) } }
                }
            }
            (pager(&visit.url, "page", "tasks", &tasks))
        }
    };
    Ok((title, main))
}

fn need(
    visit: &Visit,
    Attention { need, task, detail, command: next, question }: &Attention,
    names_repo: bool,
) -> Markup {
    let tone = match need {
        Need::Conflict | Need::MergeFailed => "bad",
        Need::Question => "info",
        _ => "warn",
    };
    let key = question.as_ref().map_or(format!("{need} {}", task.id), |question| question.id.clone());
    html! {
        li class={ "card need " (tone) } data-key=(key) data-item {
            p.line { (badge(tone, need.as_str())) (task_link(task)) @if names_repo { span.quiet { (task.repo) } } }
            p { (text::cut_at_word(detail, 600)) }
            @match question {
                Some(question) if visit.viewer.may_act => (forms::answer(visit, &task.repo, question)),
                _ => (command(next)),
            }
            @if *need == Need::NoReviewer { a href=(Url::of_task(&task.repo, &task.slug)) { "Review it here →" } }
        }
    }
}

fn branch_question(visit: &Visit, repo: &str, question: &OpenQuestion) -> Markup {
    let branch = question.branch.as_deref().map_or("no branch".to_owned(), describe_branch);
    html! {
        li.card.need.info data-key=(question.id) data-item {
            p.line { (badge("info", "Question")) span { b { (question.author) } " on " (branch) " of " (repo) } }
            p { (text::cut_at_word(&question.text, 600)) }
            (forms::answer(visit, repo, question))
        }
    }
}

fn repo_board(visit: &Visit, RepoBoard { repo, columns, captured, .. }: &RepoBoard) -> Markup {
    html! {
        section data-key=(repo) {
            div.heading {
                h2 { (repo) }
                @if *captured > 0 { a.quiet href=(Url::to("/ui/inbox").with("repo", repo)) { (text::counted(*captured, "captured record")) " to look at" } }
                (forms::queue_work(visit, repo))
            }
            @if columns.iter().all(|(_, tasks)| tasks.total == 0) {
                (empty("No tasks yet. Start one with:", &in_repo(START, repo)))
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
    let stands_out = task.lapsed
        || task.merge_failed
        || task.approved_by.is_some()
        || task.state.is_finished()
        || task.state == TaskState::Conflicted;
    html! {
        li.card.task data-key=(task.id) {
            (task_link(task))
            @if stands_out || !task.needs.is_empty() {
                p.line { @if stands_out { (state(task)) } @for tag in &task.needs { span.tag { (tag) } } }
            }
            (waits_on(task))
            p.meta { @if let Some(owner) = &task.owner { span.owner { (owner) } } (time(task.active_at)) }
        }
    }
}
