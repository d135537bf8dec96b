//! The checks that have run on a task's files.

use scholion_model::{Check, Checkpoint, Result, text};

use crate::context::Context;
use crate::context::process::last_lines;

/// Returns a line for the latest run of each command on exactly these files.
pub(crate) fn check_lines(cx: &Context, checkpoint: &Checkpoint) -> Result<Vec<String>> {
    let mut checks = cx.store.checks(&checkpoint.task_id)?;
    let earlier = checks.iter().filter(|check| check.tree != checkpoint.tree).count();
    checks.retain(|check| check.tree == checkpoint.tree);
    let is_latest = |at: usize| !checks[at + 1..].iter().any(|later| later.hides(&checks[at]));
    let line = |check: &Check| {
        let (verb, remark) = match (check.is_reported, check.on_merge) {
            (true, _) => ("reported", ", not verified"),
            (_, true) => ("run", ", merged with trunk"),
            _ => ("run", ""),
        };
        let output = if check.passed() { String::new() } else { format!(": {}", last_lines(&check.output)) };
        text::one_line(&format!(
            "- `{}` {} ({verb} by {}{remark}){output}",
            text::cut_at_word(&check.command, 200),
            check.outcome(),
            check.author
        ))
    };
    let mut lines: Vec<String> = (0..checks.len()).filter(|&at| is_latest(at)).map(|at| line(&checks[at])).collect();
    if lines.is_empty() {
        let earlier = if earlier == 0 { String::new() } else { format!(" ({earlier} before the last edits)") };
        lines.push(format!("None has run on these files{earlier}"));
    }
    Ok(lines)
}
