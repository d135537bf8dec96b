//! Choosing a pack's records: the work's own first, then those that its words and its likely code point to.

use std::cmp::Reverse;

use scholion_code::{Query, Symbol, TextView};
use scholion_model::{Anchor, AnchorSpec, Freshness, Kind, Record, Result, Verdict};
use scholion_pack::{RankedRecord, RecordMatches, RecordRanking, RecordsOn, ShownRecord, pick_records};
use scholion_store::{LookupKey, Numbered, Written};

use crate::context::Context;
use crate::packs::sessions;
use crate::records::lookup;
use crate::records::moved_here::{Effort, records_on_folders};
use crate::records::reader::{OLD_AFTER_SECS, Reader};
use crate::repos::working_copy::WorkingCopy;

/// The shortest record's line costs about this many tokens.
const LEAST_TOKENS_PER_RECORD: usize = 30;
/// When the latest records stand in for relevant ones, so many of each kind are taken.
pub(crate) const RECENT: usize = 4;
/// So many of the newest dead ends are looked through for the latest few.
const RECENT_TRIED: usize = 40;
/// A pack has one record for so many tokens of budget, and at least so many, apart from the work's own.
const TOKENS_PER_RECORD: usize = 200;
const FEWEST_RECORDS: usize = 4;
/// A captured dead end is recent until so many sessions have passed.
const RECENT_SESSIONS: usize = 5;
const MOST_FIXES: usize = 3;
const RECENT_WINDOW: u32 = 500;
const MOST_OWN_ANCHORS: usize = 32;

/// Returns the records that lead the pack whatever their words. `is_aimed` says that there is a goal or a focus.
pub(crate) fn own(cx: &Context, working_copy: &WorkingCopy, is_aimed: bool) -> Result<Vec<Numbered>> {
    let is_detached = working_copy.task.is_none() && working_copy.status.branch.is_none();
    // Trunk is every topic's branch, so there only the latest records lead, and only for want of a goal.
    let mut own = match (working_copy.is_on_trunk() || is_detached, is_aimed) {
        (false, _) => lookup::own_records(cx, working_copy)?,
        (true, false) => lookup::records_written(cx, working_copy.written_here(), RECENT)?,
        (true, true) => Vec::new(),
    };
    if let Some(task) = &working_copy.task {
        own.extend(lookup::addressed_to(cx, task)?);
    } else if let Some(session) = &cx.caller.writer.session {
        let by_session = Written::BySession { repo_id: &working_copy.repo.id, session };
        let mut written = lookup::records_written(cx, by_session, RECENT)?;
        written.retain(|new| own.iter().all(|old| old.number != new.number));
        own.extend(written);
    }
    // The state has the handoffs, and the answers to their questions.
    own.retain(|own| {
        own.record.handoff.is_none() && own.record.answers.is_none() && own.record.verdict != Some(Verdict::Approved)
    });
    Ok(own)
}

pub(crate) fn anchors_of(own: &[Numbered]) -> Vec<AnchorSpec> {
    own.iter().flat_map(|own| &own.record.anchors).take(MOST_OWN_ANCHORS).map(Anchor::spec).collect()
}

/// Returns the anchors of the records whose words are most like the goal's, each with that record's score.
pub(crate) fn similar_anchors(reader: &Reader<'_>, matches: &RecordMatches<'_>) -> Result<Vec<(Vec<AnchorSpec>, f32)>> {
    let (mut found, alike) = (Vec::new(), matches.most_alike());
    reader.cx.store.preload(&reader.working_copy.repo.id, alike.iter().map(|ranked| ranked.candidate))?;
    for ranked in alike {
        if let Some(record) = lookup::lesson_at(reader.cx, reader.working_copy, ranked.candidate)? {
            found.push((record.anchors.iter().map(Anchor::spec).collect(), ranked.score));
        }
    }
    Ok(found)
}

/// Returns the work's own records and those that bear on it, in the order in which the pack should take them.
pub(crate) fn choose(
    reader: &Reader<'_>,
    ranking: &RecordRanking<'_>,
    query: &Query,
    mut own: Vec<Numbered>,
    budget: usize,
) -> Result<Vec<RankedRecord>> {
    let cx = reader.cx;
    let limit = budget / LEAST_TOKENS_PER_RECORD + 4;
    let show = |record: &Record, leads: bool, why: String| -> Result<RankedRecord> {
        let located = reader.locate(record)?;
        let main_anchor = ranking.nearest(&located.iter().map(|it| &it.spec).collect::<Vec<_>>());
        Ok(RankedRecord { record: ShownRecord { main_anchor, ..reader.show_at(record, &located)? }, leads, why })
    };

    // Requested changes, dead ends and decisions come before the rest, and within each the most relevant.
    own.sort_by(|a, b| {
        let [score_a, score_b] = [a, b].map(|own| ranking.score(own.number as usize));
        let [order_a, order_b] = [a, b].map(|own| (own.record.verdict.is_none(), own.record.kind));
        order_a.cmp(&order_b).then(score_b.total_cmp(&score_a))
    });
    let mut records = Vec::new();
    for own in own.iter().take(limit * 2) {
        records.push(show(&own.record, true, "recorded in this work".to_owned())?);
    }

    let mut candidates = Vec::new();
    let ranked = ranking.candidates(limit, &|number| own.iter().all(|own| own.number as usize != number));
    cx.store.preload(&reader.working_copy.repo.id, ranked.iter().map(|candidate| candidate.number))?;
    for mut candidate in ranked {
        let Some(record) = lookup::lesson_at(cx, reader.working_copy, candidate.number)? else { continue };
        if record.answers.is_some()
            && record.task_id.is_some()
            && record.task_id.as_deref() == reader.working_copy.task_id()
        {
            continue;
        }
        lookup::sessions_since_captured(cx, &record)?.into_iter().for_each(|count| candidate.demote(count));
        candidates.push((candidate, record));
    }
    let mut others = Vec::new();
    for (candidate, record) in pick_records(query, candidates, (budget / TOKENS_PER_RECORD).max(FEWEST_RECORDS)) {
        others.push(show(&record, false, ranking.why(candidate.number))?);
    }
    others.sort_by_key(|ranked| (ranked.record.captured.is_some(), is_unsure(&ranked.record)));
    let shown: Vec<ShownRecord> = others.iter().map(|ranked| ranked.record.clone()).collect();
    others.retain(|ranked| !ranked.record.is_quoted_in(&shown));
    records.extend(others);
    Ok(records)
}

