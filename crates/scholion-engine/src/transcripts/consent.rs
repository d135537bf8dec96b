//! Whether a repo's transcripts may be read without anyone naming them.

use scholion_model::{Repo, Result};
use scholion_vcs::Checkout;

use crate::context::Context;
use crate::repos::config;

/// Capture is on once `av init` has said so on this machine. An upgrade alone does not turn it on.
pub(crate) fn is_on(cx: &Context, repo: &Repo, checkout: &Checkout) -> Result<bool> {
    Ok(!is_turned_off(cx, checkout) && cx.store.is_capture_allowed(&cx.machine, &repo.id)?)
}

pub(crate) fn is_turned_off(cx: &Context, checkout: &Checkout) -> bool {
    // A caller with a token may be anyone on the team, and the transcripts are this machine's user's.
    cx.settings.is_capture_off || cx.role.is_some() || config::turns_capture_off(cx, checkout)
}
