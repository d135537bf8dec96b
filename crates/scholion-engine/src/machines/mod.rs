//! Several machines on one store: which of them has a task's files, how code travels, and what happens in an outage.
//!
//! With SQLite there is one machine, and nothing here does anything.

mod outage;
mod scan;
mod seat;
mod travel;

pub use outage::spool_if_down;

pub(crate) use scan::check_for_secrets;
pub(crate) use travel::require_commit;

use scholion_model::{Repo, Result};
use scholion_vcs::{Checkout, Remote};

use crate::Engine;

impl Engine {
    pub(crate) fn is_shared(&self) -> bool {
        self.settings.database_url.is_some()
    }

    /// A stored repo as this machine reaches it.
    pub(crate) fn with_upstream(&self, repo: Repo) -> Repo {
        Repo { upstream: self.settings.remote.clone().filter(|_| self.is_shared()), ..repo }
    }

    pub(crate) fn repo_with_id(&self, id: &str) -> Result<Option<Repo>> {
        Ok(self.store.repo(id)?.map(|repo| self.with_upstream(repo)))
    }
}

/// `None` where code stays on this machine.
pub(crate) fn upstream<'a>(checkout: &'a Checkout, repo: &'a Repo) -> Result<Option<Remote<'a>>> {
    repo.upstream.as_ref().map_or(Ok(None), |name| checkout.remote_named(name))
}
