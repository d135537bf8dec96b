use scholion_engine::{ExchangeReply, ExchangeRequest};
use scholion_model::{Result, text};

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
    let (reply, words) = match args.command {
        Command::Push(_) => (av.admin()?.push_memory(&request)?, ["Pushed", "Would push", "to"]),
        Command::Pull(_) => (av.admin()?.pull_memory(&request)?, ["Pulled", "Would pull", "from"]),
    };
    av.reply(&reply, |reply| render(reply, words, request.dry_run))
}

fn render(reply: &ExchangeReply, [did, would, way]: [&str; 3], dry_run: bool) -> String {
    let listed = reply.records.iter().chain(&reply.conventions).filter(|_| dry_run).map(|item| {
        let kind = item.kind.map_or(String::new(), |kind| format!(" {kind}"));
        text::one_line(&format!("- {}{kind}: {}", item.id, item.summary)) + "\n"
    });
    let code = if dry_run && !reply.records.is_empty() {
        "A record goes with its body, its error, its kept diff and the code under its anchors\n"
    } else {
        ""
    };
    format!(
        "{}{} {} {way} {}\n{code}",
        listed.collect::<String>(),
        if dry_run { would } else { did },
        text::tally(&reply.counts),
        reply.remote
    )
}
