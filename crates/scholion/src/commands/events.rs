use std::time::Duration;

use scholion_engine::EventsRequest;
use scholion_model::{Code, Result};

use super::Invocation;

const POLL: Duration = Duration::from_millis(300);

/// List what has happened to tasks
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Go on printing new events; with --json, one object on each line
    #[arg(long, short)]
    follow: bool,
    /// Only events after the one with this number
    #[arg(long, value_name = "N")]
    since: Option<i64>,
    /// The most past events to list [default: 50, or all with --since]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let limit = args.limit.unwrap_or(if args.since.is_some() { usize::MAX } else { 50 });
    let mut request = EventsRequest { since: args.since.unwrap_or(0), before: None, limit };
    if !args.follow {
        return av.reply(&av.call(&request)?, |reply| reply.events.iter().map(ToString::to_string).collect());
    }
    // At least one is read, to learn where the past ends.
    let (mut skip, output) = (usize::from(limit == 0), av.output);
    request.limit = limit.max(1);
    while !output.is_closed() {
        let events = match av.call(&request) {
            // Only once it has begun, so that a wrong address is told.
            Err(error) if error.code == Code::StoreUnreachable && request.limit == usize::MAX && request.since > 0 => {
                Vec::new()
            }
            reply => reply?.events,
        };
        for event in events.iter().skip(std::mem::take(&mut skip)) {
            if output.json { output.json_line(event) } else { output.data(event.to_string()) }?;
        }
        request = EventsRequest {
            since: events.last().map_or(request.since, |last| last.number),
            before: None,
            limit: usize::MAX,
        };
        std::thread::sleep(POLL);
    }
    Ok(())
}
