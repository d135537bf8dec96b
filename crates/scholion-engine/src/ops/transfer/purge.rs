//! Erasing what should never have been stored.

use std::collections::BTreeSet;

use scholion_model::{Convention, Error, Record, Result, Task, is_hex, short, text};
use serde::Serialize;

use crate::context::Context;
use crate::ops::start;
use crate::ops::transfer::erase::{MASK, holds};
use crate::ops::transfer::line::Line;
use crate::ops::transfer::{erase, export, publish};
use crate::records::{conventions, lookup};
use crate::repos::location;
use crate::workspaces::{current_task, folders, locks};

/// Anything shorter is in most records.
const LEAST_CHARS: usize = 4;

#[derive(Debug, Default)]
pub struct PurgeRequest {
    /// These are the ids of records or conventions.
    pub ids: Vec<String>,
    /// Whatever holds this, in any repo and in any case of its ASCII letters.
    pub text: Option<String>,
    pub dry_run: bool,
}

/// It names what was erased, and never quotes it.
#[derive(Debug, Default, Serialize)]
pub struct PurgeReply {
    /// The ids of the records and conventions.
    pub purged: Vec<String>,
    /// How many disputes, confirmations and pieces of anchored code went by themselves.
    pub others: usize,
    /// How many tasks, events, checks and prompts had it taken out.
    pub rewritten: usize,
    pub receipts: usize,
    pub backups: usize,
    /// The remotes whose memory ref it was taken from.
    pub remotes: Vec<String>,
    /// Where copies may remain.
    pub unreachable: Vec<String>,
}

pub(crate) fn purge(cx: &Context, request: &PurgeRequest) -> Result<PurgeReply> {
    cx.require_writable("")?;
    let needle = request.text.as_deref().map(|text| text.trim().to_ascii_lowercase());
    if needle.as_ref().map_or(request.ids.is_empty(), |needle| needle.chars().count() < LEAST_CHARS) {
        return Err(Error::bad_input(
            "that is too little to purge by",
            "give an id, or --match with at least 4 characters",
        ));
    }
    let needle = needle.as_deref();
    let is_to_erase = |line: &Line| needle.is_some_and(|needle| line.texts().iter().any(|text| holds(text, needle)));
    let (mut reply, mut retitled) = (PurgeReply::default(), Vec::new());
    let mut shared_by = BTreeSet::new();
    cx.store.write_unless(request.dry_run, || {
        let mut lines = request.ids.iter().map(|id| line_named(cx, id)).collect::<Result<Vec<_>>>()?;
        for repo in cx.store.repos()?.iter().filter(|_| needle.is_some()) {
            export::each_memory_line(cx, repo, &mut BTreeSet::new(), &mut |line| {
                lines.extend(Some(line).filter(is_to_erase));
                Ok(())
            })?;
        }
        shared_by.extend(lines.iter().filter_map(repo_that_shares));
        erase_lines(cx, &lines, &mut reply)?;
        needle.map_or(Ok(()), |needle| erase_text(cx, needle, &mut reply).map(|tasks| retitled = tasks))
    })?;
    // A mistyped purge must not cost the backups, and one that was cut short must still reach them.
    let is_found = !reply.purged.is_empty() || reply.others + reply.rewritten + reply.receipts > 0;
    let backups = erase::backups_holding(cx, needle.filter(|_| !is_found));
    reply.backups = backups.len();
    if !request.dry_run {
        // A task's jj store describes each checkpoint by the task's title.
        retitled
            .iter()
            .try_for_each(|task| locks::lock_checkpoints(cx, task).map(|store| _ = store.discard_unless_used()))?;
        reply.unreachable = if is_found { erase::scrub(cx, &backups)? } else { erase::scrub_store(cx, &backups)? };
    }
    let elsewhere = purge_elsewhere(cx, request, &shared_by, &is_to_erase, &mut reply);
    if !request.dry_run {
        erase::remove_fetched_memory(cx)?;
    }
    elsewhere.map(|()| reply)
}

/// A captured record stays on its machine until it is confirmed, so no remote has it.
fn repo_that_shares(line: &Line) -> Option<String> {
    match line {
        Line::Record(record) if !record.is_unconfirmed() => Some(record.repo_id.clone()),
        Line::Convention(rule) => Some(rule.repo_id.clone()),
        _ => None,
    }
}

fn line_named(cx: &Context, id: &str) -> Result<Line> {
    match id.trim().strip_prefix("cnv:").filter(|prefix| prefix.len() >= 4 && is_hex(prefix)) {
        Some(prefix) => {
            let mut found = cx.store.conventions(&current_task::caller_repo(cx)?.id)?;
            found.retain(|rule| rule.id.starts_with(prefix));
            found
                .pop()
                .filter(|_| found.is_empty())
                .map_or_else(|| conventions::convention_named(cx, id), Ok)
                .map(Line::Convention)
        }
        None => Ok(Line::Record(lookup::record_named(cx, id)?.record)),
    }
}

