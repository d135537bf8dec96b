use scholion_engine::RecordListRequest;
use scholion_model::{Error, Freshness, Kind, Result, Time};

use super::Invocation;

/// List the current records, the newest first; with --task, only that task's
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only those on this file, or on anything in this folder
    path: Option<String>,
    /// Only this kind; handoffs and reviews are listed only when named here
    #[arg(long)]
    kind: Option<String>,
    /// Only those that this agent wrote
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    /// Only those whose code is fresh, moved, changed or gone
    #[arg(long, value_name = "STATE")]
    freshness: Option<String>,
    /// Only those from this date or time on
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only those from before this date or time
    #[arg(long, value_name = "TIME", alias = "until")]
    before: Option<String>,
    /// Only those that were captured from a session, and wait for a decision
    #[arg(long)]
    captured: bool,
    /// Superseded and retired ones too
    #[arg(long)]
    all: bool,
    /// How many records make a page [default: 20]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Which page to list [default: 1]
    #[arg(long, value_name = "N")]
    page: Option<usize>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let freshness = |typed: &str| {
        let unknown = || Error::bad_input("that is not a freshness", "use fresh, moved, changed or gone");
        Freshness::from_name(&typed.to_lowercase()).ok_or_else(unknown)
    };
    av.answer(&RecordListRequest {
        path: args.path,
        kind: args.kind.as_deref().map(Kind::parse).transpose()?,
        author: args.author,
        freshness: args.freshness.as_deref().map(freshness).transpose()?,
        since: args.since.as_deref().map(Time::parse).transpose()?,
        before: args.before.as_deref().map(Time::parse).transpose()?,
        captured: args.captured,
        all: args.all,
        limit: args.limit,
        page: args.page,
    })
}
