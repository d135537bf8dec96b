use scholion_engine::{WhyPageRequest, WhyRequest};
use scholion_model::Result;

use super::Invocation;

/// Show the records on some code, and the task, goal and decisions behind it
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder, path, path:Symbol or path:LINE
    anchor: String,
    /// The most records to list [default: 20]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Which page of that many to list [default: 1]
    #[arg(long, value_name = "N")]
    page: Option<usize>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let asked = WhyRequest { anchor: args.anchor, limit: args.limit };
    match args.page {
        Some(page) => av.answer(&WhyPageRequest { asked, page }),
        None => av.answer(&asked),
    }
}
