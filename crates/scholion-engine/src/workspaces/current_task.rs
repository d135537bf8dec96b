//! Which task the caller means.

use scholion_model::{Code, Error, Repo, Result, Session, Task, is_hex, short, text};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::context::names::{alike, path_text, session_id};
use crate::repos::config::LocalRepo;
use crate::repos::location::Location;
use crate::repos::{config, location};

/// Returns the task that the caller is working on, if any.
pub(crate) fn current_task(cx: &Context, location: &Location) -> Result<Option<Task>> {
    let stated = stated_task(cx, location)?;
    if stated.is_some() || cx.caller.no_task || is_in_unknown_repo(cx, location) {
        return Ok(stated);
    }
    let in_repo = |task: &Task| location.covers(&task.repo_id);
    let mut owned = Vec::new();
    for task in cx.store.unfinished_tasks()? {
        if task.state.is_held() && cx.caller.writer.owns(&task) && in_repo(&task) && !is_another_sessions(cx, &task)? {
            owned.push(task);
        }
    }
    if owned.len() > 1 {
        let slugs: Vec<&str> = owned.iter().map(|task| task.slug.as_str()).collect();
        cx.warn(format!(
            "you have several open tasks ({}), so none was used; name one with --task",
            text::listed(&slugs, 5)
        ));
    }
    Ok(owned.pop().filter(|_| owned.is_empty()))
}

/// Returns the task that the caller has named, whose folder it is in, or that its session has taken up.
pub(crate) fn stated_task(cx: &Context, location: &Location) -> Result<Option<Task>> {
    if cx.caller.no_task {
        return Ok(None);
    }
    if let Some(name) = &cx.caller.task {
        return task_named(cx, location, name).map(Some);
    }
    if let Some(task) = location.checkout.as_ref().map(|checkout| task_at(cx, checkout)).transpose()?.flatten() {
        return Ok(Some(task));
    }
    let Some(session) = cx.caller.writer.session.as_ref().filter(|_| !is_in_unknown_repo(cx, location)) else {
        return Ok(None);
    };
    Ok(cx.store.tasks_of_session(cx.agent(), session)?.into_iter().find(|task| location.covers(&task.repo_id)))
}

/// In a repo that is not registered, a task from elsewhere is never what was meant.
fn is_in_unknown_repo(cx: &Context, location: &Location) -> bool {
    location.repo.is_none() && location::folder_checkout(cx).is_some()
}

