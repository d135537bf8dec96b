//! Every size limit, and the refusal that names it.

use std::ops::RangeInclusive;

use crate::{Code, Error, Result};

pub const SUMMARY_CHARS: usize = 200;
pub const TITLE_CHARS: usize = 200;
pub const NAME_CHARS: usize = 64;
/// A record's body, a goal, or a whole handoff.
pub const TEXT_BYTES: usize = 64 << 10;
pub const KEPT_DIFF_BYTES: usize = 256 << 10;
/// A longer line of a diff is cut.
pub const DIFF_LINE_CHARS: usize = 400;
pub const ANCHORS: usize = 64;
pub const INPUT_BYTES: usize = 256 << 20;
/// An export, or a remote's memory, is read from disk a line at a time, and so may be far larger than other input.
pub const BULK_BYTES: u64 = 4 << 30;
pub const INPUT_DEPTH: usize = 64;
pub const INPUT_VALUES: usize = 1_000_000;
pub const REQUEST_BYTES: usize = 8 << 20;
pub const BUDGET: RangeInclusive<usize> = 100..=200_000;
pub const PACK_BUDGET: usize = 800;
pub const RESUME_BUDGET: usize = 1200;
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

/// Before any of it is parsed, since a parsed value takes many times the memory of its text.
pub fn check_json(text: &str) -> Result<()> {
    // The first count is of open objects, and the second of the values in the outermost one.
    let (mut objects, mut values) = (0_usize, 0_usize);
    let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
    for byte in text.bytes() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' if in_string => is_escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'[' | b'{' => (depth, objects) = (depth + 1, objects + usize::from(byte == b'{')),
            b']' | b'}' => {
                (depth, objects) = (depth.saturating_sub(1), objects.saturating_sub(usize::from(byte == b'}')))
            }
            b',' => values += 1,
            _ => {}
        }
        if objects == 0 {
            values = 0;
        } else if values > INPUT_VALUES {
            return Err(exceeded(
                "the number of values in one object",
                "1,000,000",
                "a record has at most 64 anchors; send many records in parts",
            ));
        }
        if depth > INPUT_DEPTH {
            return Err(exceeded("the input's nesting", "64 levels", "a record is a flat object"));
        }
    }
    Ok(())
}
