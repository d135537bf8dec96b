//! Keeping an agent's edits in the task that it holds.

use std::path::Path;

use scholion_model::{Result, Task, claim, text};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::hooks::advice::Advice;
use crate::hooks::named_files::NamedFile;
use crate::hooks::{activity, named_files};
use crate::packs::{alerts, ledger};
use crate::records::dead_ends;
use crate::repos::location;
use crate::repos::location::Location;
use crate::workspaces::{current_task, fence, machines, task_view};

pub(crate) fn object_to_edit(cx: &Context, files: &[NamedFile]) -> Result<Option<String>> {
    for file in files {
        if let Some(lost) = current_task::task_at(cx, &file.working_copy.checkout)?
            .map(|task| lost_claim(cx, &task))
            .transpose()?
            .flatten()
        {
            return Ok(Some(lost));
        }
    }
    Ok(None)
}

pub(crate) fn after_edit(cx: &Context, files: &[NamedFile]) -> Result<Advice> {
    let mut advice = Advice { context: object_to_edit(cx, files)?.unwrap_or_default(), ..Advice::default() };
    for NamedFile { working_copy, path } in files {
        activity::note_edits(cx, working_copy, std::slice::from_ref(path));
        let edited = current_task::task_at(cx, &working_copy.checkout)?.filter(Task::has_files);
        advice.to_save.extend(edited.as_ref().map(|task| task.id.clone()).filter(|id| !advice.to_save.contains(id)));
        if !advice.context.is_empty() {
            continue;
        }
        advice.context = match (&edited, &working_copy.task) {
            (Some(task), _) if !cx.caller.writer.owns(task) => {
                let (slug, owner) = (&task.slug, task.owner.as_deref().unwrap_or("nobody"));
                let force = if task.state.is_held() && !fence::with_lease(cx, task.clone()).is_lapsed(cx.store.now()) {
                    " --force"
                } else {
                    ""
                };
                let line = format!(
                    "Scholion: this folder is task {slug}, which belongs to {owner}. If you are to carry it on: av claim {slug}{force}\n"
                );
                ledger::tell_once(cx, &working_copy.repo, format!("foreign:{}", task.id), line)?
            }
            (None, Some(task)) => match (lost_claim(cx, task)?, task_view::task_view(cx, task)?.workspace) {
                (Some(lost), _) => ledger::tell_once(cx, &working_copy.repo, lost_key(task), lost)?,
                (None, Some(workspace)) if fence::holds(cx, task) => {
                    let (path, slug) = (text::one_line(path), &task.slug);
                    let line = format!(
                        "Scholion: you edited {path} outside your task {slug}, so it is no part of it. The task's files are in {}\n",
                        text::shell_word(&workspace)
                    );
                    ledger::tell_once(cx, &working_copy.repo, format!("astray:{}:{path}", task.id), line)?
                }
                _ => String::new(),
            },
            _ => String::new(),
        };
    }
    for group in files.chunk_by(|a, b| a.working_copy.checkout == b.working_copy.checkout) {
        let quick = &group[0].working_copy;
        // Asking git for the state of the files is most of this hook's time.
        if dead_ends::has_kept_diffs(cx, &quick.repo)? {
            advice.context += &alerts::warn_of_repeats(cx, &named_files::with_status(cx, quick, &quick.checkout)?)?;
        }
    }
    Ok(advice)
}

/// Says nothing while the repo has no workspace, since the stash then has one user.
pub(crate) fn warn_of_shared_stash(cx: &Context, folder: &Path) -> Result<String> {
    let folder = cx.caller.folder.as_deref().unwrap_or(Path::new("/")).join(folder);
    let Some(repo) = location::locate_checkout(cx, Checkout::find(&folder))?.repo else { return Ok(String::new()) };
    let has_workspace = |task: &Task| task.repo_id == repo.id && task.has_files() && !task.here;
    if !cx.store.unfinished_tasks()?.iter().any(has_workspace) {
        return Ok(String::new());
    }
    let line = "Scholion: all workspaces of this repo share one git stash, so `git stash pop` may take someone else's \
                edits, and theirs may take yours. Check `git stash list` first. In a task, use `av checkpoint` and `av restore` instead.\n";
    ledger::tell_once(cx, &repo, "stash".to_owned(), line.to_owned())
}

pub(crate) fn tell_of_lost_claim(cx: &Context, location: &Location) -> Result<String> {
    let (Some(repo), Some(task)) = (&location.repo, named_files::active_task(cx, location)?) else {
        return Ok(String::new());
    };
    lost_claim(cx, &task)?.map_or(Ok(String::new()), |lost| ledger::tell_once(cx, repo, lost_key(&task), lost))
}

/// Returns what to tell an agent that held the task and no longer does.
pub(crate) fn lost_claim(cx: &Context, task: &Task) -> Result<Option<String>> {
    let (bindings, writer) = (cx.store.bindings(&task.id)?, &cx.caller.writer);
    let has_held = bindings.iter().any(|binding| binding.agent == writer.agent);
    // Its own claim may have come by a way that knows no session, such as MCP over HTTP.
    let may_be_own = writer.owns(task)
        && bindings.iter().any(|binding| binding.generation == task.generation && binding.session.is_none());
    let refusal = claim::check_write(task, &bindings, writer).err().filter(|_| !may_be_own);
    let refusal =
        refusal.or_else(|| machines::require_this_machine(cx, task).err()).filter(|_| task.has_files() && has_held);
    Ok(refusal.map(|refusal| {
        format!("Scholion: your claim is lost (claim_lost): {refusal}. Stop editing its files. To keep what you learned: av record --no-task\n")
    }))
}

fn lost_key(task: &Task) -> String {
    format!("lost:{}:{}", task.id, task.generation)
}
