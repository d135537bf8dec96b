use scholion_engine::{CodeMode, ContextRequest};
use scholion_model::Result;

use super::Invocation;

/// Print a pack: the task, its decisions and dead ends, and the code that matters
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The most tokens to use [default: 800]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// Rank for this goal instead of the task's
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Option<String>,
    /// Put this code, its neighbours and its records first: path, path:Symbol or path:LINE
    #[arg(long, value_name = "ANCHOR")]
    focus: Vec<String>,
    /// Send everything again, forgetting what this session was sent
    #[arg(long)]
    fresh: bool,
    /// How to show code: auto, signatures or full
    #[arg(long, value_name = "FORM", default_value = "auto", value_parser = code_mode)]
    code: CodeMode,
    /// Leave out the map of folders
    #[arg(long)]
    no_map: bool,
}

fn code_mode(typed: &str) -> Result<CodeMode, &'static str> {
    CodeMode::from_name(typed).ok_or("use auto, signatures or full")
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let Args { budget, goal, focus, fresh, code, no_map } = args;
    av.reply(&av.call(&ContextRequest { budget, goal, focus, fresh, code, no_map })?, |pack| pack.text.clone())
}
