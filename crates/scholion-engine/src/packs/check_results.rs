//! The checks that have run on a task's files.

use scholion_model::{Check, Checkpoint, Result, text};

use crate::context::Context;
use crate::context::process::last_lines;

/// Returns the latest run of each command: on exactly these files, or else on earlier ones.
///
/// Failures come first, so that a small budget never leaves only the passes.
pub(crate) fn latest_checks(cx: &Context, checkpoint: &Checkpoint) -> Result<Vec<Check>> {
    let mut checks = cx.store.checks(&checkpoint.task_id)?;
    let is_current = |check: &Check| check.tree == checkpoint.tree;
    checks.sort_by_key(is_current);
    let is_hidden = |at: usize| checks[at + 1..].iter().any(|later| later.hides(&checks[at]));
    let mut shown: Vec<Check> = (0..checks.len()).filter(|&at| !is_hidden(at)).map(|at| checks[at].clone()).collect();
    shown.sort_by_key(|check| (check.passed(), !is_current(check)));
    Ok(shown)
}

/// Returns a line for each of [`latest_checks`].
pub(crate) fn check_lines(cx: &Context, checkpoint: &Checkpoint) -> Result<Vec<String>> {
    let checks = latest_checks(cx, checkpoint)?;
    let is_current = |check: &Check| check.tree == checkpoint.tree;
    let line = |check: &Check| {
        let (verb, remark) = match (check.is_reported, check.on_merge) {
            (true, _) => ("reported", ", not verified"),
            (_, true) => ("run", ", merged with trunk"),
            _ => ("run", ""),
        };
        let files = if is_current(check) { "" } else { " on earlier files, and has not run since" };
        let output = if check.passed() { String::new() } else { format!(": {}", last_lines(&check.output)) };
        let command = text::cut_at_word(&check.command, 200);
        text::one_line(&format!(
            "- `{command}` {}{files} ({verb} by {}{remark}){output}",
            check.outcome(),
            check.author
        ))
    };
    let none = (!checks.iter().any(is_current)).then(|| "None has run on these files".to_owned());
    Ok(none.into_iter().chain(checks.iter().map(line)).collect())
}
