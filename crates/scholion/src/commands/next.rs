use std::time::{Duration, Instant};

use scholion_engine::NextRequest;
use scholion_model::Result;

use super::Invocation;

/// Take your next job: a merge, a review, your own returned task, a handoff, a lapsed task or a backlog item
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Wait up to this long for something to fit; with no number, for as long as it takes
    #[arg(long, value_name = "SECS", num_args = 0..=1, default_missing_value = "4000000000")]
    wait: Option<u32>,
    /// Say what it would be, and take nothing
    #[arg(long)]
    dry_run: bool,
    /// The most tokens for its pack or bundle
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let until = Instant::now() + Duration::from_secs(args.wait.unwrap_or(0).into());
    let reply = loop {
        // A server would go on waiting, and hand out a job, after we were gone.
        let wait_secs = if av.client()?.is_some() { 0 } else { args.wait.unwrap_or(0).into() };
        let reply = av.call(&NextRequest { wait_secs, dry_run: args.dry_run, budget: args.budget })?;
        if reply.job.is_some() || Instant::now() >= until {
            break reply;
        }
        std::thread::sleep(Duration::from_millis(500));
    };
    av.reply(&reply, |reply| reply.describe(args.dry_run))
}
