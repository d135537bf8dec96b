use std::time::{Duration, Instant};

use scholion_engine::{Job, NextReply, NextRequest};
use scholion_model::Result;
use scholion_model::routing::JobKind;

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
    av.reply(&reply, |reply| match &reply.job {
        Some(Job { kind, task }) if args.dry_run => format!("Next would be {kind}: {}/{}\n", task.repo, task.slug),
        _ => render(reply),
    })
}

pub(super) fn render(reply: &NextReply) -> String {
    let Some(Job { kind, task }) = &reply.job else { return "No job for you right now\n".to_owned() };
    let name = format!("{}/{}", task.repo, task.slug);
    let submit = "When it is done: av submit --record \"decision: WHY @ path:Symbol\"";
    let orders = match kind {
        JobKind::Merge => return format!("Merge {name}, which is approved: av merge {name}\n"),
        JobKind::Review => {
            format!("Review {name}, then: av review {name} --approve (or --request-changes) --summary \"…\"")
        }
        JobKind::Returned => format!("Your task {name} came back. When it is fixed: av submit"),
        JobKind::Handoff | JobKind::Lapsed => format!("Claimed {name} (generation {}). {submit}", task.generation),
        JobKind::Backlog => format!("Started {name}. {submit}"),
    };
    let text = reply.pack.as_ref().or(reply.bundle.as_ref()).map_or("", |pack| &pack.text);
    format!("{orders}\n{}\n{text}", task.workspace_line())
}
