//! Gathering the handoff that a session did not write.

use std::path::Path;

use scholion_model::{CapturedKind, Kind, Repo, Result, secrets, text};
use scholion_pack::{Resume, is_small_talk};
use scholion_transcript::{Position, Prompt, Recap, Step, Transcript, subagents_of};

use crate::context::Context;
use crate::records::anchors::normalised;
use crate::records::{handoffs, lookup};
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;
use crate::transcripts::last_session::{PastSession, Search};
use crate::transcripts::lessons::quote;
use crate::transcripts::paths::Paths;
use crate::transcripts::{last_session, lessons};

/// Only the end of a longer transcript is read.
pub(crate) const TAIL_BYTES: u64 = 64 << 20;
/// A session that asked and edited nothing is passed over, but only so many are.
const MOST_TRIED: usize = 8;
const TEXT_CHARS: usize = 4000;
const MOST_LESSONS: usize = 2;
const MOST_READ: usize = 3;
const MOST_NAMED: usize = 8;

/// Returns the latest of the sessions that did anything, and where it stood.
pub(crate) fn last_with_work(
    cx: &Context,
    working_copy: &WorkingCopy,
    search: Search<'_>,
) -> Result<Option<(PastSession, Recap)>> {
    let mut idle = None;
    for past in last_session::sessions(cx, working_copy, search)?.into_iter().take(MOST_TRIED) {
        let recap = recap_of(cx, working_copy, &past, TAIL_BYTES)?;
        let has_edited = past.from_hooks.as_ref().is_some_and(|session| !session.edited.is_empty());
        if has_edited || !recap.edited.is_empty() || has_request(&recap) {
            return Ok(Some((past, recap)));
        }
        // One that was only told to carry on, and did nothing, must not hide the one that it was to carry on from.
        idle = idle.or((!recap.prompts.is_empty()).then_some((past, recap)));
    }
    Ok(idle)
}

fn has_request(recap: &Recap) -> bool {
    recap.prompts.iter().any(|prompt| !is_small_talk(&prompt.text))
}

