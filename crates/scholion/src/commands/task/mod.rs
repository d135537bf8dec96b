mod branch;
mod close;
mod list;
mod setup;
mod show;
mod start;

use scholion_model::Result;

use super::Invocation;

/// Start, list, show, set up or close tasks, or put one on a branch
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Start(start::Args),
    List(list::Args),
    Show(show::Args),
    Setup(setup::Args),
    Branch(branch::Args),
    Close(close::Args),
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    match args.command {
        Command::Start(args) => start::run(av, args),
        Command::List(args) => list::run(av, args),
        Command::Show(args) => show::run(av, args),
        Command::Setup(args) => setup::run(av, args),
        Command::Branch(args) => branch::run(av, args),
        Command::Close(args) => close::run(av, args),
    }
}
