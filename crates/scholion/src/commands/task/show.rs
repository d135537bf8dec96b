use scholion_engine::{TaskShowReply, TaskShowRequest};
use scholion_model::{Result, short, text};

use crate::commands::Invocation;

/// Show a task with its records and its history
#[derive(clap::Args)]
pub(crate) struct Args {
    /// [default: the current task]
    #[arg(value_name = "TASK")]
    name: Option<String>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.reply(&av.call(&TaskShowRequest { task: args.name })?, render)
}

fn render(reply: &TaskShowReply) -> String {
    let task = &reply.task;
    let mut out = format!(
        "{}/{} ({}, generation {}): {}\n",
        task.repo,
        task.slug,
        task.standing(),
        task.generation,
        text::one_line(&task.title)
    );
    out += &text::quoted(&task.goal);
    out += &format!("Id: {}\n{}", task.id, task.workspace_line());
    if let Some(last) = &reply.checkpoint {
        out += &format!("Checkpoint {}: {}, {}\n", last.number, short(&last.commit), last.created_at.minute());
    }
    if !reply.records.is_empty() {
        out += &reply.records.iter().fold("Records:\n".to_owned(), |list, record| list + &record.line() + "\n");
    }
    out += "History:\n";
    for event in &reply.history {
        out += &(text::one_line(&format!("- {} {} {} {}", event.at.minute(), event.agent, event.kind, event.detail))
            + "\n");
    }
    out
}
