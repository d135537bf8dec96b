use scholion_engine::BacklogRequest;
use scholion_model::{Result, TaskState, text};

use super::Invocation;

/// List queued and handed-off tasks, with who each is reserved for or what it waits on
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    av.reply(&av.call(&BacklogRequest {})?, |reply| {
        let Some(first) = reply.items.first() else {
            return "The backlog is empty. Add to it with `av post`\n".to_owned();
        };
        let spans_repos = reply.items.iter().any(|item| item.task.repo != first.task.repo);
        text::table(reply.items.iter().map(|item| {
            let task = &item.task;
            let name = if spans_repos { format!("{}/{}", task.repo, task.slug) } else { task.slug.clone() };
            let needs = if task.needs.is_empty() { String::new() } else { format!("needs {}", task.needs.join(",")) };
            [
                name,
                if task.state == TaskState::HandedOff { "handoff" } else { "" }.to_owned(),
                needs,
                item.status.clone(),
            ]
        }))
    })
}
