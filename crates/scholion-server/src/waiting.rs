//! Agents that wait for a job. Between its tries, a waiter holds neither a thread nor a connection.

use std::time::{Duration, Instant};

use scholion_engine::{Caller, EventsRequest, NextReply, NextRequest};
use scholion_model::Result;
use tokio::sync::{Mutex, Semaphore};

use crate::{Backend, blocking};

/// A proxy may hide that the caller has hung up, and it must not be given a job long after.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(200);
/// Leases and reservations run out with no event.
const RETRY: Duration = Duration::from_secs(2);
/// One event wakes every waiter, and they must leave threads for the other requests.
const MOST_TRYING: usize = 4;

pub(crate) struct Waiters {
    /// This is the number of the latest event, and when that was looked up. One look serves all waiters.
    latest: Mutex<(i64, Option<Instant>)>,
    turns: Semaphore,
}

impl Waiters {
    pub(crate) fn new() -> Self {
        Self { latest: Mutex::default(), turns: Semaphore::new(MOST_TRYING) }
    }

    /// Returns the reply of the last try, and the warnings of all.
    pub(crate) async fn next(
        &self,
        backend: Backend,
        caller: Caller,
        request: NextRequest,
    ) -> (Result<NextReply>, Vec<String>) {
        let until = Instant::now() + Duration::from_secs(request.wait_secs).min(LONGEST_WAIT);
        let mut warnings = Vec::new();
        loop {
            let is_waiting = Instant::now() < until;
            let seen = if is_waiting { self.latest_event(&backend, &caller).await } else { 0 };
            let turn = if request.wait_secs > 0 { self.turns.acquire().await.ok() } else { None };
            let (once, backend_now, caller_now) =
                (NextRequest { wait_secs: 0, ..request }, backend.clone(), caller.clone());
            let tried = blocking(move || {
                let mut warnings = Vec::new();
                (backend_now.call(&caller_now, &once, &mut warnings), warnings)
            });
            let (reply, new) = tried.await.unwrap_or_else(|error| (Err(error), Vec::new()));
            drop(turn);
            let new: Vec<String> = new.into_iter().filter(|warning| !warnings.contains(warning)).collect();
            warnings.extend(new);
            if !is_waiting || !reply.as_ref().is_ok_and(|reply| reply.job.is_none()) {
                return (reply, warnings);
            }
            let retry_at = until.min(Instant::now() + RETRY);
            while Instant::now() < retry_at && self.latest_event(&backend, &caller).await == seen {
                tokio::time::sleep(POLL.min(retry_at.saturating_duration_since(Instant::now()))).await;
            }
        }
    }

    /// A failure leaves it as it was. The waiter's next try reports that.
    async fn latest_event(&self, backend: &Backend, caller: &Caller) -> i64 {
        let mut latest = self.latest.lock().await;
        if latest.1.is_none_or(|looked| looked.elapsed() >= POLL) {
            let (backend, of_all_repos) =
                (backend.clone(), Caller { repo: None, task: None, folder: None, ..caller.clone() });
            let request = EventsRequest { since: 0, before: None, limit: 1 };
            let reply = blocking(move || backend.call(&of_all_repos, &request, &mut Vec::new())).await.flatten();
            let number = reply.ok().and_then(|reply| reply.events.last().map(|event| event.number));
            *latest = (number.unwrap_or(latest.0), Some(Instant::now()));
        }
        latest.0
    }
}
