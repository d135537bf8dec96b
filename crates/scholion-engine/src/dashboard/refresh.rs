//! Knowing when an open page is out of date.

use scholion_code::fingerprint_bytes;
use scholion_model::Result;

use crate::context::Context;
use crate::repos::location;

/// It changes when there is something new to show.
pub(crate) fn change_marker(cx: &Context) -> Result<String> {
    let counts = location::registered_repos(cx)?
        .iter()
        .map(|repo| cx.store.record_count(&repo.id))
        .collect::<Result<Vec<_>>>()?;
    Ok(fingerprint_bytes(format!("{counts:?} {:?} {:?}", cx.store.change_counts()?, cx.store.profiles()?).as_bytes()))
}