/// Returns what was last asked for before a session that was only told to carry on.
pub(crate) fn earlier_request(
    cx: &Context,
    working_copy: &WorkingCopy,
    past: &PastSession,
    (search, most_bytes): (Search<'_>, u64),
) -> Result<String> {
    let sessions = last_session::sessions(cx, working_copy, search)?;
    for earlier in sessions.iter().filter(|other| other.active_at < past.active_at).take(MOST_TRIED) {
        let recap = recap_of(cx, working_copy, earlier, most_bytes)?;
        if has_request(&recap) {
            let request = recap.request().filter(|request| !is_small_talk(&request.text));
            let request = request.or(recap.prompts.iter().rfind(|prompt| !is_small_talk(&prompt.text)));
            return quoted(cx, &working_copy.repo, request);
        }
    }
    Ok(String::new())
}

/// Reads the last `most_bytes` of the session's transcript. Without one, the hooks still know its last prompts.
pub(crate) fn recap_of(cx: &Context, working_copy: &WorkingCopy, past: &PastSession, most_bytes: u64) -> Result<Recap> {
    let mut recap = Recap::default();
    let opened = past.transcript.as_deref().map(Transcript::open).transpose();
    if let Some(transcript) = opened.inspect_err(|error| cx.warn(&error.message)).ok().flatten().flatten() {
        let mut paths = Paths::new(cx, &working_copy.repo, &working_copy.checkout, &transcript.header)?;
        let tail = |transcript: &Transcript| Position { offset: transcript.size.saturating_sub(most_bytes), lines: 0 };
        transcript.read(tail(&transcript), &mut |mut event| {
            paths.place(&mut event).map(|is_in_repo| _ = is_in_repo.then(|| recap.see(&event)))
        })?;
        for subagent in subagents_of(&transcript.path).iter().filter_map(|path| Transcript::open(path).ok()?) {
            subagent.read(tail(&subagent), &mut |mut event| {
                if paths.place(&mut event)?
                    && let Step::Edit(edit) = &event.step
                {
                    recap.add_edit(edit, event.at);
                }
                Ok(())
            })?;
        }
        if let Some(failed) = &mut recap.failed {
            for text in failed.errors.iter_mut().chain([&mut failed.command]) {
                *text = paths.shortened(text);
            }
        }
    }
    if let Some(session) = past.from_hooks.as_ref().filter(|_| recap.prompts.is_empty()) {
        let prompt = |(text, line): (&str, u32)| Prompt { line, text: text.to_owned(), after: String::new() };
        recap.prompts = session.prompt.lines().zip(1..).map(prompt).collect();
    }
    Ok(recap)
}

/// `working_copy` must have the state of its files.
pub(crate) fn resume_of(cx: &Context, working_copy: &WorkingCopy, past: &PastSession, recap: &Recap) -> Result<Resume> {
    let said = |prompt| quoted(cx, &working_copy.repo, prompt);
    let latest = recap.prompts.last().filter(|latest| Some(*latest) != recap.request());
    let answered = recap.prompts.last().filter(|latest| latest.is_short() && latest.after.contains('?'));

    // The hooks also know what was edited from the shell.
    let mut edited: Vec<String> = recap.edited.iter().rev().map(|file| file.path.clone()).collect();
    let by_hooks = past.from_hooks.iter().flat_map(|session| session.edited.iter().rev());
    edited.extend(by_hooks.filter(|path| recap.edited.iter().all(|file| file.path != **path)).cloned());
    let read = recap.read.iter().rev().filter(|path| !edited.contains(path));
    let named = named_files(working_copy, recap, &edited);

    let mut resume = Resume {
        agent: past.agent.clone(),
        session: Some(recap.session.clone()).filter(|name| !name.is_empty()).or(past.name.clone()),
        active_at: past.from_hooks.as_ref().map_or(recap.active_at, |session| session.active_at),
        may_be_running: past.may_be_running(cx),
        has_transcript: !recap.session.is_empty(),
        has_handed_off: past.from_hooks.as_ref().is_some_and(|session| session.has_handed_off),
        opening: said(recap.opening())?,
        request: said(recap.request())?,
        answered: answered.map_or(String::new(), |prompt| text::one_line(&secrets::redact(&prompt.after))),
        instruction: said(latest)?,
        failed_check: recap.failed.as_ref().map(|failed| quote(&failed.command, 300)),
        errors: recap.failed.iter().flat_map(|failed| &failed.errors).map(|line| quote(line, 200)).collect(),
        is_edited_since_check: recap.failed.as_ref().is_some_and(|failed| failed.is_edited_since),
        passed_check: recap.passed.as_ref().map(|command| quote(command, 100)),
        todos: recap.todos.iter().map(|todo| quote(todo, 200)).collect(),
        last_words: quote(recap.next_step(), TEXT_CHARS),
        read: read.filter(|path| !named.contains(path)).take(MOST_READ).cloned().collect(),
        named,
        edited,
        ..Resume::default()
    };
    if !recap.prompts.is_empty() && !has_request(recap) {
        resume.earlier_request = earlier_request(cx, working_copy, past, (Search::Everywhere, TAIL_BYTES))?;
    }
    add_lessons(cx, working_copy, &mut resume)?;
    add_drift(working_copy, recap, &mut resume).map(|()| resume)
}

/// Returns a prompt as it may be shown. Words that were purged stay out, although the transcript still has them.
pub(crate) fn quoted(cx: &Context, repo: &Repo, prompt: Option<&Prompt>) -> Result<String> {
    match prompt {
        Some(prompt) if lessons::are_purged_words(cx, repo, &prompt.text)? => Ok("[purged]".to_owned()),
        prompt => Ok(prompt.map_or(String::new(), |prompt| quote(&prompt.text, TEXT_CHARS))),
    }
}

/// Adds the session's corrections and dead ends, apart from the corrections that are quoted anyway.
fn add_lessons(cx: &Context, working_copy: &WorkingCopy, resume: &mut Resume) -> Result<()> {
    let Some(session) = &resume.session else { return Ok(()) };
    let captured = cx.store.captured_in(&working_copy.repo.id, session)?;
    let reasons = captured.iter().filter(|found| found.record.kind == Kind::Attempt).map(|found| &found.record.body);
    for record in captured.iter().map(|found| &found.record) {
        let words = record.summary.split_once('"').map_or("", |(_, words)| words.trim_end_matches(['"', '…']));
        let is_quoted = |prompt: &String| {
            !prompt.is_empty() && record.summary.contains(text::cut_at_word(prompt, 60).trim_end_matches('…'))
        };
        let why = record.body.lines().next().unwrap_or("");
        let line = match record.captured.as_ref().map(|captured| captured.what) {
            Some(CapturedKind::DeadEnd) => format!("it {}. {why}", record.summary),
            Some(CapturedKind::Correction) if reasons.clone().any(|reason| reason.contains(words)) => continue,
            Some(CapturedKind::Correction) if !is_quoted(&resume.request) && !is_quoted(&resume.instruction) => {
                record.summary.clone()
            }
            _ => continue,
        };
        // Someone may have put it in better words since.
        let newer = cx.store.superseded_by(&record.id, working_copy.task_id())?.map(|id| cx.store.record(&id));
        let newer = newer.transpose()?.flatten();
        let (record, line) = newer.as_ref().map_or((record, line), |newer| (newer, newer.summary.clone()));
        if resume.lessons.len() < MOST_LESSONS
            && lookup::is_current(cx, record, working_copy.task_id())?
            && cx.store.disputes_of(&record.id)?.is_empty()
        {
            resume.lessons.push(format!("{} {line}", cx.store.record_label(&record.id)?));
        }
    }
    Ok(())
}

/// Adds how the files have moved since the session edited them.
fn add_drift(working_copy: &WorkingCopy, recap: &Recap, resume: &mut Resume) -> Result<()> {
    let disk = Files::on_disk(&working_copy.checkout, None);
    let dirty: Vec<&str> = working_copy.dirty_paths().collect();
    for file in recap.edited.iter().rev().filter(|file| !file.written.trim().is_empty()) {
        let now = disk.get(&file.path)?;
        // A formatter may have run since.
        let squeezed = |text: &str| text.split_whitespace().collect::<String>();
        if !now.exists() {
            resume.gone.push(file.path.clone());
        } else if now.text().is_some_and(|text| !squeezed(text).contains(&squeezed(&file.written))) {
            resume.rewritten.push(file.path.clone());
        }
    }
    resume.uncommitted = resume.edited.iter().filter(|path| dirty.contains(&path.as_str())).count();
    resume.other_changes = dirty
        .iter()
        .filter(|path| resume.edited.iter().all(|own| own != *path))
        .map(|path| (*path).to_owned())
        .collect();
    Ok(())
}

/// Returns the files that the plan, the to-dos or the failure name, and that have not been edited yet.
fn named_files(working_copy: &WorkingCopy, recap: &Recap, edited: &[String]) -> Vec<String> {
    let prompts = recap.request().into_iter().chain(recap.prompts.last()).map(|prompt| &prompt.text);
    let errors = recap.failed.iter().flat_map(|failed| &failed.errors);
    let texts = [recap.next_step()].into_iter().chain(errors.chain(&recap.todos).chain(prompts).map(String::as_str));
    let is_in_name = |c: char| c.is_alphanumeric() || "._-/".contains(c);
    let words = texts.flat_map(|text| text.split(move |c| !is_in_name(c))).map(|word| word.trim_end_matches('.'));
    let mut named: Vec<String> = Vec::new();
    for word in words.filter(|word| word.contains('.')).filter_map(|word| normalised(Path::new(word))) {
        // A bare name is looked for where the session has been at work.
        let folders =
            edited.iter().chain(recap.read.iter().rev()).take(20).flat_map(|path| Path::new(path).ancestors().skip(1));
        let mut places = [Path::new("")].into_iter().chain(folders).map(|folder| folder.join(&word));
        let path =
            places.find(|path| working_copy.checkout.root.join(path).is_file()).and_then(|path| normalised(&path));
        let is_edited = edited.iter().any(|known| Path::new(known).ends_with(&word));
        named.extend(path.filter(|path| !is_edited && !named.contains(path)));
        if named.len() == MOST_NAMED {
            break;
        }
    }
    named
}

/// Returns the lines that stand in for a handoff, if the task's last session left none.
pub(crate) fn instead_of_handoff(cx: &Context, working_copy: &WorkingCopy, budget: usize) -> Result<Option<String>> {
    let Some((past, recap)) = last_with_work(cx, working_copy, Search::Everywhere)? else { return Ok(None) };
    let resume = resume_of(cx, working_copy, &past, &recap)?;
    let handoff = handoffs::last_handoff(cx, working_copy)?;
    // A caller with no session id is found as its agent's latest session.
    let is_own = cx.caller.writer.session.is_none() && past.agent == cx.agent() && resume.may_be_running;
    let has_left_one = resume.has_handed_off
        || handoff.as_ref().is_some_and(|it| is_own && it.author != past.agent)
        || handoff.is_some_and(|it| it.created_at.plus_secs(60) >= resume.active_at && past.from_hooks.is_none());
    Ok((!has_left_one).then(|| resume.text(budget)))
}
