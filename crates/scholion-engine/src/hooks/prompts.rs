//! What an agent is told when its user says something.

use scholion_model::{Result, secrets, text};
use scholion_pack::is_small_talk;

use crate::context::Context;
use crate::context::caller::Route;
use crate::hooks::{edits, named_files};
use crate::packs::build::{ContextRequest, Occasion};
use crate::packs::{alerts, build, ledger, sessions};
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::read;

const KEPT_CHARS: usize = 2000;
/// A pasted log says what it is about long before this.
const READ_CHARS: usize = 8000;
/// The ledger has this once the session has had a pack that was ranked for a request.
const RANKED: &str = "ranked";

pub(crate) fn on_prompt(cx: &Context, location: &Location, prompt: &str) -> Result<String> {
    let Some(quick) = named_files::quick_working_copy(cx, location)? else { return Ok(String::new()) };
    let prompt = secrets::redact(&text::cut_at_word(prompt, READ_CHARS)).into_owned();
    let is_request = !is_small_talk(&prompt);
    let line = text::cut_at_word(&text::one_line(&prompt), KEPT_CHARS).into_owned();
    sessions::update_session(cx, &quick, |session| {
        session.prompt = match session.prompt.lines().next().filter(|_| !is_request) {
            Some(request) => format!("{request}\n{line}"),
            None => line,
        };
        session.has_handed_off = false;
    });
    // An agent that cannot hear now is answered once it can.
    if cx.caller.route == (Route::Hook { is_heard: false }) {
        return Ok(String::new());
    }
    answer(cx, location, &quick, prompt)
}

pub(crate) fn answer(cx: &Context, location: &Location, quick: &WorkingCopy, prompt: String) -> Result<String> {
    let text = edits::tell_of_lost_claim(cx, location)? + &alerts::tell_of_disputes(cx, quick)?;
    if is_small_talk(&prompt) {
        tracing::info!("the prompt is small talk");
        return Ok(text);
    }

    // A session with a task has had a pack that was ranked for its goal.
    let is_first = quick.task.is_none() && !ledger::was_sent(cx, &quick.repo, RANKED)?;
    let occasion = if is_first { Occasion::FirstRequest } else { Occasion::LaterRequest };
    if !is_first && cx.store.record_count(&quick.repo.id)? == 0 {
        return Ok(text);
    }
    // A task whose workspace is not on this machine has no files to rank.
    let Ok(working_copy) = read::working_copy(cx, location, quick.task.clone()) else { return Ok(text) };
    let request = ContextRequest { goal: Some(prompt), no_map: true, ..ContextRequest::default() };
    let pack = build::pack_for(cx, &working_copy, &request, occasion)?;
    tracing::info!(is_first, items = pack.items.len(), "a pack for the prompt");
    if pack.items.is_empty() {
        return Ok(text);
    }
    if is_first && pack.items.iter().any(|item| item.symbol.is_some()) {
        ledger::enter_in_ledger(cx, &quick.repo, &[(RANKED.to_owned(), String::new())]);
    }
    Ok(format!("{text}Scholion: this may bear on the request\n{}", pack.text))
}
