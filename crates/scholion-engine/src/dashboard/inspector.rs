//! Looking at packs without sending them.

use std::collections::BTreeMap;

use scholion_model::{Result, Time, limits};
use scholion_pack::Receipt;

use crate::context::Context;
use crate::packs::build;
use crate::packs::build::{ContextRequest, Occasion};
use crate::records::index;
use crate::records::private::PrivatePaths;
use crate::repos::location;
use crate::workspaces::{current_task, read};

pub struct PastPack {
    pub at: Time,
    pub receipt: Receipt,
}

/// What a new session would get. It leaves no receipt, no ledger entry and no checkpoint.
pub(crate) fn preview_pack(cx: &Context, request: &ContextRequest) -> Result<Receipt> {
    request.budget.map(limits::check_budget).transpose()?;
    limits::check_text("the goal", request.goal.as_deref().unwrap_or(""))?;
    let location = location::locate(cx)?;
    let task = current_task::current_task(cx, &location)?;
    let working_copy = read::working_copy(cx, &location, task)?;
    index::with_indexes(cx, &working_copy.repo, |indexes| {
        cx.store.read(|| build::build_pack(cx, indexes, &working_copy, request, &BTreeMap::new(), Occasion::Asked))
    })
}

/// Returns those of the caller's repo, or of every repo from outside one. The newest comes first.
pub(crate) fn past_packs(cx: &Context, skip: usize, limit: usize) -> Result<Vec<PastPack>> {
    let repo_id = location::locate(cx)?.repo.map(|repo| repo.id);
    let stored = cx.store.receipts_of(repo_id.as_deref(), skip, limit)?.into_iter();
    let private = PrivatePaths::of(cx, repo_id.as_deref())?;
    Ok(stored.filter_map(|(at, content)| Some(PastPack { at, receipt: private.read_receipt(&content)? })).collect())
}

/// Returns the slugs and titles of the unfinished tasks that were active last.
pub(crate) fn tasks_to_preview(cx: &Context) -> Result<Vec<(String, String)>> {
    Ok(cx
        .store
        .recent_tasks(&current_task::caller_repo(cx)?.id, 100)?
        .into_iter()
        .map(|task| (task.slug, task.title))
        .collect())
}
