//! Every size limit, and the refusal that names it.

use std::ops::RangeInclusive;

use crate::{Code, Error, Result};

pub const SUMMARY_CHARS: usize = 200;
pub const TITLE_CHARS: usize = 200;
pub const NAME_CHARS: usize = 64;
/// A record's body, a goal, or a whole handoff.
pub const TEXT_BYTES: usize = 64 << 10;
pub const KEPT_DIFF_BYTES: usize = 256 << 10;
pub const ANCHORS: usize = 64;
pub const INPUT_BYTES: usize = 256 << 20;
pub const INPUT_DEPTH: usize = 64;
pub const REQUEST_BYTES: usize = 8 << 20;
pub const BUDGET: RangeInclusive<usize> = 100..=200_000;
pub const PACK_BUDGET: usize = 800;
pub const BUNDLE_BUDGET: usize = 4000;
pub const PARSED_FILE_BYTES: usize = 2 << 20;
pub const UNTRACKED_FILE_BYTES: u64 = 50 << 20;

pub fn exceeded(what: &str, limit: &str, hint: &str) -> Error {
    Error::new(Code::LimitExceeded, format!("{what} is over the limit of {limit}"), hint)
}

pub fn check_text(what: &str, text: &str) -> Result<()> {
    if text.len() > TEXT_BYTES {
        return Err(exceeded(what, "64 KiB", "shorten it, or keep the long text in a file and name that file"));
    }
    Ok(())
}

pub fn check_anchors(count: usize) -> Result<()> {
    if count > ANCHORS {
        return Err(exceeded("the number of anchors", "64", "name whole files or folders instead of their symbols"));
    }
    Ok(())
}

pub fn check_budget(budget: usize) -> Result<usize> {
    if !BUDGET.contains(&budget) {
        let message = format!("a budget of {budget} is outside the limit of 100 to 200,000 tokens");
        return Err(Error::new(Code::LimitExceeded, message, "pass --budget 800, or leave it out"));
    }
    Ok(budget)
}