/// Adds the latest dead ends, up to `most` of them, which stand in for relevant records when there is no goal.
pub(crate) fn add_latest_dead_ends(reader: &Reader<'_>, records: &mut Vec<RankedRecord>, most: usize) -> Result<()> {
    let mut recent =
        reader.cx.store.recent_records(&reader.working_copy.repo.id, Kind::Attempt, RECENT_WINDOW, RECENT_TRIED)?;
    // An import is new to the store however long ago it happened.
    recent.retain(|it| {
        (it.record.source.is_none() && it.record.captured.is_none())
            || it.record.observed_at.plus_secs(OLD_AFTER_SECS) >= it.record.created_at
    });
    recent.sort_by_key(|it| (it.record.is_unconfirmed(), Reverse(it.record.observed_at)));
    let wanted = records.len() + most;
    for Numbered { record, .. } in &recent {
        if records.len() == wanted {
            break;
        }
        if lookup::sessions_since_captured(reader.cx, record)?.is_some_and(|count| count > RECENT_SESSIONS) {
            continue;
        }
        let record = reader.show(record)?;
        let is_told = record.superseded_by.is_none() && !record.is_revert_without_reason();
        if is_told && !is_unsure(&record) && records.iter().all(|known| known.record.id != record.id) {
            records.push(RankedRecord { record, leads: false, why: "a recent dead end".to_owned() });
        }
    }
    Ok(())
}

/// Adds the fixes that the most sessions have needed.
pub(crate) fn add_recurring_fixes(reader: &Reader<'_>, records: &mut Vec<RankedRecord>) -> Result<()> {
    let (cx, repo) = (reader.cx, &reader.working_copy.repo);
    let mut fixes = Vec::new();
    let numbers = cx.store.records_with_key(&repo.id, LookupKey::RecurringFix, "")?.into_iter().take(RECENT_TRIED);
    cx.store.preload(&repo.id, numbers.clone())?;
    for number in numbers {
        fixes.extend(lookup::lesson_at(cx, reader.working_copy, number)?);
    }
    fixes.sort_by_key(|fix| Reverse(fix.captured.as_ref().map(|captured| (captured.count, captured.seen_at))));
    for fix in fixes.iter().take(MOST_FIXES) {
        let record = reader.show(fix)?;
        if !is_unsure(&record) && records.iter().all(|known| known.record.id != record.id) {
            records.push(RankedRecord { record, leads: false, why: "several sessions needed this fix".to_owned() });
        }
    }
    Ok(())
}

/// Drops the records that the caller's session has itself written.
pub(crate) fn drop_remembered(cx: &Context, working_copy: &WorkingCopy, records: &mut Vec<RankedRecord>) -> Result<()> {
    let session = sessions::own_session(cx, &working_copy.repo.id)?;
    cx.store.read_ahead(|| {
        records.iter().for_each(|ranked| _ = lookup::record_named(cx, &ranked.record.id));
        Ok(())
    })?;
    for ranked in std::mem::take(records) {
        let record = lookup::record_named(cx, &ranked.record.id)?.record;
        records.extend((!sessions::remembers_writing(cx, session.as_ref(), &record)).then_some(ranked));
    }
    Ok(())
}

fn is_unsure(record: &ShownRecord) -> bool {
    record.is_disputed() || record.freshness == Freshness::Gone
}

/// Lets the ranking ask which records are on some code, as one reader sees that code.
pub(crate) struct AnchoredRecords<'a, 'r> {
    pub(crate) reader: &'a Reader<'r>,
    pub(crate) view: &'a TextView<'a>,
}

impl RecordsOn for AnchoredRecords<'_, '_> {
    fn symbol(&self, path: &str, symbol: &Symbol) -> Result<Vec<usize>> {
        self.reader.records_on_symbol(self.view, path, symbol)
    }

    fn file(&self, path: &str) -> Result<Vec<usize>> {
        self.reader.records_on_file(self.view, path, Effort::Quick)
    }

    fn folders_of(&self, path: &str) -> Result<Vec<usize>> {
        records_on_folders(self.view, path)
    }
}

/// A dead end that the work is walking into again comes before all else.
pub(crate) fn lead_with_repeats(records: &mut Vec<RankedRecord>, repeats: Vec<ShownRecord>) {
    records.retain(|ranked| repeats.iter().all(|repeat| repeat.id != ranked.record.id));
    let lead = |record| RankedRecord { record, leads: true, why: "this work holds its failed change".to_owned() };
    records.splice(0..0, repeats.into_iter().map(lead));
}
