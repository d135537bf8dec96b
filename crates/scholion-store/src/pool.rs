//! Connections that a long-lived process keeps between requests.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

static IS_ON: AtomicBool = AtomicBool::new(false);

pub(crate) fn turn(is_on: bool) {
    IS_ON.store(is_on, Ordering::Relaxed);
}

pub(crate) fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

/// It never holds more connections than were once in use at the same time.
pub(crate) struct Pool<T> {
    /// A connection that has been idle for this long is closed.
    kept_for: Duration,
    idle: Mutex<Vec<Idle<T>>>,
    is_watched: AtomicBool,
}

struct Idle<T> {
    key: String,
    connection: T,
    since: Instant,
}

impl<T: Send> Pool<T> {
    pub(crate) const fn new(kept_for: Duration) -> Self {
        Self { kept_for, idle: Mutex::new(Vec::new()), is_watched: AtomicBool::new(false) }
    }

    /// Returns the one that was used last, so that those which are not needed grow old.
    pub(crate) fn take(&self, key: &str) -> Option<T> {
        let mut idle = self.idle();
        let position = idle.iter().rposition(|idle| idle.key == key)?;
        Some(idle.remove(position).connection)
    }

    /// Closes the connection, unless the process has asked to keep them.
    pub(crate) fn give_back(&'static self, key: &str, connection: T) {
        if !is_on() {
            return;
        }
        let mut idle = self.idle();
        idle.push(Idle { key: key.to_owned(), connection, since: Instant::now() });
        if !self.is_watched.swap(true, Ordering::Relaxed) {
            std::thread::spawn(|| self.watch());
        }
    }

    pub(crate) fn close_all(&self) {
        self.idle().clear();
    }

    fn watch(&self) {
        loop {
            std::thread::sleep(self.kept_for / 4);
            let mut idle = self.idle();
            let old: Vec<Idle<T>> = idle.extract_if(.., |idle| idle.since.elapsed() >= self.kept_for).collect();
            let is_empty = idle.is_empty();
            self.is_watched.store(!is_empty, Ordering::Relaxed);
            // Closing takes time, so nobody waits for it.
            drop(idle);
            drop(old);
            if is_empty {
                return;
            }
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Idle<T>>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
