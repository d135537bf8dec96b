//! Giving up on a hook that takes too long. Whatever it was doing is safe to cut short.
//!
//! The work stays on the main thread, since another thread's heap grows a page at a time and costs milliseconds.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use scholion_engine::Caller;
use scholion_model::{Code, Error, Result};
use serde_json::{Value, json};

use crate::output::Output;

const PATIENCE_FOR_INPUT: Duration = Duration::from_millis(800);

pub(super) struct Watchdog {
    output: Output,
    /// It is `None` once there is an answer. The watching thread holds the lock until it has ended the process.
    watch: Arc<Mutex<Option<Watch>>>,
}

struct Watch {
    deadline: Instant,
    /// The work goes on in the background for this caller.
    caller: Option<Caller>,
}

impl Watchdog {
    pub(super) fn start(output: Output) -> Self {
        let watch = Arc::new(Mutex::new(Some(Watch { deadline: Instant::now() + PATIENCE_FOR_INPUT, caller: None })));
        let watched = watch.clone();
        let _ = std::thread::Builder::new().spawn(move || {
            loop {
                let guard = watched.lock().unwrap_or_else(PoisonError::into_inner);
                let Some(Watch { deadline, caller }) = &*guard else { return };
                let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                    caller.iter().for_each(|caller| _ = super::background::in_background(caller, None));
                    print(output, Err(Error::new(Code::Failed, "the hook gave up waiting", "run `av doctor`")));
                    std::process::exit(0);
                };
                drop(guard);
                std::thread::sleep(left);
            }
        });
        Self { output, watch }
    }

    pub(super) fn allow(&self, patience: Duration, caller: Option<Caller>) {
        *self.watch.lock().unwrap_or_else(PoisonError::into_inner) =
            Some(Watch { deadline: Instant::now() + patience, caller });
    }

    pub(super) fn finish(self, answer: Result<Value>) {
        self.watch.lock().unwrap_or_else(PoisonError::into_inner).take();
        print(self.output, answer);
    }
}

fn print(output: Output, answer: Result<Value>) {
    if let Err(error) = &answer {
        // The message may quote what the agent wrote, so only the code is logged.
        tracing::warn!("silent: the hook failed with {}", error.code);
    }
    // An outage would be told at every step of every agent, and any command tells of it.
    if let Some(error) = answer.as_ref().err().filter(|error| error.code != Code::StoreUnreachable) {
        output.remark(&format!("scholion: {error}"));
    }
    let _ = output.json_line(&answer.unwrap_or_else(|_| json!({})));
}
