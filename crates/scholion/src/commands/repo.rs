use std::path::PathBuf;

use scholion_engine::{InitRequest, RepoListRequest};
use scholion_model::{Result, text};

use super::{Invocation, init};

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
            init::registered,
        ),
        Command::List => av.reply(&av.call(&RepoListRequest {})?, |reply| match reply.repos.is_empty() {
            true => "No repo is registered. Run `av init` in one\n".to_owned(),
            false => text::table(reply.repos.iter().map(|repo| {
                [repo.name.clone(), repo.id.clone(), repo.trunk.clone(), repo.path.clone().unwrap_or_default()]
            })),
        }),
        Command::Remove { name } => av.reply(&av.admin()?.remove_repo(&name)?, |reply| {
            format!("Removed {}. Its memory is kept, and `av init` there brings it back\n", reply.repo.name)
        }),
    }
}
