//! Holding an operation to the state that its caller was shown.

use std::fmt;

use scholion_code::fingerprint_bytes;
use scholion_model::{Error, Result};

/// This stands for a task, a record or a question as it was at one moment.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Version {
    state: String,
    /// It is empty where the code does not matter.
    code: String,
}

impl Version {
    pub(crate) fn of(state: &str, code: Option<&str>) -> Self {
        let digest = |text: &str| fingerprint_bytes(text.as_bytes());
        Self { state: digest(state), code: code.map(digest).unwrap_or_default() }
    }

    /// Reads it as it is displayed. Any other text gives a version that nothing has.
    pub fn parse(text: &str) -> Self {
        let (state, code) = text.split_once('-').unwrap_or_default();
        Self { state: state.to_owned(), code: code.to_owned() }
    }

    /// Refuses if `now` differs from this one. `what` names the thing, as in "the task".
    pub(crate) fn require(&self, what: &str, now: &Self) -> Result<()> {
        let message = if self.state != now.state {
            format!("{what} has moved on since the page was drawn, so nothing was done")
        } else if !now.code.is_empty() && self.code != now.code {
            format!("{what}'s code has changed since the page was drawn, so nothing was done")
        } else {
            return Ok(());
        };
        Err(Error::wrong_state(message, "look at it as it is now, then decide again"))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.state, self.code)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_code_counts_only_where_the_operation_goes_by_it() {
        let seen = Version::parse(&Version::of("open", Some("old")).to_string());
        let holds = |state, code| seen.require("it", &Version::of(state, code)).is_ok();
        assert_eq!([holds("open", Some("old")), holds("open", None)], [true; 2]);
        assert_eq!([holds("open", Some("new")), holds("merged", None)], [false; 2]);
        assert!(Version::parse("").require("it", &Version::of("", None)).is_err());
    }
}
