//! The first pack of a session.

use std::path::Path;

use scholion_model::{Result, Session, Task, TaskState, text};
use scholion_pack::{Briefing, LastSession, is_small_talk};

use crate::context::Context;
use crate::hooks::learning::QUICK_BYTES;
use crate::hooks::named_files;
use crate::packs::build::{ContextRequest, Occasion};
use crate::packs::{build, sessions};
use crate::repos::location;
use crate::repos::location::Location;
use crate::repos::working_copy::WorkingCopy;
use crate::transcripts::last_session::Search;
use crate::transcripts::{last_session, resume};
use crate::workspaces::{current_task, fence, landed, prepare, task_view};

const MOST_TASKS: usize = 50;
const MOST_REPOS: usize = 8;
/// A repo that is more folders down than this is unlikely to be what the session is about.
const DEEPEST_REPO: usize = 2;
/// Sessions that asked and edited nothing are passed over, up to this many.
const MOST_TRIED: usize = 32;

pub(crate) fn brief_session(cx: &Context, location: &Location, is_new: bool, has_forgotten: bool) -> Result<String> {
    landed::notice_plain_landings(cx, location)?;
    let working_copy = prepare::and_read(cx, location, named_files::active_task(cx, location)?)?;
    let briefing = Briefing {
        last_session: if is_new { unfinished_session(cx, &working_copy)? } else { None },
        tasks: task_lines(cx, location, &working_copy)?,
    };
    let is_known = sessions::own_session(cx, &working_copy.repo.id)?.is_some_and(|session| session.head.is_some());
    sessions::update_session(cx, &working_copy, |session| {
        session.head = session.head.take().or(working_copy.status.head.clone())
    });
    if has_forgotten {
        sessions::forget(cx, &working_copy);
    } else if !is_known {
        sessions::note_found_changes(cx, &working_copy)?;
    }
    let _ = cx.store.write_lightly(|| cx.store.forget_old_sessions());
    Ok(build::pack_for(cx, &working_copy, &ContextRequest::default(), Occasion::SessionStart(&briefing))?.text)
}

/// Tells a session that starts just above registered repos of each, and of the tasks that wait there.
pub(crate) fn name_repos_below(cx: &Context) -> Result<String> {
    let Some(folder) = cx.caller.folder.as_ref().and_then(|folder| folder.canonicalize().ok()) else {
        return Ok(String::new());
    };
    let (tasks, mut lines) = (cx.store.unfinished_tasks()?, Vec::new());
    for repo in location::registered_repos(cx)? {
        let is_near = |path: &&Path| path.components().count() <= DEEPEST_REPO && folder.join(path).exists();
        let checkouts = cx.store.checkouts(&cx.machine, &repo.id)?;
        let Some(path) = checkouts.iter().filter_map(|path| Path::new(path).strip_prefix(&folder).ok()).find(is_near)
        else {
            continue;
        };
        let is_waiting =
            |task: &&Task| task.repo_id == repo.id && matches!(task.state, TaskState::HandedOff | TaskState::InReview);
        let waiting: Vec<String> = tasks
            .iter()
            .filter(is_waiting)
            .map(|task| format!("{}/{} ({})", repo.name, task.slug, task.state))
            .collect();
        let said = if waiting.is_empty() { String::new() } else { format!("; waiting: {}", text::listed(&waiting, 3)) };
        lines.push((
            waiting.is_empty(),
            text::one_line(&format!("- {} in {}/{said}", repo.name, path.display())) + "\n",
        ));
    }
    if lines.is_empty() {
        tracing::info!("the folder is in no registered repo, and has none just below it");
        return Ok(String::new());
    }
    lines.sort();
    let listed: String = lines.iter().take(MOST_REPOS).map(|(_, line)| &**line).collect();
    let more = if lines.len() > MOST_REPOS { "- and more: av repo list\n" } else { "" };
    Ok(format!(
        "Scholion has records for these repos. They come as you open a file, or with `av context --repo NAME`.\n{listed}{more}"
    ))
}

/// Returns the last session that did anything on this task or in this checkout, if it left no handoff.
fn unfinished_session(cx: &Context, working_copy: &WorkingCopy) -> Result<Option<LastSession>> {
    for past in last_session::sessions(cx, working_copy, Search::Known)?.into_iter().take(MOST_TRIED) {
        let Session { mut prompt, mut edited, has_handed_off, .. } = past.from_hooks.clone().unwrap_or_default();
        if has_handed_off {
            return Ok(None);
        }
        if prompt.is_empty() && past.transcript.is_some() {
            let recap = resume::recap_of(cx, working_copy, &past, QUICK_BYTES)?;
            let request = recap.prompts.iter().rfind(|prompt| !prompt.is_short()).or(recap.prompts.last());
            prompt = resume::quoted(cx, &working_copy.repo, request)?;
            edited = if edited.is_empty() { recap.edited.into_iter().map(|file| file.path).collect() } else { edited };
        }
        let has_request = prompt.lines().next().is_some_and(|request| !is_small_talk(request));
        if has_request || !edited.is_empty() {
            edited.reverse();
            let earlier_request = match has_request || prompt.is_empty() {
                true => String::new(),
                false => resume::earlier_request(cx, working_copy, &past, (Search::Known, QUICK_BYTES))?,
            };
            let (may_be_running, active_at) = (past.may_be_running(cx), past.active_at);
            return Ok(Some(LastSession {
                agent: past.agent,
                active_at,
                may_be_running,
                prompt,
                earlier_request,
                edited,
            }));
        }
    }
    Ok(None)
}

/// Returns the work that the session could take up, or else where its own task is if that is not where it started.
fn task_lines(cx: &Context, location: &Location, working_copy: &WorkingCopy) -> Result<Vec<(String, String)>> {
    let mut tasks: Vec<Task> =
        cx.store.unfinished_tasks()?.into_iter().map(|task| fence::with_lease(cx, task)).collect();
    let is_in_place = working_copy.task.is_some() && location.checkout.as_ref() == Some(&working_copy.checkout);
    let is_own = |task: &Task| working_copy.task.as_ref().is_some_and(|own| own.id == task.id);
    tasks.retain(|task| {
        task.repo_id == working_copy.repo.id && (!is_in_place || (is_own(task) && !fence::holds(cx, task)))
    });
    tasks.sort_by_key(|task| (!is_own(task), task.state == TaskState::Queued, std::cmp::Reverse(task.active_at)));
    let line = |task: &Task| {
        let (view, slug) = (task_view::task_view(cx, task)?, &task.slug);
        let step = match task.state {
            _ if fence::holds(cx, task) && !is_own(task) && current_task::is_another_sessions(cx, task)? => {
                format!("another session is at work on it; if that one is gone: av claim {slug} --force")
            }
            _ if fence::holds(cx, task) => {
                let folder =
                    view.workspace.as_deref().map_or(String::new(), |path| format!(", in {}", text::shell_word(path)));
                format!("yours{folder}: av context --task {slug}")
            }
            TaskState::InReview if view.approved_by.is_some() => format!("av merge {slug}"),
            TaskState::InReview => format!("av bundle {slug}"),
            _ if task.state.is_held() && !view.lapsed => format!("if its owner is gone: av claim {slug} --force"),
            _ => format!("av claim {slug}"),
        };
        Ok((slug.clone(), format!("{slug} ({}), last active {}; {step}", view.standing(), task.active_at.minute())))
    };
    tasks.iter().take(MOST_TASKS).map(line).collect()
}
