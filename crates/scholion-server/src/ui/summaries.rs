//! Each repo's latest freshness summary, renewed in the background so that no page waits long for one.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use scholion_engine::overview::FreshnessSummary;
use scholion_engine::{Caller, Engine, Settings};

/// Enough for a small repo, whose pages are then never out of date.
const PATIENCE: Duration = Duration::from_millis(40);

#[derive(Default)]
pub(super) struct Summaries {
    slots: Mutex<BTreeMap<String, Slot>>,
    taken: AtomicUsize,
}

#[derive(Default)]
struct Slot {
    latest: Option<Arc<FreshnessSummary>>,
    is_running: bool,
    /// Taking one keeps a core busy, so the next waits twice as long as the last one took.
    not_before: Option<Instant>,
}

impl Summaries {
    /// How many have been taken so far.
    pub(super) fn taken(&self) -> usize {
        self.taken.load(Ordering::Relaxed)
    }

    pub(super) fn latest(&self, repo: &str) -> Option<Arc<FreshnessSummary>> {
        self.slots().get(repo)?.latest.clone()
    }

    /// Starts one unless the latest is of `state` or one is under way. Returns whether it was done in time.
    pub(super) fn renew(self: &Arc<Self>, settings: Settings, caller: Caller, repo: &str, state: &str) -> bool {
        let mut slots = self.slots();
        let slot = slots.entry(repo.to_owned()).or_default();
        if slot.is_running || slot.latest.as_ref().is_some_and(|summary| summary.state == state) {
            return false;
        }
        slot.is_running = true;
        let rest = slot.not_before.map_or(Duration::ZERO, |time| time.saturating_duration_since(Instant::now()));
        drop(slots);
        let ((done, waiting), summaries, repo) = (mpsc::channel(), self.clone(), repo.to_owned());
        std::thread::spawn(move || {
            std::thread::sleep(rest);
            let started = Instant::now();
            let summary = Engine::open(settings, caller).and_then(|engine| engine.census()).ok();
            let mut slots = summaries.slots();
            let slot = slots.entry(repo).or_default();
            summaries.taken.fetch_add(usize::from(summary.is_some()), Ordering::Relaxed);
            *slot = Slot {
                latest: summary.map(Arc::new).or(slot.latest.take()),
                is_running: false,
                not_before: Some(Instant::now() + 2 * started.elapsed()),
            };
            let _ = done.send(());
        });
        waiting.recv_timeout(PATIENCE).is_ok()
    }

    fn slots(&self) -> MutexGuard<'_, BTreeMap<String, Slot>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
