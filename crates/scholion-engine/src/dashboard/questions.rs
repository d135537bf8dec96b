//! The questions that wait for an answer.

use scholion_model::{Repo, Result, Task, Time};

use crate::context::Context;
use crate::context::version::Version;
use crate::records::questions::{self, Question};
use crate::repos::location::Location;
use crate::workspaces::read;

#[derive(Clone)]
pub struct OpenQuestion {
    pub id: String,
    pub text: String,
    pub author: String,
    pub asked_at: Time,
    /// It is set for a question that was asked outside a task, unless `HEAD` was detached.
    pub branch: Option<String>,
    pub version: Version,
}

pub(crate) fn of_task(cx: &Context, task: &Task) -> Result<Vec<OpenQuestion>> {
    questions::of_task(cx, task).map(open_ones)
}

/// A repo that has no checkout on this machine has no branches to ask about.
pub(crate) fn of_branches(cx: &Context, repo: &Repo) -> Result<Vec<OpenQuestion>> {
    if !cx.store.has_branch_questions(&repo.id)? {
        return Ok(Vec::new());
    }
    let location = Location { repo: Some(repo.clone()), checkout: None };
    let Ok(working_copy) = read::working_copy(cx, &location, None) else { return Ok(Vec::new()) };
    questions::of_branches(cx, &working_copy).map(open_ones)
}

fn open_ones(all: Vec<Question>) -> Vec<OpenQuestion> {
    let view = |question: Question| OpenQuestion {
        id: question.label(),
        version: questions::version(&question.id, None),
        text: question.text,
        author: question.handoff.author,
        asked_at: question.handoff.created_at,
        branch: question.handoff.branch,
    };
    all.into_iter().filter(|question| question.answer.is_none()).map(view).collect()
}
