//! A broken rule. It travels as an error, and any other error means that the benchmark itself could not go on.

use std::fmt;

use super::token::Tokens;
use crate::lab::Result;

#[derive(Clone, Debug)]
pub(super) struct Fault {
    /// A kind has the same words for every fault of a kind.
    pub(super) kind: &'static str,
    pub(super) detail: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.kind, self.detail)
    }
}

impl std::error::Error for Fault {}

pub(super) fn broken<T>(kind: &'static str, detail: impl Into<String>) -> Result<T> {
    Err(Box::new(Fault { kind, detail: detail.into() }))
}

/// The rule is broken if there are any such tokens.
pub(super) fn forbid(tokens: &Tokens, kind: &'static str) -> Result<()> {
    if tokens.is_empty() {
        return Ok(());
    }
    broken(kind, tokens.iter().map(|token| token.origin()).collect::<Vec<_>>().join(", "))
}
