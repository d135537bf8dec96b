//! Saying that a record is wrong, that it is over, or that it still holds.

use schemars::JsonSchema;
use scholion_code::without_context;
use scholion_model::{
    Anchor, AnchorSpec, CapturedKind, Dispute, Error, Form, Freshness, Record, Result, limits, record, text,
};
use scholion_pack::{ShownDispute, ShownRecord};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::context::names::new_id;
use crate::ops::search::RecordsReply;
use crate::packs::ledger;
use crate::records::anchors::{Resolver, Snippets};
use crate::records::code_now::code_now;
use crate::records::reader::{Located, Reader};
use crate::records::{corrections, draft, index, lookup, storing};
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;
use crate::workspaces::prepare;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DisputeRequest {
    pub id: String,
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RetireRequest {
    pub id: String,
    pub reason: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConfirmRequest {
    pub id: String,
    /// These take the place of the record's own anchors.
    #[serde(default)]
    pub anchors: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RewordRequest {
    #[serde(flatten)]
    pub confirmed: ConfirmRequest,
    pub summary: String,
}

/// Anyone may dispute any record. The record stays, and is never again shown without the dispute.
pub(crate) fn dispute(cx: &Context, request: &DisputeRequest) -> Result<RecordsReply> {
    let reason = checked_reason(cx, &request.reason, "say what is wrong with --reason")?;
    let record = lookup::record_named(cx, &request.id)?.record;
    let working_copy = prepare::in_repo(cx, &record.repo_id)?;
    cx.store.write(|| {
        require_as_seen(cx, &record)?;
        let is_said =
            |said: &ShownDispute| said.author == cx.agent() && said.reason == reason && said.answered_by.is_none();
        if !corrections::shown_disputes(cx, &record)?.iter().any(is_said) {
            let (record_id, author, created_at) =
                (record.id.clone(), cx.agent().to_owned(), corrections::after_corrections(cx, &record)?);
            cx.store.add_dispute(&Dispute { id: new_id(), record_id, reason, author, created_at })?;
        }
        Ok(())
    })?;
    let reply = show_corrected(cx, &working_copy, &record.id)?;
    // Its author need not be told of it by the next hook.
    ledger::enter_in_ledger(cx, &working_copy.repo, &Vec::from_iter(reply.records.iter().map(ShownRecord::as_sent)));
    Ok(reply)
}

/// Takes a record out of packs with nothing in its place. It can still be found, and a confirmation brings it back.
pub(crate) fn retire(cx: &Context, request: &RetireRequest) -> Result<RecordsReply> {
    let reason = checked_reason(cx, &request.reason, "say why it is over with --reason")?;
    let record = lookup::record_named(cx, &request.id)?.record;
    if record.verdict.is_some() {
        return Err(Error::wrong_state("a review cannot be retired", "review the task again, or dispute this one"));
    }
    let working_copy = prepare::in_repo(cx, &record.repo_id)?;
    cx.store.write(|| require_as_seen(cx, &record).and_then(|()| corrections::retire(cx, &record, reason)))?;
    show_corrected(cx, &working_copy, &record.id)
}

fn require_as_seen(cx: &Context, record: &Record) -> Result<()> {
    cx.require_seen("the record", || corrections::version(cx, record, None))
}

fn checked_reason(cx: &Context, typed: &str, hint: &str) -> Result<String> {
    limits::check_text("the reason", typed)?;
    let reason = text::one_line(&cx.redacted(typed));
    if reason.is_empty() { Err(Error::bad_input("the reason is empty", hint)) } else { Ok(reason) }
}

/// Ties the record to its code as the caller has it now, and brings it back if it was retired.
pub(crate) fn confirm(cx: &Context, request: &ConfirmRequest) -> Result<RecordsReply> {
    let (record, working_copy, anchors, snippets) = as_it_is_now(cx, request)?;
    cx.store.write(|| {
        require_as_seen(cx, &record)?;
        storing::store_snippets(cx, &snippets).and_then(|()| corrections::add_confirmation(cx, &record, anchors, false))
    })?;
    show_corrected(cx, &working_copy, &record.id)
}

/// Supersedes the record with the caller's own, which keeps its diff and its error.
pub(crate) fn reword(cx: &Context, request: &RewordRequest) -> Result<RecordsReply> {
    let (old, working_copy, anchors, snippets) = as_it_is_now(cx, &request.confirmed)?;
    if !old.is_lesson() {
        return Err(Error::wrong_state("a handoff or a review cannot be reworded", "write a new one"));
    }
    // A fix is found again by the commands in its body. Otherwise the new words stand for what was captured.
    let is_quote = old.captured.as_ref().is_some_and(|captured| captured.what != CapturedKind::Fix);
    let body = if is_quote { "" } else { &old.body };
    let fitted = record::fit("summary", &cx.redacted(&request.summary), body, limits::SUMMARY_CHARS)?;
    let blank = draft::draft_record(cx, &working_copy, old.kind, fitted.summary, fitted.body, None)?;
    let new = Record { anchors, error: old.error, diff: old.diff, supersedes: Some(old.id.clone()), ..blank };
    storing::write_records(cx, working_copy.live_task(), std::slice::from_ref(&new), &snippets)
        .and_then(|(_, stored)| show_corrected(cx, &working_copy, &stored[0].id))
}

/// Returns the record, with its anchors made again from the caller's files.
fn as_it_is_now(cx: &Context, request: &ConfirmRequest) -> Result<(Record, WorkingCopy, Vec<Anchor>, Snippets)> {
    limits::check_anchors(request.anchors.len())?;
    let record = lookup::record_named(cx, &request.id)?.record;
    let working_copy = prepare::in_front_of_caller(cx, &record)?;
    if let Some(newer) = cx.store.superseded_by(&record.id, working_copy.task_id())? {
        let newer = cx.store.record_label(&newer)?;
        return Err(Error::wrong_state(
            format!("it is superseded by {newer}"),
            format!("to bring it back, record it again with --supersedes {newer}"),
        ));
    }
    let (anchors, snippets) = index::with_indexes(cx, &working_copy.repo, |indexes| {
        let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
        let (reader, mut resolver) = (Reader::new(cx, &working_copy, &disk), Resolver::new(cx, &working_copy, &disk)?);
        cx.require_seen("the record", || {
            corrections::version(cx, &record, Some(&reader.code_at(&reader.locate(&record)?)?))
        })?;
        let specs = request.anchors.iter().map(|typed| resolver.resolve(typed)).collect::<Result<Vec<_>>>()?;
        let places = if specs.is_empty() { Vec::new() } else { reader.locate(&record)? };
        for dropped in places.iter().filter(|old| specs.iter().all(|new| new.to_string() != old.spec.to_string())) {
            cx.warn(format!("{} is no longer an anchor; to keep it, name it with --anchor too", dropped.spec));
        }
        let anchors = match specs.is_empty() {
            true => anchors_as_seen(cx, &reader, &mut resolver, &record)?,
            false => specs.iter().map(|spec| resolver.anchor(spec)).collect::<Result<_>>()?,
        };
        Ok((anchors.into_iter().map(|anchor| without_unseen_base(anchor, &record)).collect(), resolver.snippets))
    })?;
    Ok((record, working_copy, anchors, snippets))
}

/// Anchors the record again on the code that the caller can see, and leaves its other anchors as they are.
fn anchors_as_seen(
    cx: &Context,
    reader: &Reader<'_>,
    resolver: &mut Resolver<'_>,
    record: &Record,
) -> Result<Vec<Anchor>> {
    let places = reader.locate(record)?;
    if let Some(unseen) =
        places.iter().map(|located| located.unseen).collect::<Option<Vec<_>>>().and_then(|mut all| all.pop())
    {
        let hint = "confirm it where that code is, or name other code with --anchor";
        return Err(Error::wrong_state(format!("its code is {}", unseen.place()), hint));
    }
    let mut anchors = Vec::new();
    for (old, Located { spec, freshness, unseen }) in record.anchors.iter().zip(places) {
        let is_line_lost = spec.symbol.is_none()
            && spec.line.is_some()
            && code_now(cx, reader.files, &Anchor { path: spec.path.clone(), ..old.clone() })?.line.is_none();
        if let Some(unseen) = unseen {
            cx.warn(format!("{spec} is {}, so that anchor stays as it was", unseen.place()));
            anchors.push(Anchor { earlier: Vec::new(), ..old.clone() });
        } else if freshness != Freshness::Gone && !is_line_lost {
            anchors.push(resolver.anchor(&spec)?);
        } else if reader.files.get(&spec.path)?.exists() {
            cx.warn(format!("{spec} is gone, so the whole file is used"));
            anchors.push(resolver.anchor(&AnchorSpec { symbol: None, line: None, ..spec })?);
        } else {
            cx.warn(format!("{spec} is gone, and no longer an anchor; name other code with --anchor"));
        }
    }
    Ok(anchors)
}

/// The caller has its own files in front of it, and not those at its base. That form stays fresh only if it was.
fn without_unseen_base(anchor: Anchor, record: &Record) -> Anchor {
    let was_fresh = |base: &Form| {
        let mut forms = record.anchors.iter().flat_map(Anchor::forms);
        forms.any(|form| [&*base.fingerprint, without_context(&base.fingerprint)].contains(&&*form.fingerprint))
    };
    if anchor.base.as_ref().is_none_or(was_fresh) { anchor } else { Anchor { base: anchor.written.clone(), ..anchor } }
}

fn show_corrected(cx: &Context, working_copy: &WorkingCopy, id: &str) -> Result<RecordsReply> {
    let index = index::outline_cache(cx, &working_copy.repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let shown = Reader::new(cx, working_copy, &disk).show(&lookup::record_named(cx, id)?.record)?;
    Ok(RecordsReply { records: vec![shown], truncated: false })
}
