//! Listing the open questions, and answering one.

use schemars::JsonSchema;
use scholion_model::{Code, Error, EventKind, Kind, Record, Result, Task, TaskState, Time, limits, record, text};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::ops::search::RecordsReply;
use crate::records::questions::Question;
use crate::records::reader::Reader;
use crate::records::{draft, questions, storing};
use crate::repos::location;
use crate::workspaces::{current_task, fence, read};

/// An answer's summary repeats this much of its question, so that it makes sense alone.
const QUESTION_CHARS: usize = 80;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AnswerRequest {
    pub id: String,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct QuestionsReply {
    /// The oldest comes first.
    pub questions: Vec<QuestionView>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct QuestionView {
    pub id: String,
    pub text: String,
    pub author: String,
    pub created_at: Time,
    /// The slug of its task.
    pub task: Option<String>,
    pub branch: Option<String>,
}

/// Returns the open questions of the task that the caller names, or else of every task and branch in reach.
pub(crate) fn list_questions(cx: &Context) -> Result<QuestionsReply> {
    let named =
        cx.caller.task.as_ref().map(|name| current_task::task_named(cx, &location::locate(cx)?, name)).transpose()?;
    let is_listed = |(question, task): &(Question, Option<Task>)| {
        question.answer.is_none()
            && named.as_ref().is_none_or(|named| task.as_ref().is_some_and(|task| task.id == named.id))
    };
    let view = |(question, task): (Question, Option<Task>)| {
        let (id, Record { author, created_at, branch, .. }) = (question.label(), question.handoff);
        QuestionView { id, text: question.text, author, created_at, task: task.map(|task| task.slug), branch }
    };
    Ok(QuestionsReply { questions: all_questions(cx)?.into_iter().filter(is_listed).map(view).collect() })
}

/// Anyone may answer. The answer is a decision of the task or the branch that asked, and replaces an earlier answer.
pub(crate) fn answer(cx: &Context, request: &AnswerRequest) -> Result<RecordsReply> {
    limits::check_text("the answer", &request.text)?;
    let said = cx.redacted(request.text.trim());
    if text::one_line(&said).is_empty() {
        return Err(Error::bad_input("the answer is empty", "av answer ID \"the answer, and why\""));
    }
    let (question, task) = question_named(cx, &request.id)?;
    let asked = format!("\"{}\"", text::cut_at_word(&question.text, QUESTION_CHARS));
    let body = if question.text.chars().count() > QUESTION_CHARS {
        format!("The question: {}", question.text)
    } else {
        String::new()
    };
    let fitted = record::fit("answer", &format!("{asked} {said}"), &body, limits::SUMMARY_CHARS)?;
    limits::check_text("the answer", &fitted.body)?;
    let Record { repo_id, branch, base, head, .. } = question.handoff;
    let repo = cx.store.repo(&repo_id)?.ok_or_else(|| Error::not_found("its repo is gone", "see `av repo list`"))?;
    let blank = draft::blank_record(cx, &repo, task.as_ref(), Kind::Decision, fitted.summary, fitted.body);
    let new = Record {
        branch,
        base,
        head,
        supersedes: question.answer.map(|old| old.id),
        answers: Some(question.id.clone()),
        ..blank
    };
    cx.store.write(|| {
        cx.require_seen("the question", || {
            Ok(questions::version(&question.id, cx.store.answer_to(&question.id)?.as_ref()))
        })?;
        storing::add_record(cx, &new)?;
        let detail = format!("{}: {}", new.kind, new.summary);
        task.iter().try_for_each(|task| fence::log_event(cx, task, EventKind::Recorded, &detail))
    })?;
    Ok(RecordsReply { records: vec![Reader::show_new(cx, &new, task.as_ref())?], truncated: false })
}

fn question_named(cx: &Context, name: &str) -> Result<(Question, Option<Task>)> {
    let prefix = text::cut_at_word(&text::one_line(name.trim().trim_start_matches("que:")), 40).to_ascii_lowercase();
    let mut found = all_questions(cx)?;
    found.retain(|(question, _)| prefix.len() >= 4 && question.id.starts_with(&prefix));
    if found.len() > 1 {
        return Err(Error::new(
            Code::Ambiguous,
            format!("several questions start with que:{prefix}"),
            "give the whole id",
        ));
    }
    found.pop().ok_or_else(|| Error::not_found(format!("there is no question que:{prefix}"), "see `av questions`"))
}

/// An abandoned task's questions end with it.
fn all_questions(cx: &Context) -> Result<Vec<(Question, Option<Task>)>> {
    let (location, mut found) = (location::locate(cx)?, Vec::new());
    for repo in location::repos_in_reach(cx, &location)? {
        for id in cx.store.tasks_with_questions(&repo.id)? {
            let Some(task) = cx.store.task(&id)?.filter(|task| task.state != TaskState::Abandoned) else { continue };
            found.extend(questions::of_task(cx, &task)?.into_iter().map(|question| (question, Some(task.clone()))));
        }
    }
    if location.repo.is_some() {
        let of_branches = questions::of_branches(cx, &read::working_copy(cx, &location, None)?)?;
        found.extend(of_branches.into_iter().map(|question| (question, None)));
    }
    found.sort_by_key(|(question, _)| question.handoff.created_at);
    Ok(found)
}
