//! What has been said of a record since: disputes, confirmations and retirements.

use scholion_model::{Confirmation, Dispute, Result, Retirement};

use crate::Store;
use crate::sql::{KEEP_EXISTING, args, table};

table!(disputes, "disputes", Dispute { id, record_id, reason, author, created_at });
table!(retirements, "retirements", Retirement { id, record_id, reason, author, created_at });
table!(confirmations, "confirmations", Confirmation { id, record_id, anchors, is_automatic, author, created_at });

impl Store {
    /// Returns whether it was new.
    pub fn add_dispute(&self, dispute: &Dispute) -> Result<bool> {
        self.db.insert(disputes::insert(dispute, KEEP_EXISTING))
    }

    /// The oldest comes first.
    pub fn disputes_of(&self, record_id: &str) -> Result<Vec<Dispute>> {
        let mut found = self.db.rows(&disputes::select("WHERE record_id = ?1"), args![record_id], disputes::read)?;
        found.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        Ok(found)
    }

    /// Returns whether it was new.
    pub fn add_confirmation(&self, confirmation: &Confirmation) -> Result<bool> {
        self.db.insert(confirmations::insert(confirmation, KEEP_EXISTING))
    }

    /// The oldest comes first.
    pub fn confirmations_of(&self, record_id: &str) -> Result<Vec<Confirmation>> {
        let mut found =
            self.db.rows(&confirmations::select("WHERE record_id = ?1"), args![record_id], confirmations::read)?;
        found.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        Ok(found)
    }

    /// Returns whether it was new.
    pub fn add_retirement(&self, retirement: &Retirement) -> Result<bool> {
        self.db.insert(retirements::insert(retirement, KEEP_EXISTING))
    }

    /// The oldest comes first.
    pub fn retirements_of(&self, record_id: &str) -> Result<Vec<Retirement>> {
        let mut found =
            self.db.rows(&retirements::select("WHERE record_id = ?1"), args![record_id], retirements::read)?;
        found.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        Ok(found)
    }

    /// Returns the record's latest retirement, unless someone has confirmed the record since.
    pub fn retirement_of(&self, record_id: &str) -> Result<Option<Retirement>> {
        let Some(last) = self.retirements_of(record_id)?.pop() else { return Ok(None) };
        let is_back =
            self.confirmations_of(record_id)?.iter().any(|it| !it.is_automatic && it.created_at > last.created_at);
        Ok((!is_back).then_some(last))
    }
}
