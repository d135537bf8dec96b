//! A handoff as a record of the standalone store.

use scholion_model::{Record, Result, short, text};
use scholion_relay::{Claim, Evidence, Status};

use crate::context::Context;
use crate::packs::acceptance;
use crate::packs::acceptance::{CheckStanding, Standing};
use crate::records::reader::Reader;
use crate::records::{corrections, lookup};
use crate::repos::working_copy::WorkingCopy;

/// Converts a handoff that has just been written.
pub(crate) fn record_to_export(
    cx: &Context,
    working_copy: &WorkingCopy,
    handoff: &Record,
) -> Result<scholion_relay::Record> {
    let standing = working_copy
        .task
        .as_ref()
        .map(|task| acceptance::standing(cx, task, cx.store.last_checkpoint(&task.id)?.as_ref()));
    relay_record(cx, working_copy, handoff, &standing.transpose()?.unwrap_or_default())
}

/// Only an approval of these very files is a claim of acceptance. Checks are evidence.
pub(crate) fn relay_record(
    cx: &Context,
    working_copy: &WorkingCopy,
    handoff: &Record,
    standing: &Standing,
) -> Result<scholion_relay::Record> {
    let (parts, task) = (handoff.handoff.clone().unwrap_or_default(), working_copy.task.as_ref());
    let filled = |text: String| Some(text).filter(|text| !text.trim().is_empty());
    let claim = standing.approval().zip(task.and_then(|task| task.approval.as_ref())).map(|(review, approval)| Claim {
        accepted_at: Some(review.created_at.into()),
        baseline: Some(approval.commit.clone()),
        reference: Some(format!("{}, approved by {}", review.id, review.author)),
    });
    let evidence = |check: &CheckStanding| Evidence {
        artifact: Some(format!("checkpoint {}", check.checkpoint)),
        observed_at: Some(check.created_at.into()),
        reference: text::cut_at_word(&check.command, 200).into_owned(),
        scope: check.to_string(),
        source: check.author.clone(),
    };
    let mut body = task.map_or(String::new(), |task| format!("Goal: {}\n", text::cut_at_word(&task.goal, 1000)))
        + &handoff.body
        + "\n";
    for own in lookup::own_records(cx, working_copy)?.iter().filter(|own| own.record.is_lesson()).take(30) {
        let shown = scholion_pack::ShownRecord {
            disputes: corrections::shown_disputes(cx, &own.record)?,
            ..Reader::show_new(cx, &own.record, task)?
        };
        body += &(shown.line() + "\n");
    }
    let branch = handoff.branch.as_deref().unwrap_or(short(handoff.head.as_deref().unwrap_or("HEAD")));
    Ok(scholion_relay::Record {
        acceptance_claims: Vec::from_iter(claim),
        actor: handoff.author.clone(),
        body,
        context_as_of: Some(handoff.observed_at.into()),
        created_at: Some(handoff.created_at.into()),
        evidence: standing.checks.iter().map(evidence).collect(),
        last_observed_outcome: filled(parts.done),
        predecessor: None,
        project_key: Some(working_copy.repo.name.clone()),
        record_id: None,
        record_version: 1,
        recorded_next_step: filled(parts.remaining),
        remaining_authority: None,
        request_id: Some(cx.store.record_label(&handoff.id)?),
        status: Status::Active,
        task_key: task.map_or(format!("branch:{branch}"), |task| task.slug.clone()),
        title: task.map_or(format!("Branch {branch}"), |task| task.title.clone()),
        unfinished_step: filled(parts.broken),
    })
}