fn erase_lines(cx: &Context, lines: &[Line], reply: &mut PurgeReply) -> Result<()> {
    for line in lines {
        match line {
            Line::Record(Record { id, .. }) => reply.purged.push(cx.store.record_label(id)?),
            Line::Convention(rule) => reply.purged.push(Convention::label(&rule.id)),
            _ => reply.others += 1,
        }
    }
    for line in lines {
        let [rewritten, receipts] = line.ids().first().map_or(Ok([0, 0]), |id| erase::erase_traces(cx, id))?;
        (reply.rewritten, reply.receipts) = (reply.rewritten + rewritten, reply.receipts + receipts);
        line.ids().first().map_or(Ok(false), |id| cx.store.erase(id))?;
    }
    for line in lines {
        if let Line::Record(Record { supersedes: Some(old), .. }) = line
            && cx.store.record(old)?.is_some()
            && cx.store.superseded_by(old, None)?.is_none()
        {
            cx.warn(format!("{} is current again, since what superseded it is purged", cx.store.record_label(old)?));
        }
    }
    erase::close_gaps(cx)
}

/// Erases the text from all that belongs to no record, and returns the tasks that held it.
fn erase_text(cx: &Context, needle: &str, reply: &mut PurgeReply) -> Result<Vec<Task>> {
    for hash in cx.store.snippets_where(&|text| holds(text, needle))? {
        reply.others += usize::from(cx.store.erase(&hash)?);
    }
    let rewritten = cx.store.rewrite_free_text(&|text| holds(text, needle).then(|| masked(text, needle)))?;
    let in_json = serde_json::to_string(needle).map_err(Error::unexpected)?;
    reply.rewritten += rewritten.len();
    reply.receipts += cx.store.remove_receipts(&in_json[1..in_json.len() - 1])?;
    let mut tasks = cx.store.tasks()?;
    tasks.retain(|task| rewritten.contains(&("tasks", task.id.clone())));
    for task in &tasks {
        // A slug may hold only the start of it, so one that the title no longer gives is replaced.
        if !task.slug.starts_with(&text::slug(&task.title)) {
            reply.receipts += cx.store.remove_receipts(&task.slug)?;
            let slug = start::free_slug(cx, &task.repo_id, &text::slug(&task.title), |_| true)?;
            cx.warn(format!("task {} is now named {slug}", short(&task.id)));
            cx.store.save_task(&Task { slug, ..task.clone() })?;
        }
    }
    Ok(tasks)
}

/// Text is looked for on every remote, and an id only on those of the repos `shared_by`.
fn purge_elsewhere(
    cx: &Context,
    request: &PurgeRequest,
    shared_by: &BTreeSet<String>,
    is_to_erase: &dyn Fn(&Line) -> bool,
    reply: &mut PurgeReply,
) -> Result<()> {
    let location = location::locate(cx)?;
    for repo in location::registered_repos(cx)? {
        if request.text.is_none() && !shared_by.contains(&repo.id) {
            continue;
        }
        let checkout = location::home_checkout(cx, &location, &repo);
        for remote in cx.store.memory_remotes(&cx.machine, &repo.id)? {
            match checkout.clone().and_then(|checkout| {
                publish::publish(cx, (&repo, &checkout, &remote), false, is_to_erase, request.dry_run)
            }) {
                Ok(sent) if sent.counts.is_empty() && (!request.dry_run || reply.purged.is_empty()) => {}
                Ok(_) => {
                    reply
                        .unreachable
                        .push(format!("{remote} until git collects its garbage, and other machines until they pull"));
                    reply.remotes.push(remote);
                }
                Err(error) => reply
                    .unreachable
                    .push(format!("the memory ref on {remote} ({error}); run `av memory push` when it can be reached")),
            }
        }
        let (Some(text), Ok(checkout)) = (request.text.as_deref().map(str::trim), checkout) else { continue };
        let commits: Vec<String> =
            checkout.commits_saying(text, None)?.iter().map(|commit| short(&commit.id).to_owned()).collect();
        reply.unreachable.extend(
            (!commits.is_empty())
                .then(|| format!("the messages of commits in {}: {}", repo.name, text::listed(&commits, 5))),
        );
        let tasks = cx.store.unfinished_tasks()?.into_iter().filter(|task| task.repo_id == repo.id && !task.here);
        let workspaces = tasks.filter_map(|task| folders::find_workspace(cx, &location, &repo, &task).ok().flatten());
        for checkout in [checkout].into_iter().chain(workspaces) {
            let (files, root) = (checkout.files_holding(text)?, checkout.root.display().to_string());
            reply
                .unreachable
                .extend((!files.is_empty()).then(|| format!("files in {root}: {}", text::listed(&files, 5))));
            if [text.to_owned(), text::slug(text)].iter().any(|form| holds(&root, &form.to_ascii_lowercase())) {
                reply
                    .unreachable
                    .push(format!("the name of the folder {root} and the store's note of it, until its task ends"));
            }
        }
    }
    reply.unreachable.push(
        "git's history and checkpoints if a file held it, what `export` and `handoff --export` wrote, and agents' transcripts".to_owned(),
    );
    Ok(())
}

fn masked(text: &str, needle: &str) -> String {
    let (mut kept, mut from) = (String::new(), 0);
    for (at, _) in text.to_ascii_lowercase().match_indices(needle) {
        kept.extend([&text[from..at], MASK]);
        from = at + needle.len();
    }
    kept + &text[from..]
}
