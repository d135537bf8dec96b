//! Knowing when an open page is out of date.

use scholion_code::fingerprint_bytes;
use scholion_model::Result;

use crate::context::Context;
use crate::repos::location;

/// It changes when there is something new to show.
pub(crate) fn change_marker(cx: &Context) -> Result<String> {
    let counts = format!("{} {:?} {:?}", memory_marker(cx)?, cx.store.sending_counts()?, cx.store.profiles()?);
    Ok(fingerprint_bytes(counts.as_bytes()))
}

/// It changes with every write that can change the verdict on a record.
pub(crate) fn memory_marker(cx: &Context) -> Result<String> {
    let repos = location::registered_repos(cx)?;
    let counts = repos.iter().map(|repo| cx.store.record_count(&repo.id)).collect::<Result<Vec<_>>>()?;
    Ok(format!("{counts:?} {:?}", cx.store.change_counts()?))
}
