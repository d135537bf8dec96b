//! Tasks by state, and those that no agent will move on by itself.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use scholion_model::routing::{Board, Standing};
use scholion_model::{Check, EventKind, Repo, Result, Task, TaskState, named_enum, text};

use crate::context::Context;
use crate::context::process::last_lines;
use crate::dashboard::paged::Paged;
use crate::dashboard::questions::OpenQuestion;
use crate::dashboard::{inbox, questions};
use crate::ops::routing;
use crate::repos::location;
use crate::workspaces::task_view;
use crate::workspaces::task_view::TaskView;

const CARDS: usize = 6;
const NEEDS: usize = 6;
const ROWS: usize = 50;

named_enum! {
    /// The most pressing first.
    pub enum Need {
        Conflict = "Conflict",
        MergeFailed = "Merge failed",
        Lapsed = "Lapsed",
        Question = "Question",
        NoReviewer = "No reviewer",
        NoTeam = "No team",
        Blocked = "Blocked",
    }
}

named_enum! {
    pub enum Column {
        Queued = "queued",
        Open = "open",
        HandedOff = "handed_off",
        InReview = "in_review",
        Finished = "finished",
    }
}

pub struct Attention {
    pub need: Need,
    pub task: TaskView,
    pub detail: String,
    /// The next step, as a command.
    pub command: String,
    /// It is set if the need is for an answer.
    pub question: Option<OpenQuestion>,
}

pub struct RepoBoard {
    pub repo: String,
    pub columns: Vec<(Column, Paged<TaskView>)>,
    /// These were asked outside any task.
    pub questions: Vec<OpenQuestion>,
    /// This many captured records wait in the inbox.
    pub captured: usize,
}

pub struct BoardPage {
    pub attention: Paged<Attention>,
    pub repos: Vec<RepoBoard>,
}

impl Column {
    fn of(state: TaskState) -> Self {
        match state {
            TaskState::Queued => Self::Queued,
            TaskState::Open | TaskState::Conflicted => Self::Open,
            TaskState::HandedOff => Self::HandedOff,
            TaskState::InReview => Self::InReview,
            TaskState::Merged | TaskState::Abandoned => Self::Finished,
        }
    }
}

/// `page` is of what needs a person.
pub(crate) fn board_page(cx: &Context, page: usize) -> Result<BoardPage> {
    let location = location::locate(cx)?;
    let repos = location::repos_in_reach(cx, &location)?;
    cx.store.read(|| {
        let tasks = tasks_by_activity(cx, &repos)?;
        let of_repo = |repo: &Repo| {
            let column = |&column: &Column| {
                let tasks = tasks.iter().filter(|task| task.repo_id == repo.id && Column::of(task.state) == column);
                Ok((column, Paged::of(tasks.collect(), 1, CARDS, |task| task_view::task_view(cx, task))?))
            };
            Ok(RepoBoard {
                repo: repo.name.clone(),
                columns: Column::ALL.iter().map(column).collect::<Result<_>>()?,
                questions: questions::of_branches(cx, repo)?,
                captured: inbox::waiting(cx, repo)?.len(),
            })
        };
        Ok(BoardPage {
            attention: self::attention(cx, &repos, page)?,
            repos: repos.iter().map(of_repo).collect::<Result<_>>()?,
        })
    })
}

/// The most recently active comes first.
pub(crate) fn task_rows(cx: &Context, column: Option<Column>, page: usize) -> Result<Paged<TaskView>> {
    let mut tasks = tasks_by_activity(cx, &location::repos_in_reach(cx, &location::locate(cx)?)?)?;
    tasks.retain(|task| column.is_none_or(|column| column == Column::of(task.state)));
    Paged::of(tasks, page, ROWS, |task| task_view::task_view(cx, &task))
}

fn tasks_by_activity(cx: &Context, repos: &[Repo]) -> Result<Vec<Task>> {
    let mut tasks = cx.store.tasks()?;
    tasks.retain(|task| repos.iter().any(|repo| repo.id == task.repo_id));
    tasks.sort_by_key(|task| Reverse(task.active_at.max(task.state_at)));
    Ok(tasks)
}

