use scholion_engine::{AgentListRequest, AgentRequest};
use scholion_model::Result;

use super::Invocation;

/// Set or list the profiles by which work is routed
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Create or change a profile; what you leave out stays as it was
    Set {
        name: String,
        /// What it is best at, such as rust,sql
        #[arg(long, value_name = "TAGS")]
        best: Option<Vec<String>>,
        /// What else it can do
        #[arg(long, value_name = "TAGS")]
        can: Option<Vec<String>>,
        /// 1 is cheapest [default: 1]
        #[arg(long, value_name = "N")]
        cost: Option<u32>,
        /// The most open tasks to give it
        #[arg(long, value_name = "N")]
        max_open: Option<u32>,
        /// Remove its cap
        #[arg(long, conflicts_with = "max_open")]
        no_cap: bool,
    },
    /// List the profiles
    List,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    match args.command {
        Command::Set { name, best, can, cost, max_open, no_cap } => {
            av.answer(&AgentRequest { name, best, can, cost, max_open, no_cap })
        }
        Command::List => av.answer(&AgentListRequest {}),
    }
}
