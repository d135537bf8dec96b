//! Checking a line from a file or a remote, and storing it.

use scholion_model::routing::waits_on_itself;
use scholion_model::{Anchor, Dispute, Error, Record, Result, Retirement, Task, is_hex, is_id, limits, text};

use crate::context::Context;
use crate::ops::transfer::erase;
use crate::ops::transfer::line::{FORMAT, Line};
use crate::ops::{repo, start};
use crate::records::anchors::normalised;
use crate::records::{corrections, storing};
use crate::workspaces::machines;

/// Returns whether it was new. What was purged stays out, and a tombstone erases what it names.
pub(crate) fn import_line(cx: &Context, mut line: Line) -> Result<bool> {
    for id in line.ids() {
        if cx.store.is_erased(id)? {
            return Ok(false);
        }
    }
    check_line(cx, &line)?;
    line.prose().into_iter().for_each(|text| *text = cx.redacted(text));
    Ok(match line {
        Line::Export { .. } => false,
        Line::Repo(repo) if cx.store.repo(&repo.id)?.is_some() => false,
        Line::Repo(mut repo) => {
            if repo.removed_at.is_none() {
                let name = repo::free_repo_name(cx, &repo.id, &repo.name)?;
                if name != repo.name {
                    cx.warn(format!(
                        "repo {} came in as {name}; to use it in a clone: av init --join {}",
                        repo.name,
                        scholion_model::text::shell_word(&name)
                    ));
                }
                repo.name = name;
            }
            cx.store.save_repo(&repo).map(|()| true)?
        }
        Line::Task(task) if cx.store.task(&task.id)?.is_some() => false,
        Line::Task(task) => {
            let slug = start::free_slug(cx, &task.repo_id, &task.slug, |_| true)?;
            let task = Task { slug, ..task };
            cx.store.save_task(&task)?;
            // Or else the first machine to look at it would make it a workspace from nothing.
            if task.has_files() {
                machines::move_to_this_machine(cx, &task)?;
            }
            true
        }
        Line::Checkpoint(checkpoint) => cx.store.add_checkpoint(&checkpoint)?,
        Line::Check(check) => cx.store.add_check(&check)?,
        Line::Agent(profile) if cx.store.profiles()?.iter().any(|known| known.name == profile.name) => false,
        Line::Agent(profile) => cx.store.save_profile(&profile).map(|()| true)?,
        Line::Event(event) => cx.store.add_event(&event)?,
        Line::Snippet { hash, text } => cx.store.add_snippet(&hash, &text)?,
        Line::Record(record) => {
            // A redaction may have made it longer.
            let summary = text::cut_at_word(&record.summary, limits::SUMMARY_CHARS).into_owned();
            cx.store.record(&record.id)?.is_none() && storing::add_record(cx, &Record { summary, ..record })?
        }
        Line::Retirement(retirement) => cx.store.add_retirement(&retirement)?,
        Line::Dispute(dispute) => cx.store.add_dispute(&dispute)?,
        Line::Convention(new) => match cx.store.conventions(&new.repo_id)?.into_iter().find(|old| old.id == new.id) {
            Some(old) if old.removed_at.is_none() && new.removed_at.is_some() => {
                cx.store.remove_convention(&old.id).map(|()| true)?
            }
            _ => cx.store.add_convention(&new)?,
        },
        Line::Confirmation(new) => cx
            .store
            .record(&new.record_id)?
            .map_or(Ok(false), |record| corrections::store_confirmation(cx, &record, &new))?,
        Line::Token(token) if cx.store.add_token(&token)? => {
            if token.revoked_at.is_none() {
                cx.warn(format!("a token for {} ({}) came in; see `av token list`", token.agent, token.role));
            }
            true
        }
        Line::Token(token) => token.revoked_at.is_some() && cx.store.revoke_token(&token.id)?,
        Line::Tombstone { id } => erase::erase(cx, &id)?,
    })
}

/// Checks a record from a file, as an import would.
pub(crate) fn check_foreign(cx: &Context, record: &Record) -> Result<()> {
    check_line(cx, &Line::Record(record.clone()))
}

