use scholion_engine::SubmitRequest;
use scholion_model::{Result, text};

use super::Invocation;

/// Put the task up for review
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A record to store with it; repeat for more
    #[arg(long, value_name = "KIND: SUMMARY @ ANCHOR")]
    record: Vec<String>,
    /// Submit although it adds conflict markers, such as in a test's data
    #[arg(long)]
    allow_markers: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.reply(&av.call(&SubmitRequest { records: args.record, allow_markers: args.allow_markers })?, |reply| {
        let slug = &reply.task.slug;
        let next = match &reply.task.approved_by {
            Some(reviewer) => format!("The approval by {reviewer} still holds: av merge {slug}"),
            None => format!("Another agent reviews it with `av next` or `av bundle {slug}`"),
        };
        let unexplained = if reply.unexplained.is_empty() {
            String::new()
        } else {
            format!("No record says why: {}\n", text::listed(&reply.unexplained, 8))
        };
        format!("Submitted {slug}. {next}\n{unexplained}")
    })
}
