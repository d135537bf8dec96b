use scholion_engine::ExchangeRequest;
use scholion_model::Result;

use super::Invocation;

/// Exchange records and conventions through one ref on a git remote
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Send what the remote lacks
    Push(Exchange),
    /// Take what this store lacks
    Pull(Exchange),
}

#[derive(clap::Args)]
struct Exchange {
    /// A remote's name or URL [default: origin]
    remote: Option<String>,
    /// The same as REMOTE
    #[arg(long = "remote", value_name = "REMOTE", conflicts_with = "remote", hide = true)]
    flag: Option<String>,
    /// List what would be exchanged, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let (Command::Push(exchange) | Command::Pull(exchange)) = &args.command;
    let request =
        ExchangeRequest { remote: exchange.remote.clone().or(exchange.flag.clone()), dry_run: exchange.dry_run };
    match args.command {
        Command::Push(_) => av.reply(&av.admin()?.push_memory(&request)?, |reply| reply.describe_push(request.dry_run)),
        Command::Pull(_) => av.reply(&av.admin()?.pull_memory(&request)?, |reply| reply.describe_pull(request.dry_run)),
    }
}
