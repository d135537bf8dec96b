//! Telling an agent what was said before it could hear.

use scholion_code::fingerprint_bytes;
use scholion_model::Result;
use scholion_pack::note;

use crate::context::Context;
use crate::hooks::{briefing, named_files, prompts};
use crate::packs::{build, ledger, sessions};
use crate::repos::location::Location;

/// The ledger has this once the first pack has been sent.
const BRIEFED: &str = "briefed";
/// Required conventions are never cut from a pack either. This is about what a client shows of a hook's answer.
const CONVENTIONS_BUDGET: usize = 2000;

/// Returns the session's first pack and the answer to its latest prompt, each once.
pub(crate) fn catch_up(cx: &Context, location: &Location) -> Result<String> {
    let Some(quick) = named_files::quick_working_copy(cx, location)? else { return Ok(String::new()) };
    let (session, mut text) = (sessions::own_session(cx, &quick.repo.id)?.unwrap_or_default(), String::new());
    if ledger::claim(cx, &quick.repo, BRIEFED)? {
        text += &briefing::brief_session(cx, location, session.forgot_at.is_none(), false)?;
    }
    if let Some(prompt) = session.prompt.lines().next()
        && ledger::claim(cx, &quick.repo, &format!("prompt:{}", fingerprint_bytes(prompt.as_bytes())))?
    {
        text += &prompts::answer(cx, location, &quick, prompt.to_owned())?;
    }
    Ok(text)
}

/// Returns the required conventions, once for each subagent.
pub(crate) fn brief_subagent(cx: &Context, location: &Location) -> Result<String> {
    let Some(quick) = named_files::quick_working_copy(cx, location)? else { return Ok(String::new()) };
    if !ledger::claim(cx, &quick.repo, BRIEFED)? {
        return Ok(String::new());
    }
    let mut required = Vec::new();
    for convention in build::conventions_for(cx, &quick, &[])?.into_iter().filter(|it| it.required) {
        required.extend((!ledger::was_sent(cx, &quick.repo, &convention.id)?).then_some(convention));
    }
    let note = note("required in this repo", &required, &[], CONVENTIONS_BUDGET, None);
    ledger::enter_note(cx, &quick.repo, &note, 0);
    Ok(note.text)
}
