use scholion_engine::StatusReply;
use scholion_model::{Result, text};

use super::{Invocation, render};

const MOST_LISTED: usize = 12;

/// Show the current task or branch, what it has changed, and the repo's other tasks
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    av.reply(&av.engine()?.status()?, render)
}

fn render(reply: &StatusReply) -> String {
    let (repo, records) = (&reply.repo.name, text::counted(reply.records, "record"));
    let mut out = match (&reply.task, &reply.branch) {
        (Some(task), _) => {
            format!(
                "Task {repo}/{} ({}, generation {}): {records}\n{}",
                task.slug,
                task.standing(),
                task.generation,
                render::workspace(task)
            )
        }
        (None, Some(branch)) => format!("Repo {repo}, branch {branch}, no task: {records}\n"),
        (None, None) => format!("Repo {repo}, detached HEAD, no task: {records}\n"),
    };
    out += &match reply.changes.is_empty() {
        true => "No changes\n".to_owned(),
        false => format!("Changed:\n{}", render::changes(&reply.changes, MOST_LISTED)),
    };
    if !reply.unexplained.is_empty() {
        out += &format!("No record says why: {}\n", text::listed(&reply.unexplained, 5));
    }
    if reply.task.is_none() && !reply.tasks.is_empty() {
        out += &format!(
            "Unfinished tasks:\n{}",
            render::tasks(&reply.tasks[reply.tasks.len().saturating_sub(MOST_LISTED)..])
        );
    }
    if reply.tasks.len() > if reply.task.is_none() { MOST_LISTED } else { 0 } {
        out += &format!("{} in this repo: av task list\n", text::counted(reply.tasks.len(), "other task"));
    }
    out
}