/// Ids, slugs and commits become paths and arguments of git, so a file cannot be trusted with them.
fn check_line(cx: &Context, line: &Line) -> Result<()> {
    let require = |holds: bool, fault: &str| match holds {
        true => Ok(()),
        false => Err(Error::bad_input(fault, "import the whole file as `av export` wrote it")),
    };
    let id = |id: &str| require(is_id(id), "an id is not 32 hex digits");
    let commit = |commit: &String| require(is_hex(commit), "a commit id is not hex");
    let repo = |id: &str| require(cx.store.repo(id)?.is_some(), "its repo is in neither the file nor the store");
    let task = |id: &String| require(cx.store.task(id)?.is_some(), "its task is in neither the file nor the store");
    let summary =
        |text: &str| require(text.chars().count() <= limits::SUMMARY_CHARS, "a summary is over 200 characters");
    let record = |id: &str| require(cx.store.record(id)?.is_some(), "its record is in neither the file nor the store");
    let anchors = |anchors: &[Anchor]| {
        limits::check_anchors(anchors.len())?;
        let is_inside = |anchor: &Anchor| normalised(anchor.path.as_ref()).as_ref() == Some(&anchor.path);
        require(anchors.iter().all(is_inside), "an anchor is not a path inside the repo")?;
        anchors.iter().flat_map(|anchor| &anchor.head).try_for_each(commit)
    };
    match line {
        Line::Export { format } => require(*format <= FORMAT, "it was written by a newer scholion"),
        Line::Repo(new) => id(&new.id).and(text::check_name("a repo's name", &new.name)),
        Line::Task(new) => {
            id(&new.id).and(repo(&new.repo_id)).and(limits::check_text("the goal", &new.goal))?;
            require(
                !new.slug.is_empty() && new.slug.chars().all(|c| c == '-' || c.is_alphanumeric()),
                "a slug is not a slug",
            )?;
            new.owner.iter().try_for_each(|owner| text::check_name("an agent's name", owner))?;
            require(
                new.after.is_empty() || !waits_on_itself(new, &cx.store.unfinished_tasks()?),
                "it waits on itself, in a cycle",
            )?;
            let approved = new.approval.iter().flat_map(|approval| [&approval.base, &approval.commit, &approval.tree]);
            let in_conflict = new.conflicts.iter().flat_map(|conflicts| [&conflicts.from, &conflicts.to]);
            let exported = new.exported.iter().map(|exported| &exported.checkpoint);
            let landing = new.landing.iter().flat_map(|it| [&it.tree, &it.commit].into_iter().chain(&it.before));
            new.base
                .iter()
                .chain(&new.landed)
                .chain(landing)
                .chain(approved)
                .chain(in_conflict)
                .chain(exported)
                .try_for_each(commit)
        }
        Line::Checkpoint(new) => {
            task(&new.task_id).and([&new.commit, &new.tree, &new.head, &new.base].into_iter().try_for_each(commit))
        }
        Line::Check(new) => id(&new.id).and(task(&new.task_id)),
        Line::Agent(new) => text::check_name("an agent's name", &new.name),
        Line::Token(new) => id(&new.id).and(text::check_name("an agent's name", &new.agent)),
        Line::Event(new) => id(&new.id).and(task(&new.task_id)),
        Line::Snippet { hash, .. } => id(hash),
        Line::Record(new) => {
            id(&new.id)
                .and(repo(&new.repo_id))
                .and(summary(&new.summary))
                .and(limits::check_text("the body", &new.body))?;
            anchors(&new.anchors).and(limits::check_text("the error", new.error.as_deref().unwrap_or("")))?;
            require(
                new.diff.iter().map(|part| part.diff.len()).sum::<usize>() <= 2 * limits::KEPT_DIFF_BYTES,
                "its kept diff is too large",
            )?;
            new.task_id.iter().try_for_each(task)?;
            new.supersedes.iter().chain(&new.answers).try_for_each(|old| id(old))?;
            new.base.iter().chain(&new.head).try_for_each(commit)
        }
        Line::Dispute(Dispute { id: own, record_id, reason, .. })
        | Line::Retirement(Retirement { id: own, record_id, reason, .. }) => {
            id(own).and(id(record_id)).and(limits::check_text("the reason", reason))?;
            record(record_id)
        }
        Line::Confirmation(new) => id(&new.id).and(record(&new.record_id)).and(anchors(&new.anchors)),
        Line::Tombstone { id: erased } => id(erased),
        Line::Convention(new) => {
            id(&new.id).and(repo(&new.repo_id)).and(limits::check_text("the summary", &new.summary))
        }
    }
}
