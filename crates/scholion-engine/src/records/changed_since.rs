//! How an anchor's code differs from what the anchor kept.

use scholion_code::without_context;
use scholion_model::{Anchor, AnchorSpec, Form, Result, secrets};

use crate::context::Context;
use crate::records::code_now::{context_text, excerpt};
use crate::repos::files::Files;
use crate::repos::parts;

#[derive(Default)]
pub(crate) struct ChangeSince {
    /// It is empty if the anchor kept no text, or git no longer has the file as it was.
    pub(crate) diff: String,
    /// The code reads as it did, and the diff is of what encloses it and of the constants that it uses.
    pub(crate) is_of_context: bool,
    /// The code is as it was before the record's own change.
    pub(crate) is_taken_back: bool,
}

pub(crate) fn change_since(cx: &Context, disk: &Files<'_>, anchor: &Anchor, now: &AnchorSpec) -> Result<ChangeSince> {
    let Some(code) = excerpt(disk, now)? else { return Ok(ChangeSince::default()) };
    let diff = |old: &str, new: &str| {
        let [old, new] = [old, new].map(secrets::redact);
        parts::diff(&old.lines().collect::<Vec<_>>(), &new.lines().collect::<Vec<_>>()).0
    };
    let is_same_code = |form: &Form| {
        form.fingerprint != code.fingerprint && without_context(&form.fingerprint) == without_context(&code.fingerprint)
    };
    if anchor.forms().any(is_same_code) {
        let old = anchor.head.as_ref().map(|head| context_text(&disk.at(head), &anchor.spec())).transpose()?;
        let diff = diff(&old.unwrap_or_default(), &context_text(disk, now)?);
        return Ok(ChangeSince { diff, is_of_context: true, is_taken_back: false });
    }
    let mut diffs = Vec::new();
    for hash in anchor.forms().filter_map(|form| form.snippet.as_ref()) {
        diffs.extend(cx.store.snippet(hash)?.map(|old| diff(&old, &code.text)));
    }
    let is_taken_back =
        anchor.is_on_a_change() && anchor.base.as_ref().is_some_and(|base| base.fingerprint == code.fingerprint);
    // The reader's code comes from one of the two forms, most likely the nearer.
    let diff = diffs.into_iter().filter(|diff| !diff.is_empty()).min_by_key(String::len).unwrap_or_default();
    Ok(ChangeSince { diff, is_of_context: false, is_taken_back })
}
