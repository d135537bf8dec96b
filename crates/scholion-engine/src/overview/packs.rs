//! Looking at packs without sending them.

use std::collections::BTreeMap;

use scholion_model::{Error, Result, Time, limits};
use scholion_pack::Receipt;

use crate::{ContextRequest, Engine};

pub struct PastPack {
    pub at: Time,
    pub receipt: Receipt,
}

impl Engine {
    /// What a new session would get. It leaves no receipt, no ledger entry and no checkpoint.
    pub fn preview_pack(&self, request: &ContextRequest) -> Result<Receipt> {
        request.budget.map(limits::check_budget).transpose()?;
        limits::check_text("the goal", request.goal.as_deref().unwrap_or(""))?;
        let place = self.place()?;
        let task = self.current_task(&place)?;
        if let Some(task) = task.as_ref().filter(|task| task.has_files())
            && self.find_workspace(&place, &self.repo_of(task)?, task)?.is_none()
        {
            return Err(Error::not_found(
                format!("task {} has no workspace here", task.slug),
                "`av status --task TASK` makes it again",
            ));
        }
        let site = self.site(&place, task)?;
        self.with_indexes(&site.repo, |indexes| {
            self.store.read(|| self.build_pack(indexes, &site, request, &BTreeMap::new(), None))
        })
    }

    /// Of every repo, the newest first.
    pub fn past_packs(&self, skip: usize, limit: usize) -> Result<Vec<PastPack>> {
        let stored = self.store.recent_receipts(skip, limit)?.into_iter();
        let private = crate::memory::PrivatePaths::of(self, None)?;
        Ok(stored.filter_map(|(at, content)| Some(PastPack { at, receipt: private.read_receipt(&content)? })).collect())
    }

    /// The slugs and titles of the unfinished tasks that were active last.
    pub fn tasks_to_preview(&self) -> Result<Vec<(String, String)>> {
        Ok(self
            .store
            .recent_tasks(&self.caller_repo()?.id, 100)?
            .into_iter()
            .map(|task| (task.slug, task.title))
            .collect())
    }
}
