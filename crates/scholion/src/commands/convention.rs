use scholion_engine::{ConventionListRequest, ConventionRemoveRequest, ConventionReply, ConventionRequest};
use scholion_model::Result;

use super::Invocation;

/// Add, list or remove the repo's rules
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Add a rule that packs show when the work is on matching files
    Add {
        /// The files it applies to, as in .gitignore
        #[arg(long, default_value = "**")]
        glob: String,
        /// The rule, in one line
        #[arg(long, allow_hyphen_values = true)]
        summary: String,
        /// Put it in every pack
        #[arg(long)]
        required: bool,
    },
    /// List the rules
    List,
    /// Remove a rule
    Remove { id: String },
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    match args.command {
        Command::Add { glob, summary, required } => {
            av.reply(&av.call(&ConventionRequest { glob, summary, required })?, ConventionReply::describe_addition)
        }
        Command::List => av.answer(&ConventionListRequest {}),
        Command::Remove { id } => {
            av.reply(&av.call(&ConventionRemoveRequest { id })?, ConventionReply::describe_removal)
        }
    }
}
