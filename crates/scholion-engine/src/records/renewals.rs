//! Anchoring a task's records again on the code that it hands in.

use scholion_model::{Anchor, Freshness, Kind, Record, Result};

use crate::context::Context;
use crate::records::anchors::{Resolver, Snippets};
use crate::records::reader::Reader;
use crate::records::{corrections, index, lookup, storing};
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;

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
            // A decision about deleted code is void; a dead end often ends in just that.
            let is_kept = located.freshness == Freshness::Fresh
                || (located.freshness == Freshness::Gone && record.kind != Kind::Attempt);
            anchors.push(if is_kept || old.line.is_some() { old.clone() } else { resolver.anchor(&located.spec)? });
        }
        if anchors != record.anchors {
            records.push((record, anchors));
        }
    }
    Ok(Renewals { records, snippets: resolver.snippets })
}

/// Call it inside a transaction.
pub(crate) fn store_renewals(cx: &Context, renewals: &Renewals) -> Result<()> {
    storing::store_snippets(cx, &renewals.snippets)?;
    renewals
        .records
        .iter()
        .try_for_each(|(record, anchors)| corrections::add_confirmation(cx, record, anchors.clone(), true))
}
