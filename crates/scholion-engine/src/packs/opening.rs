//! What a session with no task starts with: only what is sure, since nothing is yet known of what it is for.

use scholion_model::{Kind, Result};
use scholion_pack::{PackInput, RankedRecord};
use scholion_store::Written;

use crate::context::Context;
use crate::packs::chosen_records::{RECENT, add_latest_dead_ends, add_recurring_fixes, lead_with_repeats};
use crate::packs::{drift, state};
use crate::records::index::Indexes;
use crate::records::reader::Reader;
use crate::records::{dead_ends, lookup};
use crate::repos::changes::changed_files;
use crate::repos::files::Files;
use crate::repos::working_copy::WorkingCopy;

/// So many of the branch's own records come, and so many of the repo's latest dead ends.
const MOST_OF_EACH: usize = 3;

/// Returns the state and the records.
pub(crate) fn sure_things(cx: &Context, indexes: &Indexes, working_copy: &WorkingCopy) -> Result<PackInput<'static>> {
    let disk = Files::on_disk(&working_copy.checkout, Some(&indexes.code));
    let reader = Reader::new(cx, working_copy, &disk);
    let mut state = Some(state::state_of(cx, working_copy, &reader, &disk)?).filter(|state| state.handoff.is_some());
    if let Some(state) = &mut state {
        state.alerts.extend(drift::doubts(cx, working_copy)?);
    }

    let mut own = Vec::new();
    if !working_copy.is_on_trunk() && working_copy.status.branch.is_some() {
        own = lookup::records_written(cx, working_copy.written_here(), MOST_OF_EACH)?;
        own.retain(|own| matches!(own.record.kind, Kind::Attempt | Kind::Decision));
        own.truncate(MOST_OF_EACH);
    }
    // After a compaction the session has records of its own, and has forgotten them.
    if let Some(session) = &cx.caller.writer.session {
        let written =
            lookup::records_written(cx, Written::BySession { repo_id: &working_copy.repo.id, session }, RECENT)?;
        own.retain(|own| written.iter().all(|other| other.number != own.number));
        own.extend(written.into_iter().filter(|own| own.record.is_lesson()));
    }
    let mut records = Vec::new();
    for own in &own {
        records.push(RankedRecord {
            record: reader.show(&own.record)?,
            leads: true,
            why: "recorded in this work".to_owned(),
        });
    }
    add_latest_dead_ends(&reader, &mut records, MOST_OF_EACH)?;
    add_recurring_fixes(&reader, &mut records)?;
    if dead_ends::has_kept_diffs(cx, &working_copy.repo)? {
        lead_with_repeats(&mut records, reader.repeats(&changed_files(working_copy, &disk)?)?);
    }
    Ok(PackInput { state, records, ..PackInput::default() })
}
