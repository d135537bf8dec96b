//! `pickup` on a full standalone store, beside the tool whose format it shares.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::lab::{Lab, Result};
use crate::measure::{medians, time};

/// Time `av relay pickup` and orion-handoff's on one store of 512 records
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The `orion-handoff` program
    peer: PathBuf,
    /// The size of each record's body
    #[arg(long, default_value_t = 2000)]
    body_bytes: usize,
}

pub(crate) fn run(lab: &Lab, args: &Args) -> Result<String> {
    let (home, store) = (lab.home(), format!("--store={}/store", lab.home().canonicalize()?.display()));
    lab.av(home, &["relay", &store, "init"])?;
    let (mut predecessor, mut now) = (Value::Null, Value::Null);
    // 64 tasks of 8 revisions. The first record's own time serves as the others' observation.
    for number in 0..512 {
        let record = json!({
            "record_version": 1, "task_key": format!("task-{}", number / 8), "predecessor": if number % 8 == 0 { Value::Null } else { predecessor },
            "project_key": "shop", "title": "Free shipping", "status": "active", "actor": "bench", "request_id": null, "context_as_of": now,
            "last_observed_outcome": "The tests pass", "unfinished_step": null, "recorded_next_step": "Test the boundary", "remaining_authority": null,
            "acceptance_claims": [{"baseline": "3e5e25f5", "reference": "review 12", "accepted_at": "2020-01-01T00:00:00Z"}],
            "evidence": [], "body": "All words. ".repeat(args.body_bytes / 11),
        });
        let reply: Value = serde_json::from_str(&lab.av_with_input(
            home,
            &["relay", &store, "--json", "record", "--input", "-"],
            &record.to_string(),
        )?)?;
        predecessor = reply["data"]["record_id"].clone();
        if number == 0 {
            now = lab.av_json(home, &["relay", &store, "list"])?["data"]["records"][0]["created_at"].take();
        }
    }
    let pickup = [&store, "--json", "pickup", "--task", "task-7"];
    let ours = || lab.av(home, &[&["relay"], &pickup[..]].concat());
    let theirs = || lab.run(&args.peer, home, &pickup, b"");
    let pairs = (0..21).map(|_| Ok([time(ours)?, time(theirs)?])).collect::<Result<Vec<_>>>()?;
    let [ours, theirs] = medians(&pairs);
    Ok(format!("pickup: {ours:.1} ms, {:.1}× faster than the peer ({theirs:.1} ms)\n", theirs / ours))
}
