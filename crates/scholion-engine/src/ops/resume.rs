//! A handoff for a session that left none, from its transcript.

use scholion_model::{Error, Result, limits, text};
use scholion_pack::count_tokens;
use scholion_transcript::Transcript;
use serde::Serialize;

use crate::context::Context;
use crate::repos::location;
use crate::repos::working_copy::WorkingCopy;
use crate::transcripts::capture::Capture;
use crate::transcripts::last_session::{PastSession, Search};
use crate::transcripts::{consent, found, resume};
use crate::workspaces::{current_task, read};

#[derive(Debug, Default)]
pub struct ResumeRequest {
    /// This is the client's id for the session, or the start of it. By default the checkout's last one is meant.
    pub session: Option<String>,
    pub budget: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct ResumeReply {
    pub text: String,
    pub tokens: usize,
}

pub(crate) fn resume(cx: &Context, request: &ResumeRequest) -> Result<ResumeReply> {
    let budget = limits::check_budget(request.budget.unwrap_or(limits::RESUME_BUDGET))?;
    let location = location::locate(cx)?;
    let task = match (&cx.caller.task, &location.checkout) {
        (None, Some(checkout)) => current_task::task_at(cx, checkout)?,
        _ => current_task::current_task(cx, &location)?,
    };
    let working_copy = read::working_copy(cx, &location, task)?;
    let is_on = consent::is_on(cx, &working_copy.repo, &working_copy.checkout)?;
    let search = request.session.as_deref().map_or(Search::Everywhere, Search::Named);
    let Some((past, recap)) = resume::last_with_work(cx, &working_copy, search)? else {
        let message = match &request.session {
            Some(name) => format!("this repo has no session `{}`", text::cut_at_word(&text::one_line(name), 60)),
            None => "no earlier session is known in this checkout".to_owned(),
        };
        let hint = match is_on {
            true => "name its transcript with `av import --sessions FILE`, and try again",
            false => {
                "capture is off here; `av init` turns it on, or name a transcript with `av import --sessions FILE`"
            }
        };
        return Err(Error::not_found(message, hint));
    };
    if is_on && !cx.is_read_only {
        // Whoever takes over should be warned of this session's dead ends, even if no hook saw it end.
        catch_up(cx, &working_copy, &past).unwrap_or_else(|error| cx.warn(error.message));
    }
    let text = resume::resume_of(cx, &working_copy, &past, &recap)?.text(budget);
    Ok(ResumeReply { tokens: count_tokens(&text), text })
}

fn catch_up(cx: &Context, working_copy: &WorkingCopy, past: &PastSession) -> Result<()> {
    let transcript = past.transcript.as_deref().and_then(|path| Transcript::open(path).ok()?);
    let Some(transcript) = transcript.filter(|transcript| transcript.size <= resume::TAIL_BYTES) else { return Ok(()) };
    let checkout = &working_copy.checkout;
    let root = found::root_in(cx, &working_copy.repo, &transcript)?.unwrap_or(checkout.root.clone());
    Capture::new(cx, &working_copy.repo, checkout).read_session(&transcript, &root, "")
}
