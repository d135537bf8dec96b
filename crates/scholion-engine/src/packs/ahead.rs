//! Asking a distant database at once for what a hook or a pack would otherwise ask one trip at a time.
//!
//! What is missing here is only slower, and what is not needed is only wasted.

use scholion_model::{Repo, Result, Task};
use scholion_store::{LookupKey, Written};

use crate::context::Context;
use crate::packs::{live, sessions};
use crate::records::{dead_ends, handoffs, lookup, questions};

/// Reads what finding the caller's session and task takes.
pub(crate) fn for_caller(cx: &Context, repo: &Repo) -> Result<()> {
    let store = &cx.store;
    store.read_ahead(|| {
        sessions::own_session(cx, &repo.id)?;
        cx.caller
            .writer
            .session
            .iter()
            .try_for_each(|session| store.tasks_of_session(cx.agent(), session).map(drop))?;
        for path in store.checkouts(&cx.machine, &repo.id)? {
            store.tasks_at(&cx.machine, &path)?;
        }
        for task in store.unfinished_tasks()?.iter().filter(|task| task.repo_id == repo.id) {
            store.task(&task.id)?;
            store.workspace(&cx.machine, &task.id)?;
            store.task_machine(&task.id)?;
            store.last_checkpoint(&task.id)?;
            store.bindings(&task.id)?;
        }
        if let Some(name) = cx.ledger_name() {
            store.ledger(cx.agent(), &name, &repo.id)?;
            store.disputed_in_ledger(cx.agent(), &name, &repo.id)?;
        }
        store.trunk_seen(&cx.machine, &repo.id, &repo.trunk)?;
        store.conventions(&repo.id)?;
        store.record_count(&repo.id)?;
        for kind in [LookupKey::Confirmed, LookupKey::RecurringFix, LookupKey::Change] {
            store.records_with_key(&repo.id, kind, "")?;
        }
        dead_ends::has_kept_diffs(cx, repo).map(drop)
    })
}

pub(crate) fn for_pack(cx: &Context, repo: &Repo, task: Option<&Task>) -> Result<()> {
    let store = &cx.store;
    store.read_ahead(|| {
        for_caller(cx, repo)?;
        store.recent_tasks(&repo.id, live::MOST_TASKS)?;
        store.record_at(&repo.id, store.record_count(&repo.id)?.saturating_sub(1))?;
        let Some(task) = task else { return store.branch_handoffs(&repo.id, handoffs::MOST_READ).map(drop) };
        store.events_of(&task.id)?;
        store.checks(&task.id)?;
        store.checkpoints(&task.id)?;
        lookup::records_written(cx, Written::InTask(&task.id), lookup::MOST_OWN)?;
        lookup::addressed_to(cx, task)?;
        questions::of_task(cx, task).map(drop)
    })
}
