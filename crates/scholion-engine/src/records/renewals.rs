//! Anchoring a task's records again on the code that it hands in.

use scholion_code::share_of_change_kept;
use scholion_model::{Anchor, AnchorSpec, Form, Freshness, Kind, Record, Result};

use crate::context::Context;
use crate::records::anchors::{Resolver, Snippets};
use crate::records::code_now::excerpt;
use crate::records::reader::Reader;
use crate::records::{corrections, index, lookup, storing};
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;

/// With less of a record's change than this left in the code, that change was taken back.
const LEAST_KEPT: f32 = 0.5;

/// New anchors for some records, ready to be stored.
#[derive(Default)]
pub(crate) struct Renewals {
    records: Vec<(Record, Vec<Anchor>)>,
    snippets: Snippets,
}

/// Returns the task's records whose code it has since edited or moved. Whoever hands the work in confirms them.
pub(crate) fn renewals(cx: &Context, working_copy: &WorkingCopy) -> Result<Renewals> {
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let (reader, mut resolver) = (Reader::new(cx, working_copy, &disk), Resolver::new(cx, working_copy, &disk)?);
    let mut records = Vec::new();
    for record in lookup::own_records(cx, working_copy)?.into_iter().map(|own| own.record).filter(Record::is_lesson) {
        let mut anchors = Vec::new();
        for old in &record.anchors {
            // Judged as it will be once the task has merged.
            let located = reader.locate_anchor(old, record.kind == Kind::Decision)?;
            let is_renewed = match located.freshness {
                _ if old.symbol.is_none() && old.line.is_some() => false,
                Freshness::Fresh => false,
                // A decision about deleted code is void; a dead end often ends in just that.
                Freshness::Gone => record.kind == Kind::Attempt,
                Freshness::Moved => true,
                Freshness::Changed => is_still_about(cx, &resolver, &disk, &record, old, &located.spec)?,
            };
            anchors.push(if is_renewed { resolver.anchor(&located.spec)? } else { old.clone() });
        }
        if anchors != record.anchors {
            records.push((record, anchors));
        }
    }
    Ok(Renewals { records, snippets: resolver.snippets })
}

/// Returns whether the code at `place` is the task's own edit, and still has the change that the record was about.
fn is_still_about(
    cx: &Context,
    resolver: &Resolver<'_>,
    disk: &Files<'_>,
    record: &Record,
    old: &Anchor,
    place: &AnchorSpec,
) -> Result<bool> {
    let Some(now) = excerpt(disk, place)? else { return Ok(false) };
    if resolver.at_base(place, Some(&now))?.is_some_and(|base| base.fingerprint == now.fingerprint) {
        return Ok(false);
    }
    let kept = |form: &Option<Form>| -> Result<String> {
        let hash = form.as_ref().and_then(|form| form.snippet.as_ref());
        Ok(hash.map(|hash| cx.store.snippet(hash)).transpose()?.flatten().unwrap_or_default())
    };
    // A dead end's change is meant to be gone, and new code has no earlier form to go back to.
    Ok(record.kind == Kind::Attempt
        || old.base.is_none()
        || share_of_change_kept(&place.path, [&kept(&old.base)?, &kept(&old.written)?, &now.text]) >= LEAST_KEPT)
}

/// Call it inside a transaction.
pub(crate) fn store_renewals(cx: &Context, renewals: &Renewals) -> Result<()> {
    storing::store_snippets(cx, &renewals.snippets)?;
    renewals
        .records
        .iter()
        .try_for_each(|(record, anchors)| corrections::add_confirmation(cx, record, anchors.clone(), true))
}
