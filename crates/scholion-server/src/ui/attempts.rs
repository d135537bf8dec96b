//! Doing an action once, however often its request arrives.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use scholion_model::{Error, Result};

const MOST_REMEMBERED: usize = 1000;

/// Each attempt has the key that its page made up, and what was said of it once it had succeeded.
#[derive(Default)]
pub(super) struct Attempts(Mutex<VecDeque<(blake3::Hash, Option<String>)>>);

impl Attempts {
    /// Runs `work`, unless an attempt with this key has succeeded or is under way. One that failed may be made again.
    pub(super) fn once(&self, key: String, work: impl FnOnce() -> Result<String>) -> Result<String> {
        if key.is_empty() {
            return Err(Error::bad_input("the request has no `attempt`", "act from a page, or use /v1"));
        }
        let (key, mut known) = (blake3::hash(key.as_bytes()), self.known());
        if let Some((_, said)) = known.iter().find(|(other, _)| *other == key) {
            return said.clone().ok_or_else(|| Error::wrong_state("that is already under way", "wait for it to end"));
        }
        known.push_front((key, None));
        known.truncate(MOST_REMEMBERED);
        drop(known);

        let (result, mut known) = (work(), self.known());
        known.retain(|(other, _)| *other != key);
        if let Ok(said) = &result {
            known.push_front((key, Some(said.clone())));
        }
        result
    }

    fn known(&self) -> MutexGuard<'_, VecDeque<(blake3::Hash, Option<String>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_attempt_that_failed_is_made_again() {
        let attempts = Attempts::default();
        let say = |words: &'static str| attempts.once("key".into(), || Ok(words.to_owned()));
        assert!(attempts.once("key".into(), || say("at the same time")).is_err());
        assert_eq!([say("first"), say("second")].map(Result::unwrap), ["first", "first"]);
    }
}
