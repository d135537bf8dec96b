//! `av` with no command: where you stand, and what to do next.

use scholion_engine::{QuestionsRequest, RecordListRequest, ResumeRequest, StatusReply, StatusRequest, TaskView};
use scholion_model::{Code, Result, TaskState, text};
use serde::Serialize;

use super::Invocation;

#[derive(Serialize)]
struct Reply {
    /// There is none outside a registered repo.
    status: Option<StatusReply>,
    next: String,
}

pub(crate) fn run(av: &Invocation) -> Result<()> {
    let config = av.config()?;
    // A look around must not create a store.
    if config.url.is_none() && !config.engine.has_store() {
        return not_set_up(av, "No repo is registered yet");
    }
    let status = match av.call(&StatusRequest {}) {
        Err(error) if matches!(error.code, Code::NotARepo | Code::NotRegistered) => {
            return not_set_up(av, &error.message);
        }
        status => status?,
    };
    // This also captures that session's lessons, so it comes before they are counted.
    let is_left_midway = status.task.is_none()
        && !status.changes.is_empty()
        && config.url.is_none()
        && av.engine()?.resume(&ResumeRequest::default()).is_ok();
    let count = |captured| -> Result<usize> {
        let listed = av.call(&RecordListRequest { captured, limit: Some(1), ..RecordListRequest::default() })?;
        Ok(listed.records.len() + listed.more)
    };
    let (records, captured, questions) = (count(false)?, count(true)?, av.call(&QuestionsRequest {})?.questions.len());
    let waiting = if captured > 0 { format!(", {captured} of them captured and not confirmed") } else { String::new() };
    let head = format!("{status}The memory has {}{waiting}\n", text::counted(records, "current record"));
    let next = match is_left_midway && questions == 0 {
        true => "`av resume` says where the last agent session here stood".to_owned(),
        false => next_step(&status, questions, captured),
    };
    av.reply(&Reply { status: Some(status), next }, |reply| format!("{head}Next: {}\n", reply.next))
}

fn not_set_up(av: &Invocation, reason: &str) -> Result<()> {
    let next = "`av init` in a git repo sets it up, `av demo` shows what you get, and `av -h` lists the daily commands";
    av.reply(&Reply { status: None, next: next.to_owned() }, |_| format!("{reason}\nNext: {next}\n"))
}

/// Puts the caller's own task first, then whatever somebody is waiting for.
fn next_step(status: &StatusReply, questions: usize, captured: usize) -> String {
    if let Some(step) = status.task.as_ref().and_then(|task| step_for(task, &status.agent)) {
        return step;
    }
    if questions > 0 {
        return format!("`av questions` lists {} to answer", text::counted(questions, "question"));
    }
    let mut waiting = status.tasks.iter().filter(|task| task.lapsed || !task.state.is_held());
    match waiting.find_map(|task| step_for(task, &status.agent)) {
        Some(step) => step,
        None if captured > 0 => "`av audit` lists what was captured, for you to keep or drop".to_owned(),
        None => "work as usual. `av why PATH` shows what is known of some code, and `av -h` lists more".to_owned(),
    }
}

/// There is none if the task is over, or in other hands.
fn step_for(task: &TaskView, agent: &str) -> Option<String> {
    let (name, is_own) = (&task.slug, task.owner.as_deref() == Some(agent));
    Some(match task.state {
        TaskState::Open if is_own => format!("finish {name} and `av submit` it, or pass it on with `av handoff`"),
        TaskState::Conflicted if is_own => format!("`av sync` in {name}, resolve the conflicts, and `av submit` it"),
        TaskState::Open | TaskState::Conflicted if task.lapsed => format!("`av claim {name}` takes it over"),
        TaskState::HandedOff => format!("`av claim {name}` takes it over"),
        TaskState::Queued if task.waits_on.is_empty() => "`av next` gives you a job that fits".to_owned(),
        TaskState::InReview if task.merge_failed => format!("`av task show {name}` says why its merge failed"),
        TaskState::InReview if task.approved_by.is_some() && task.waits_on.is_empty() => {
            format!("`av merge {name}` lands it")
        }
        TaskState::InReview if task.approved_by.is_none() && !is_own => {
            format!("`av bundle {name}` shows it for your review")
        }
        _ => return None,
    })
}
