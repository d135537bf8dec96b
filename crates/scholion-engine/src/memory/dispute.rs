//! Saying that a record is wrong.

use schemars::JsonSchema;
use scholion_model::{Dispute, Error, Result, limits, text};
use serde::{Deserialize, Serialize};

use super::{Reader, RecordsReply};
use crate::files::Files;
use crate::site::Site;
use crate::{Engine, new_id};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DisputeRequest {
    pub id: String,
    pub reason: String,
}

impl Engine {
    /// Anyone may dispute any record. The record stays, and is never again shown without the dispute.
    pub fn dispute(&self, request: &DisputeRequest) -> Result<RecordsReply> {
        limits::check_text("the reason", &request.reason)?;
        let reason = text::one_line(&self.redacted(&request.reason));
        if reason.is_empty() {
            return Err(Error::bad_input("the reason is empty", "say what is wrong with --reason"));
        }
        let record = self.record_named(&request.id)?.record;
        let site = self.site_in_repo(&record.repo_id)?;
        let (record_id, author) = (record.id.clone(), self.agent().to_owned());
        self.store.write(|| {
            self.store.add_dispute(&Dispute { id: new_id(), record_id, reason, author, created_at: self.store.now() })
        })?;
        let disk = Files::on_disk(&site.checkout, None);
        Ok(RecordsReply { records: vec![Reader::new(self, &site, &disk).show(&record)?], truncated: false })
    }

    /// The caller's own site if it is in that repo, or else the repo's checkout.
    pub(crate) fn site_in_repo(&self, repo_id: &str) -> Result<Site> {
        let mut place = self.place()?;
        if place.repo.as_ref().is_none_or(|repo| repo.id != repo_id) {
            (place.repo, place.checkout) = (self.store.repo(repo_id)?, None);
        }
        self.site(&place, self.current_task(&place)?.filter(|task| task.repo_id == repo_id))
    }
}
