//! Storing and reading a record's confirmations, disputes and retirements.

use scholion_model::{Anchor, Confirmation, Dispute, Record, Result, Retirement, Time};
use scholion_pack::ShownDispute;
use scholion_store::LookupKey;

use crate::context::Context;
use crate::context::names::new_id;
use crate::context::version::Version;

pub(crate) fn add_confirmation(cx: &Context, record: &Record, anchors: Vec<Anchor>, is_automatic: bool) -> Result<()> {
    let (record_id, author, created_at) = (record.id.clone(), cx.agent().to_owned(), after_corrections(cx, record)?);
    store_confirmation(cx, record, &Confirmation { id: new_id(), record_id, anchors, is_automatic, author, created_at })
        .map(drop)
}

/// Returns whether it was new.
pub(crate) fn store_confirmation(cx: &Context, record: &Record, confirmation: &Confirmation) -> Result<bool> {
    confirmation
        .anchors
        .iter()
        .try_for_each(|anchor| cx.store.add_lookup_key(record, LookupKey::Confirmed, &anchor.path))?;
    if record.captured.is_some() && !confirmation.is_automatic {
        cx.store.share_captured(&record.id)?;
    }
    cx.store.add_confirmation(confirmation)
}

/// Call it inside a transaction. Retiring it again for the same reason changes nothing.
pub(crate) fn retire(cx: &Context, record: &Record, reason: String) -> Result<()> {
    if cx.store.retirement_of(&record.id)?.is_some_and(|last| last.reason == reason) {
        return Ok(());
    }
    let (record_id, author, created_at) = (record.id.clone(), cx.agent().to_owned(), after_corrections(cx, record)?);
    cx.store.add_retirement(&Retirement { id: new_id(), record_id, reason, author, created_at }).map(drop)
}

/// Now, or later if another machine's clock runs ahead: corrections take effect in the order of their times.
pub(crate) fn after_corrections(cx: &Context, record: &Record) -> Result<Time> {
    let disputed = cx.store.disputes_of(&record.id)?.pop().map(|last| last.created_at);
    let confirmed = cx.store.confirmations_of(&record.id)?.pop().map(|last| last.created_at);
    let retired = cx.store.retirements_of(&record.id)?.pop().map(|last| last.created_at);
    Ok(disputed.max(confirmed).max(retired).map_or(cx.store.now(), |last| cx.store.now().max(Time(last.0 + 1))))
}

/// It changes with whatever someone says of the record. `code` stands for the code at its anchors.
pub(crate) fn version(cx: &Context, record: &Record, code: Option<&str>) -> Result<Version> {
    let (store, id) = (&cx.store, &record.id);
    let confirmed = store.confirmations_of(id)?.iter().filter(|confirmation| !confirmation.is_automatic).count();
    let counts = [store.disputes_of(id)?.len(), confirmed, store.retirements_of(id)?.len()];
    Ok(Version::of(&format!("{id} {counts:?} {:?}", store.superseded_by(id, None)?), code))
}

pub(crate) fn shown_disputes(cx: &Context, record: &Record) -> Result<Vec<ShownDispute>> {
    let show = |dispute: Dispute| {
        let confirmations = cx.store.confirmations_of(&record.id)?;
        let answer =
            confirmations.into_iter().rfind(|later| !later.is_automatic && later.created_at > dispute.created_at);
        Ok(ShownDispute {
            author: dispute.author,
            reason: dispute.reason,
            answered_by: answer.map(|answer| answer.author),
        })
    };
    cx.store.disputes_of(&record.id)?.into_iter().map(show).collect()
}
