use std::path::PathBuf;

use scholion_engine::{NewRecord, RecordRequest};
use scholion_model::{Result, Time};

use super::Invocation;
use crate::input::read_input;

/// Keep a decision, a dead end or a note, tied to the code it is about
#[derive(clap::Args)]
pub(crate) struct Args {
    /// decision, attempt (a dead end), note, intent, handoff or review
    #[arg(long, required_unless_present = "input")]
    kind: Option<String>,
    /// What and why, in at most 200 characters
    #[arg(long, required_unless_present = "input", allow_hyphen_values = true)]
    summary: Option<String>,
    /// Any further detail
    #[arg(long, allow_hyphen_values = true)]
    body: Option<String>,
    /// The code it is about: path, path:Symbol or path:LINE; repeat for more
    #[arg(long)]
    anchor: Vec<String>,
    /// The record that this one replaces
    #[arg(long, value_name = "ID")]
    supersedes: Option<String>,
    /// When it was seen to be so [default: now]
    #[arg(long, value_name = "TIME")]
    observed_at: Option<String>,
    /// What the failure printed; the record comes up when a command prints it again
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    error: Option<String>,
    /// Store the changes in your files with this dead end, so that whoever makes them again is told
    #[arg(long)]
    keep_diff: bool,
    /// Read records as JSON Lines from a file, or from standard input with -; all are stored or none
    #[arg(long, value_name = "FILE", conflicts_with_all = ["kind", "summary", "body", "anchor", "supersedes", "observed_at", "error", "keep_diff"])]
    input: Option<PathBuf>,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let request = match args.input {
        Some(path) => RecordRequest::read(&read_input(&path)?, &mut |warning| av.warn(warning))?,
        None => RecordRequest {
            records: vec![NewRecord {
                kind: args.kind.unwrap_or_default(),
                summary: args.summary.unwrap_or_default(),
                body: args.body.unwrap_or_default(),
                anchors: args.anchor,
                supersedes: args.supersedes,
                error: args.error,
                keep_diff: args.keep_diff,
                observed_at: args.observed_at.as_deref().map(Time::parse).transpose()?,
                ..NewRecord::default()
            }],
        },
    };
    av.answer(&request)
}
