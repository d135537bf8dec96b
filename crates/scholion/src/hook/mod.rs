//! The one entry point for every client's hooks: a payload in, advice out, and never a failure or a long wait.

mod background;
mod dialect;
mod shell;
mod watchdog;

use std::io::{IsTerminal, Read};
use std::panic::AssertUnwindSafe;
use std::process::Child;
use std::time::{Duration, Instant};

use scholion_engine::{Advice, Caller, Engine, Route, SessionEvent};
use scholion_model::{Error, Result};
use serde_json::{Value, json};

use self::background::{capture_in_background, in_background};
use self::dialect::Payload;
use self::watchdog::Watchdog;
use crate::commands::Invocation;
use crate::identity;

/// A payload holds whatever a tool read or printed.
const MOST_INPUT_BYTES: u64 = 32 << 20;
/// Clients show a longer text only in part.
const MOST_CONTEXT_BYTES: usize = 9500;
/// A busy store is given up on much sooner. This is for a first indexing, or a git that hangs.
const PATIENCE: Duration = Duration::from_secs(7);

/// Claude Code allows 1.5 seconds at the end of a session.
const PATIENCE_FOR_CHECKPOINT: Duration = Duration::from_millis(600);

/// Prints one answer, whatever happens.
pub(crate) fn run(av: &Invocation, client: &str) {
    let watchdog = Watchdog::start(av.output);
    let answer = std::panic::catch_unwind(AssertUnwindSafe(|| answer(av, client, &watchdog)));
    watchdog.finish(answer.unwrap_or_else(|_| Err(Error::unexpected("the hook panicked"))));
}

fn answer(av: &Invocation, client: &str, watchdog: &Watchdog) -> Result<Value> {
    let input = read_input()?;
    watchdog.allow(PATIENCE, None);
    let payload = Payload::read(client, &input)?;
    let config = av.config()?;
    let mut events = payload.events();
    events.retain(|event| *event != SessionEvent::Stopping || config.stop_reminder);
    // The span is logged as it closes, with the hook's time.
    let _span = tracing::info_span!("hook", event = payload.event_name(), pid = std::process::id()).entered();
    if events.is_empty() || !config.engine.has_store() {
        tracing::info!(
            "silent: {}",
            if events.is_empty() { "this event or tool needs no answer" } else { "there is no store yet" }
        );
        return Ok(json!({}));
    }
    let caller = Caller {
        writer: identity::writer_or(&av.globals, || payload.agent.clone(), payload.session.clone()),
        folder: payload.folder.clone(),
        subagent: payload.subagent.clone(),
        transcript: payload.transcript.clone(),
        route: Route::Hook { is_heard: payload.takes_context() },
        task: av.globals.task.clone().or_else(|| crate::settings::variable("AV_TASK")),
        ..Caller::default()
    };
    let is_pausing = matches!(events[..], [SessionEvent::Pausing { .. }, ..]);
    let needs_index = matches!(events[..], [SessionEvent::Started { .. } | SessionEvent::Prompted(_)]);
    // Indexing that takes too long goes on without the agent, so that its next session is served.
    watchdog.allow(PATIENCE, needs_index.then(|| caller.clone()));
    let (engine, mut advice) = (Engine::open(config.engine.clone(), caller.clone())?, Advice::default());
    for event in &events {
        let Advice { context, objection, to_save, has_unread_transcript } = engine.on_event(event)?;
        advice = Advice {
            context: advice.context + &context,
            objection: advice.objection.or(objection),
            to_save: [advice.to_save, to_save].concat(),
            has_unread_transcript: advice.has_unread_transcript || has_unread_transcript,
        };
    }
    drop(engine);
    if advice.has_unread_transcript {
        capture_in_background(&caller);
    }
    advice.to_save.dedup();
    let mut saving: Vec<Child> = advice.to_save.iter().filter_map(|task| in_background(&caller, Some(task))).collect();
    let started = Instant::now();
    while is_pausing
        && started.elapsed() < PATIENCE_FOR_CHECKPOINT
        && saving.iter_mut().any(|child| matches!(child.try_wait(), Ok(None)))
    {
        std::thread::sleep(Duration::from_millis(2));
    }
    if advice.context.len() > MOST_CONTEXT_BYTES {
        let start = &advice.context[..advice.context.floor_char_boundary(MOST_CONTEXT_BYTES)];
        advice.context = format!(
            "{}\nThere is more: av context --fresh\n",
            start.rsplit_once('\n').map_or(start, |(lines, _)| lines)
        );
    }
    match &advice.objection {
        Some(_) => tracing::info!("objected"),
        None if advice.context.is_empty() => tracing::info!("silent: there is nothing new to say"),
        None if !payload.takes_context() => tracing::info!("silent: this client would not show it to the agent"),
        None => tracing::info!(bytes = advice.context.len(), "spoke"),
    }
    Ok(payload.answer(&advice))
}

fn read_input() -> Result<Vec<u8>> {
    let mut input = Vec::new();
    if !std::io::stdin().is_terminal() {
        std::io::stdin().take(MOST_INPUT_BYTES).read_to_end(&mut input).map_err(Error::unexpected)?;
    }
    Ok(input)
}
