//! The events of an agent's session, and which answer each gets.

use std::path::PathBuf;

use scholion_model::Result;
use scholion_pack::NOTICE;
use scholion_transcript::Run;

use crate::context::Context;
use crate::hooks::advice::Advice;
use crate::hooks::named_files::NamedFile;
use crate::hooks::recall::FilePart;
use crate::hooks::{
    activity, briefing, commands, edits, fixes, learning, missed, named_files, prompts, recall, reminder,
};
use crate::packs::{ahead, alerts, sessions};
use crate::repos::location;
use crate::repos::location::Location;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SessionEvent {
    /// `is_new` is false after a resume or a compaction; `has_forgotten` is true after a compaction or a clear.
    Started {
        is_new: bool,
        has_forgotten: bool,
    },
    Prompted(String),
    /// The agent can hear now, and could not when its session started or its prompt came.
    CatchingUp,
    /// The caller's subagent is at work. It has seen nothing that its parent was told.
    SubagentStarted,
    /// The agent has read these files, or run a command that may have.
    Opened {
        paths: Vec<PathBuf>,
        may_have_edited: bool,
        output: String,
    },
    /// The agent has read the first to the last of these lines.
    OpenedLines(PathBuf, [u32; 2]),
    AboutToEdit(Vec<PathBuf>),
    Edited(Vec<PathBuf>),
    /// The agent has edited the file, and this is the text that it put there.
    Wrote(PathBuf, String),
    /// The agent runs `git stash` in this folder.
    Stashing(PathBuf),
    /// The agent has run this command, which printed this. Only some clients say that it exited with 0.
    Ran {
        command: String,
        output: String,
        has_exited_well: bool,
    },
    /// The agent has ended its turn with these words, which may not be in its transcript yet.
    Answered(String),
    /// It follows `Answered` when the agent may still be asked for more.
    Stopping,
    /// The session is about to be compacted, or to end.
    Pausing {
        will_forget: bool,
    },
    /// It follows `Pausing` when the session is over.
    Ended,
}

/// Says nothing of files outside registered repos.
pub(crate) fn on_event(cx: &Context, event: &SessionEvent) -> Result<Advice> {
    let mut advice = cx.store.remembering(|| advice_on(cx, event))?;
    // Each note starts with the notice, and once is enough. A pack is left whole, since its footer counts its tokens.
    let may_have_pack =
        matches!(event, SessionEvent::Started { .. } | SessionEvent::Prompted(_) | SessionEvent::CatchingUp);
    if let Some((before, after)) = advice.context.split_once(NOTICE).filter(|_| !may_have_pack) {
        advice.context = format!("{before}{NOTICE}{}", after.replace(NOTICE, ""));
    }
    Ok(Advice { has_work_left: cx.has_work_left.get(), ..advice })
}

fn advice_on(cx: &Context, event: &SessionEvent) -> Result<Advice> {
    let location = location::locate(cx)?;
    location.repo.iter().try_for_each(|repo| ahead::for_caller(cx, repo))?;
    let mut advice = Advice::default();
    match event {
        SessionEvent::Opened { paths, may_have_edited, output } => {
            let files = named_files::locate_files(cx, paths)?;
            advice.context = edits::tell_of_lost_claim(cx, &location)?;
            if let Some(quick) = named_files::quick_working_copy(cx, &location)? {
                let before = activity::note_tool_use(cx, &quick)?;
                advice.context += &alerts::tell_of_disputes(cx, &quick)?;
                if !output.is_empty() {
                    advice.context += &alerts::recall_for_output(cx, &quick, output)?;
                }
                if *may_have_edited {
                    advice.context += &commands::after_command(cx, &location, &quick, before.as_ref())?;
                    advice.to_save.extend(quick.task.map(|task| task.id));
                }
            }
            advice.context += &recall::recall_for_files(cx, &files, FilePart::Whole)?;
        }
        SessionEvent::OpenedLines(path, lines) => {
            let files = named_files::locate_files(cx, std::slice::from_ref(path))?;
            advice.context = edits::tell_of_lost_claim(cx, &location)? + &on_tool_use(cx, &location)?;
            advice.context += &recall::recall_for_files(cx, &files, FilePart::Lines(*lines))?;
        }
        SessionEvent::AboutToEdit(paths) => {
            advice.objection = edits::object_to_edit(cx, &named_files::locate_files(cx, paths)?)?
        }
        SessionEvent::Edited(paths) => {
            advice = on_edit(cx, &location, &named_files::locate_files(cx, paths)?, FilePart::Unknown)?
        }
        SessionEvent::Wrote(path, text) => {
            let files = named_files::locate_files(cx, std::slice::from_ref(path))?;
            advice = on_edit(cx, &location, &files, FilePart::Text(text))?;
        }
        SessionEvent::Stashing(folder) => advice.context = edits::warn_of_shared_stash(cx, folder)?,
        SessionEvent::Started { .. } if location.repo.is_none() => advice.context = briefing::name_repos_below(cx)?,
        _ if location.repo.is_none() => tracing::info!("the folder is in no registered repo"),
        SessionEvent::Started { is_new, has_forgotten } => {
            advice.has_unread_transcript = learning::catch_up(cx, &location, false)?;
            advice.context = briefing::brief_session(cx, &location, *is_new, *has_forgotten)?
        }
        SessionEvent::Prompted(prompt) => advice.context = prompts::on_prompt(cx, &location, prompt)?,
        SessionEvent::CatchingUp => advice.context = missed::catch_up(cx, &location)?,
        SessionEvent::SubagentStarted => advice.context = missed::brief_subagent(cx, &location)?,
        SessionEvent::Ran { command, output, has_exited_well } => {
            if let Some(repo) = &location.repo {
                let run =
                    Run { command: command.clone(), output: output.clone(), exit_code: i64::from(!has_exited_well) };
                advice.context = fixes::name_fix(cx, repo, &run)?;
            }
        }
        SessionEvent::Answered(words) => advice.has_unread_transcript = learning::after_turn(cx, &location, words)?,
        SessionEvent::Stopping => advice.objection = reminder::remind(cx, &location)?,
        SessionEvent::Pausing { will_forget } => {
            advice.to_save.extend(named_files::active_task(cx, &location)?.map(|task| task.id));
            named_files::quick_working_copy(cx, &location)?
                .iter()
                .filter(|_| *will_forget)
                .for_each(|working_copy| sessions::forget(cx, working_copy));
        }
        SessionEvent::Ended => {
            if let Some(quick) = named_files::quick_working_copy(cx, &location)? {
                sessions::update_session(cx, &quick, |session| session.ended_at = Some(session.active_at));
                advice.has_unread_transcript = learning::after_turn(cx, &location, "")?;
            }
        }
    }
    Ok(advice)
}

fn on_tool_use(cx: &Context, location: &Location) -> Result<String> {
    let Some(quick) = named_files::quick_working_copy(cx, location)? else { return Ok(String::new()) };
    activity::note_tool_use(cx, &quick)?;
    alerts::tell_of_disputes(cx, &quick)
}

fn on_edit(cx: &Context, location: &Location, files: &[NamedFile], part: FilePart<'_>) -> Result<Advice> {
    let disputes = on_tool_use(cx, location)?;
    let mut advice = edits::after_edit(cx, files)?;
    advice.context += &(disputes + &recall::recall_for_files(cx, files, part)?);
    Ok(advice)
}