/// Returns whether the caller has a session, and the task is in the hands of another that has not ended.
pub(crate) fn is_another_sessions(cx: &Context, task: &Task) -> Result<bool> {
    let Some(own) = &cx.caller.writer.session else { return Ok(false) };
    let mut bindings = cx.store.bindings(&task.id)?;
    bindings.retain(|binding| binding.generation == task.generation && binding.agent == cx.agent());
    if bindings.iter().any(|binding| binding.session.as_ref() == Some(own)) {
        return Ok(false);
    }
    for binding in &bindings {
        let Some(name) = &binding.session else { continue };
        // With no word from its hooks, its last write is all that is known of it.
        let heard =
            cx.store.session(&session_id(&cx.machine, &task.repo_id, &binding.agent, name))?.unwrap_or_default();
        let session = Session { active_at: heard.active_at.max(binding.wrote_at), ..heard };
        if session.is_live(cx.store.now()) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(crate) fn task_at(cx: &Context, checkout: &Checkout) -> Result<Option<Task>> {
    match checkout.task_id() {
        Some(id) => cx.store.task(&id),
        None => Ok(cx.store.tasks_at(&cx.machine, path_text(&checkout.root)?)?.into_iter().find(|task| task.here)),
    }
}

/// Returns the task given as an argument, or else the current one.
pub(crate) fn require_task(cx: &Context, location: &Location, name: Option<&str>) -> Result<Task> {
    if let Some(name) = name {
        return task_named(cx, location, name);
    }
    match current_task(cx, location)? {
        Some(task) => Ok(task),
        None => {
            location::require_repo(cx, location)?;
            let hint = "name one with --task (see `av task list`), or start one with `av task start`";
            Err(Error::new(Code::NoTask, "no task is current here", hint))
        }
    }
}

/// Finds tasks by `slug`, `repo/slug`, id or unique id prefix. A slug of the caller's own repo wins over other repos'.
pub(crate) fn tasks_named(cx: &Context, location: &Location, name: &str) -> Result<Vec<Task>> {
    let name = name.trim().trim_start_matches("task:");
    Ok(match name.split_once('/') {
        Some((repo, slug)) => {
            let repo = location::repo_named(cx, repo)?;
            cx.store.tasks_with_slug(slug)?.into_iter().filter(|task| task.repo_id == repo.id).collect()
        }
        None => {
            let mut found = cx.store.tasks_with_slug(name)?;
            if found.is_empty() && is_hex(name) {
                found = cx.store.tasks_with_prefix(name)?;
            }
            let is_here = |task: &Task| location.repo.as_ref().is_some_and(|repo| repo.id == task.repo_id);
            if cx.caller.repo.is_some() || found.iter().any(|task| task.slug == name && is_here(task)) {
                found.retain(is_here);
            }
            found
        }
    })
}

pub(crate) fn task_named(cx: &Context, location: &Location, name: &str) -> Result<Task> {
    let mut found = tasks_named(cx, location, name)?;
    if found.len() > 1 {
        let full_name =
            |task: &Task| Ok(format!("{}/{} ({})", location::repo_of(cx, task)?.name, task.slug, short(&task.id)));
        let names = text::listed(&found.iter().map(full_name).collect::<Result<Vec<_>>>()?, 8);
        return Err(Error::new(Code::Ambiguous, format!("`{name}` could be {names}"), "use one of those full names"));
    }
    if let Some(task) = found.pop() {
        return Ok(task);
    }
    let mut tasks = cx.store.unfinished_tasks()?;
    tasks.retain(|task| location.covers(&task.repo_id));
    let hint = alike(name, tasks.iter().map(|task| task.slug.as_str()))
        .map_or("see `av task list --all`".to_owned(), |slug| format!("did you mean {slug}?"));
    Err(Error::not_found(format!("no task is named `{}`", text::one_line(name)), hint))
}

/// Returns the repo of the task in whose workspace the caller is, or which it has named, or else the folder's repo.
pub(crate) fn callers_local_repo(cx: &Context, location: &Location) -> Result<LocalRepo> {
    let is_in_workspace = location.checkout.as_ref().is_some_and(|checkout| checkout.task_id().is_some());
    let is_for_task = is_in_workspace || cx.caller.task.is_some() || location.repo.is_none();
    match is_for_task.then(|| current_task(cx, location)).transpose()?.flatten() {
        Some(task) => config::local_repo_of(cx, location, &task),
        None => config::local_repo(cx, location, location::require_repo(cx, location)?),
    }
}

/// Returns the folder's repo, or else that of the caller's task.
pub(crate) fn caller_repo(cx: &Context) -> Result<Repo> {
    let location = location::locate(cx)?;
    if let Some(repo) = location.repo.as_ref().filter(|_| cx.caller.task.is_none()) {
        return Ok(repo.clone());
    }
    current_task(cx, &location)?
        .map_or_else(|| location::require_repo(cx, &location), |task| location::repo_of(cx, &task))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hooks::event::{self, SessionEvent};
    use crate::ops::start::{self, StartRequest};
    use crate::testing::Scratch;

    #[test]
    fn the_task_is_the_one_named_then_the_folders_then_the_agents_only_one() {
        let repo = Scratch::with(&[]);
        let [_, _, solo] = [("claude", "First"), ("claude", "Second"), ("codex", "Solo")].map(|(agent, title)| {
            let request = StartRequest { title: Some(title.to_owned()), ..StartRequest::default() };
            start::start_task(&repo.context(agent), &request, None).unwrap().task
        });
        let workspace = solo.workspace.as_deref();
        for (agent, folder, name, no_task, expected) in [
            ("codex", None, None, false, Some("solo")),
            ("claude", None, None, false, None),
            ("gemini", None, None, false, None),
            ("claude", workspace, None, false, Some("solo")),
            ("codex", workspace, Some("first"), false, Some("first")),
            ("gemini", None, Some("shop/second"), false, Some("second")),
            ("gemini", None, Some(&solo.id[..8]), false, Some("solo")),
            ("codex", workspace, Some("first"), true, None),
        ] {
            let mut cx = repo.context(agent);
            cx.caller.folder = Some(folder.map_or(repo.root.clone(), Into::into));
            (cx.caller.task, cx.caller.no_task) = (name.map(str::to_owned), no_task);
            let task = current_task(&cx, &location::locate(&cx).unwrap()).unwrap();
            assert_eq!(task.map(|task| task.slug).as_deref(), expected, "{agent} {folder:?} {name:?}");
        }
    }

    #[test]
    fn a_second_session_gets_the_agents_task_only_once_the_first_has_ended() {
        let repo = Scratch::with(&[]);
        let in_session = |name: Option<&str>| {
            let mut cx = repo.context("claude");
            cx.caller.writer.session = name.map(str::to_owned);
            cx
        };
        let has_task = |name| {
            let cx = in_session(name);
            current_task(&cx, &location::locate(&cx).unwrap()).unwrap().is_some()
        };
        let first = in_session(Some("first"));
        start::start_task(&first, &StartRequest { title: Some("Job".to_owned()), ..StartRequest::default() }, None)
            .unwrap();
        assert_eq!([Some("first"), None, Some("second")].map(has_task), [true, true, false]);
        event::on_event(&first, &SessionEvent::Ended).unwrap();
        assert!(has_task(Some("second")));
    }
}
