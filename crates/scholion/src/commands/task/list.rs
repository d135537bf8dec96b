use scholion_engine::TaskListRequest;
use scholion_model::{Result, TaskState};

use crate::commands::Invocation;

/// List this repo's unfinished tasks; from outside a repo, every repo's
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Merged and abandoned ones too
    #[arg(long)]
    all: bool,
    /// Only those in this state
    #[arg(long, value_parser = state)]
    state: Option<TaskState>,
    /// Print only their names, for a shell's completions
    #[arg(long, hide = true)]
    names: bool,
}

fn state(typed: &str) -> Result<TaskState, String> {
    let names = || TaskState::ALL.iter().map(|state| state.as_str()).collect::<Vec<_>>().join(", ");
    TaskState::from_name(&typed.replace('-', "_")).ok_or_else(|| format!("use one of {}", names()))
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let reply = av.call(&TaskListRequest { all: args.all, state: args.state })?;
    let names = || reply.tasks.iter().map(|task| format!("{}\n", task.slug)).collect();
    av.reply(&reply, |reply| if args.names { names() } else { reply.to_string() })
}
