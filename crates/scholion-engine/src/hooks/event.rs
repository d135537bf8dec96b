//! The events of an agent's session, and which answer each gets.

use std::path::PathBuf;

use scholion_model::{Result, secrets, text};

use crate::context::Context;
use crate::hooks::advice::Advice;
use crate::hooks::{briefing, edits, named_files, recall, reminder};
use crate::packs::{alerts, sessions};
use crate::repos::location;
use crate::workspaces::folders;

const PROMPT_CHARS: usize = 2000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SessionEvent {
    /// `is_new` is false after a resume or a compaction; `has_forgotten` is true after a compaction or a clear.
    Started {
        is_new: bool,
        has_forgotten: bool,
    },
    Prompted(String),
    /// The agent has read these files, or run a command that may have.
    Opened {
        paths: Vec<PathBuf>,
        may_have_edited: bool,
        output: String,
    },
    AboutToEdit(Vec<PathBuf>),
    Edited(Vec<PathBuf>),
    /// The agent runs `git stash` in this folder.
    Stashing(PathBuf),
    Stopping,
    /// The session is about to be compacted, or to end.
    Pausing {
        will_forget: bool,
    },
}

/// Says nothing of files outside registered repos.
pub(crate) fn on_event(cx: &Context, event: &SessionEvent) -> Result<Advice> {
    let location = location::locate(cx)?;
    let mut advice = Advice::default();
    match event {
        SessionEvent::Opened { paths, may_have_edited, output } => {
            advice.context = edits::tell_of_lost_claim(cx, &location)?;
            if let Some(working_copy) = (*may_have_edited || !output.is_empty())
                .then(|| named_files::quick_working_copy(cx, &location))
                .transpose()?
                .flatten()
            {
                advice.context += &alerts::recall_for_output(cx, &working_copy, output)?;
                if *may_have_edited {
                    let workspace = working_copy
                        .task
                        .as_ref()
                        .map(|task| folders::find_workspace(cx, &location, &working_copy.repo, task))
                        .transpose()?
                        .flatten();
                    advice.context += &alerts::warn_of_repeats(
                        cx,
                        &working_copy,
                        workspace.as_ref().unwrap_or(&working_copy.checkout),
                    )?;
                    advice.to_save.extend(working_copy.task.map(|task| task.id));
                }
            }
            advice.context += &recall::recall_for_files(cx, &named_files::locate_files(cx, paths)?)?;
        }
        SessionEvent::AboutToEdit(paths) => {
            advice.objection = edits::object_to_edit(cx, &named_files::locate_files(cx, paths)?)?
        }
        SessionEvent::Edited(paths) => advice = edits::after_edit(cx, &named_files::locate_files(cx, paths)?)?,
        SessionEvent::Stashing(folder) => advice.context = edits::warn_of_shared_stash(cx, folder)?,
        _ if location.repo.is_none() => tracing::info!("the folder is in no registered repo"),
        SessionEvent::Started { is_new, has_forgotten } => {
            advice.context = briefing::brief_session(cx, &location, *is_new, *has_forgotten)?
        }
        SessionEvent::Prompted(prompt) => {
            let Some(working_copy) = named_files::quick_working_copy(cx, &location)? else { return Ok(advice) };
            let prompt = text::one_line(&secrets::redact(&text::cut_at_word(prompt, 4 * PROMPT_CHARS)));
            sessions::update_session(cx, &working_copy, |session| {
                (session.prompt, session.has_handed_off) =
                    (text::cut_at_word(&prompt, PROMPT_CHARS).into_owned(), false);
            });
            advice.context =
                edits::tell_of_lost_claim(cx, &location)? + &recall::recall_for_prompt(cx, &working_copy, &prompt)?;
        }
        SessionEvent::Stopping => advice.objection = reminder::remind(cx, &location)?,
        SessionEvent::Pausing { will_forget } => {
            advice.to_save.extend(named_files::active_task(cx, &location)?.map(|task| task.id));
            named_files::quick_working_copy(cx, &location)?
                .iter()
                .filter(|_| *will_forget)
                .for_each(|working_copy| sessions::forget(cx, working_copy));
        }
    }
    Ok(advice)
}
