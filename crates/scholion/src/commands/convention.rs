use scholion_engine::ConventionRequest;
use scholion_model::Result;

use super::Invocation;
use crate::output::table;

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
    let engine = av.engine()?;
    match args.command {
        Command::Add { glob, summary, required } => av
            .reply(&engine.add_convention(&ConventionRequest { glob, summary, required })?, |reply| {
                format!("Added {}\n", reply.convention.id)
            }),
        Command::List => av.reply(&engine.list_conventions()?, |reply| match reply.conventions.is_empty() {
            true => "No conventions. Add one with `av convention add`\n".to_owned(),
            false => table(reply.conventions.iter().map(|rule| {
                [
                    rule.id.clone(),
                    rule.glob.clone(),
                    if rule.required { "required" } else { "" }.to_owned(),
                    rule.summary.clone(),
                ]
            })),
        }),
        Command::Remove { id } => {
            av.reply(&engine.remove_convention(&id)?, |reply| format!("Removed {}\n", reply.convention.id))
        }
    }
}
