use scholion_engine::ResumeRequest;
use scholion_model::Result;

use super::Invocation;

/// Print a handoff for this checkout's last session in any client, or for the one that --session names
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The most tokens to print [default: 1200]
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let request = ResumeRequest { session: av.globals.session.clone(), budget: args.budget };
    av.reply(&av.admin()?.resume(&request)?, |reply| reply.text.clone())
}
