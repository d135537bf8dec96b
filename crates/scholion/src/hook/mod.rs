//! The one entry point for every client's hooks: a payload in, advice out, and never a failure or a long wait.

mod answer;
mod background;
mod payload;
mod shell;
mod tool_use;
mod watchdog;

use std::io::{IsTerminal, Read};
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::process::Child;
use std::time::{Duration, Instant};

use scholion_engine::{Advice, Caller, Engine, Route, SessionEvent};
use scholion_model::{Error, Result};
use serde_json::{Value, json};

use self::background::{capture_in_background, in_background};
use self::payload::Payload;
use self::tool_use::Stage;
use self::watchdog::Watchdog;
use crate::commands::Invocation;
use crate::identity;
use crate::session_file::SessionFile;

/// A payload from `av doctor` has this key, and so has the answer to it.
pub(crate) const TRIAL: &str = "scholion_trial";
/// A payload holds whatever a tool read or printed.
const MOST_INPUT_BYTES: u64 = 32 << 20;
/// Clients show a longer text only in part.
const MOST_CONTEXT_BYTES: usize = 9500;
/// A busy store is given up on much sooner. This is for a git that hangs, or a very slow disk.
const PATIENCE: Duration = Duration::from_secs(7);

/// Claude Code allows 1.5 seconds at the end of a session.
const PATIENCE_FOR_CHECKPOINT: Duration = Duration::from_millis(600);

/// Prints one answer, whatever happens.
pub(crate) fn run(av: &Invocation, wiring: &str, event: Option<&str>) {
    let watchdog = Watchdog::start(av.output);
    let answer = std::panic::catch_unwind(AssertUnwindSafe(|| respond(av, wiring, event, &watchdog)));
    watchdog.finish(answer.unwrap_or_else(|_| Err(Error::unexpected("the hook panicked"))));
}

fn respond(av: &Invocation, wiring: &str, event: Option<&str>, watchdog: &Watchdog) -> Result<Value> {
    let input = read_input()?;
    watchdog.allow(PATIENCE, None);
    let payload = Payload::read(wiring, event, &input)?;
    let config = av.config()?;
    if payload.fields[TRIAL] == true {
        return trial(av, &payload);
    }
    let mut events = payload.events();
    let is_claimed = !config.engine.has_store() || claim(&config.engine.home, wiring, &payload, &events);
    events.splice(0..0, payload.missed_event());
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
    if !is_claimed {
        tracing::info!("silent: another wiring answers this event");
        return Ok(json!({}));
    }
    let caller = Caller {
        writer: identity::writer_or(&av.globals, || payload.agent.clone(), payload.session.clone()),
        folder: payload.folder.clone(),
        subagent: payload.subagent.clone(),
        transcript: payload.transcript.clone(),
        route: Route::Hook { is_heard: answer::is_heard(&payload) },
        task: av.globals.task.clone().or_else(|| crate::environment::variable("AV_TASK")),
        ..Caller::default()
    };
    let is_pausing = matches!(events[..], [SessionEvent::Pausing { .. }, ..]);
    let needs_index =
        matches!(events[..], [SessionEvent::Started { .. } | SessionEvent::Prompted(_) | SessionEvent::CatchingUp, ..]);
    // Work that takes too long goes on without the agent, so that its next session is served.
    watchdog.allow(PATIENCE, needs_index.then(|| caller.clone()));
    let (engine, mut advice) = (Engine::open(config.engine.clone(), caller.clone())?, Advice::default());
    for event in &events {
        let Advice { context, objection, to_save, has_unread_transcript, has_work_left } = engine.on_event(event)?;
        advice = Advice {
            context: advice.context + &context,
            objection: advice.objection.or(objection),
            to_save: [advice.to_save, to_save].concat(),
            has_unread_transcript: advice.has_unread_transcript || has_unread_transcript,
            has_work_left,
        };
    }
    drop(engine);
    if advice.has_unread_transcript {
        capture_in_background(&caller);
    }
    if advice.has_work_left && advice.to_save.is_empty() {
        in_background(&caller, None);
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
        None if !answer::is_heard(&payload) => tracing::info!("silent: this client would not show it to the agent"),
        None => tracing::info!(bytes = advice.context.len(), "spoke"),
    }
    Ok(answer::answer(&payload, &advice))
}

/// Notes the event in the session's file, and returns whether it is for this wiring to answer.
fn claim(home: &Path, wiring: &str, payload: &Payload, events: &[SessionEvent]) -> bool {
    let Some(session) = &payload.session else { return true };
    let (file, subagent) = (SessionFile::of(home, session), payload.subagent.as_deref());
    match (payload.tool_use().filter(|tool| tool.runs_us()).map(|tool| tool.stage), subagent) {
        (Some(Stage::Before), _) => file.begin_command(subagent),
        (Some(_), Some(subagent)) => file.end_command(subagent),
        _ => {}
    }
    if matches!(events, [SessionEvent::Started { .. }]) {
        SessionFile::remove_old(home);
    }
    let stage = payload.tool_use().map(|tool| tool.stage == Stage::Before);
    events.is_empty() || file.claim_event(&format!("{subagent:?} {stage:?} {events:?}"), wiring)
}

/// Answers `av doctor` with what the hook has found, and stores nothing.
fn trial(av: &Invocation, payload: &Payload) -> Result<Value> {
    let settings = &av.config()?.engine;
    let caller = Caller { folder: payload.folder.clone(), writer: identity::writer(&av.globals), ..Caller::default() };
    let engine = settings.has_store().then(|| Engine::open(settings.clone(), caller)).transpose()?;
    let checkout = engine.and_then(|engine| engine.wiring_site().ok()).map(|site| site.root);
    Ok(json!({ TRIAL: { "home": settings.home, "checkout": checkout } }))
}

fn read_input() -> Result<Vec<u8>> {
    let mut input = Vec::new();
    if !std::io::stdin().is_terminal() {
        std::io::stdin().take(MOST_INPUT_BYTES).read_to_end(&mut input).map_err(Error::unexpected)?;
    }
    Ok(input)
}
