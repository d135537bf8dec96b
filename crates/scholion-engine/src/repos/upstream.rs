//! The git remote through which machines that share a store exchange code.

use scholion_model::{Repo, Result};
use scholion_vcs::{Checkout, Remote};

use crate::context::Context;

/// Returns a stored repo as this machine reaches it.
pub(crate) fn with_upstream(cx: &Context, repo: Repo) -> Repo {
    Repo { upstream: cx.settings.remote.clone().filter(|_| cx.is_shared()), ..repo }
}

pub(crate) fn repo_with_id(cx: &Context, id: &str) -> Result<Option<Repo>> {
    Ok(cx.store.repo(id)?.map(|repo| with_upstream(cx, repo)))
}

/// It is `None` where code stays on this machine.
pub(crate) fn upstream<'a>(checkout: &'a Checkout, repo: &'a Repo) -> Result<Option<Remote<'a>>> {
    repo.upstream.as_ref().map_or(Ok(None), |name| checkout.remote_named(name))
}