fn attention(cx: &Context, repos: &[Repo], page: usize) -> Result<Paged<Attention>> {
    let board = routing::board(cx, BTreeMap::new())?;
    let asking = repos.iter().map(|repo| cx.store.tasks_with_questions(&repo.id)).collect::<Result<Vec<_>>>()?.concat();
    let mut found = Vec::new();
    for task in board.tasks.iter().filter(|task| repos.iter().any(|repo| repo.id == task.repo_id)) {
        found.extend(stuck(&board, task).map(|(need, detail, command)| (need, task.clone(), detail, command, None)));
    }
    // A question outlasts its task's merge.
    for id in asking {
        let Some(task) = cx.store.task(&id)?.filter(|task| task.state != TaskState::Abandoned) else { continue };
        for question in questions::of_task(cx, &task)? {
            let answer = format!("av answer {} \"ANSWER\"", question.id);
            found.push((Need::Question, task.clone(), question.text.clone(), answer, Some(question)));
        }
    }
    found.sort_by_key(|(need, task, .., question)| (*need, question.as_ref().map_or(task.state_at, |it| it.asked_at)));
    Paged::of(found, page, NEEDS, |(need, task, detail, command, question)| {
        let detail = if need == Need::MergeFailed { why_merge_failed(cx, &task)? } else { detail };
        let task = task_view::task_view(cx, &task)?;
        let command = format!("{command} --repo {}", text::shell_word(&task.repo));
        Ok(Attention { need, task, detail, command, question })
    })
}

/// Only a failed check or hook is stored. The merge itself says any other reason.
pub(crate) fn why_merge_failed(cx: &Context, task: &Task) -> Result<String> {
    let submit = cx.store.events_of(&task.id)?.into_iter().rfind(|event| event.kind == EventKind::Submitted);
    let is_of_this_merge = |check: &Check| check.on_merge && submit.as_ref().is_none_or(|it| check.created_at >= it.at);
    Ok(match cx.store.checks(&task.id)?.into_iter().rfind(is_of_this_merge).filter(|check| !check.passed()) {
        Some(check) => {
            let command = text::cut_at_word(&check.command, 80);
            format!("On the merged files, `{command}` {}: {}", check.outcome(), last_lines(&check.output))
        }
        None => "The merge was refused for a fault in its files. Trying it again gives the reason.".to_owned(),
    })
}

fn stuck(board: &Board, task: &Task) -> Option<(Need, String, String)> {
    let (slug, owner) = (&task.slug, task.owner.as_deref().unwrap_or("nobody"));
    let is_uncovered = || !task.needs.is_empty() && !board.profiles.iter().any(|profile| profile.covers(&task.needs));
    Some(match task.state {
        TaskState::Conflicted => {
            let paths = task.conflicts.as_ref().map_or(String::new(), |conflicts| text::listed(&conflicts.paths, 4));
            (
                Need::Conflict,
                format!("It conflicts with trunk in {paths}"),
                format!("av sync --task {slug} --agent {}", text::shell_word(owner)),
            )
        }
        TaskState::Open if task.is_lapsed(board.now) => {
            // Whoever claims a task may no longer review it, so the claim is made in its owner's name.
            let detail = format!("Its owner, {owner}, has stopped writing. Start {owner} again, and give it back:");
            (Need::Lapsed, detail, format!("av claim {slug} --agent {}", text::shell_word(owner)))
        }
        TaskState::InReview if task.is_returned => {
            (Need::MergeFailed, String::new(), format!("av sync --task {slug} --agent {}", text::shell_word(owner)))
        }
        TaskState::InReview
            if task.approval.is_none() && !board.known.iter().any(|agent| board.may_review(task, agent)) =>
        {
            (
                Need::NoReviewer,
                "No other agent is known that may review it".to_owned(),
                format!("av review {slug} --approve"),
            )
        }
        TaskState::Queued | TaskState::HandedOff if is_uncovered() => (
            Need::NoTeam,
            format!("No team's profile covers {}", task.needs.join(", ")),
            format!("av agent set NAME --can {}", text::shell_word(&task.needs.join(","))),
        ),
        TaskState::Queued if !task.after.is_empty() => {
            let Standing::Waiting(before) = board.standing(task) else { return None };
            let abandoned = before.iter().find(|other| other.state == TaskState::Abandoned)?;
            (
                Need::Blocked,
                format!("It waits on {}, which was abandoned", abandoned.slug),
                format!("av post --amend {slug} --after ''"),
            )
        }
        _ => return None,
    })
}
