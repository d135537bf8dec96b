use std::path::PathBuf;

use scholion_engine::{InitRequest, RepoListRequest};
use scholion_model::Result;

use super::Invocation;

/// Add, list or remove registered repos
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Register the git repo at PATH under NAME, and index it
    Add {
        name: String,
        path: PathBuf,
        /// The branch that tasks start from [default: detected]
        #[arg(long, value_name = "BRANCH")]
        trunk: Option<String>,
    },
    /// List the registered repos
    List,
    /// Unregister a repo; its memory is kept, and `av init` brings it back
    Remove { name: String },
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    match args.command {
        Command::Add { name, path, trunk } => av.reply(
            &av.admin()?.init(&InitRequest { path: Some(path), name: Some(name), trunk, join: None })?,
            ToString::to_string,
        ),
        Command::List => av.answer(&RepoListRequest {}),
        Command::Remove { name } => av.reply(&av.admin()?.remove_repo(&name)?, ToString::to_string),
    }
}
