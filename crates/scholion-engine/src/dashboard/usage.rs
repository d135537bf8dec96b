//! What was captured and what agents were told, week by week. It counts what happened, and estimates nothing.

use std::collections::BTreeSet;

use scholion_model::{Result, Time};
use scholion_pack::ShownRecord;
use scholion_store::Usage;

use crate::context::Context;
use crate::dashboard::freshness::{self, FreshnessSummary};
use crate::records::reader::Reader;
use crate::records::{index, lookup};
use crate::repos::files::Files;
use crate::repos::location;
use crate::workspaces::read;

const WEEKS: i64 = 12;
const RECORDS: usize = 10;
const DAY_MS: i64 = 24 * 3600 * 1000;
const WEEK_MS: i64 = 7 * DAY_MS;
/// Many of the records that were sent most may have ended since.
const MOST_TRIED: usize = 200;

pub struct UsagePage {
    /// The latest comes first. They go back to the first one in which something happened.
    pub weeks: Vec<Week>,
    /// This is the first day on which anything that was sent was counted.
    pub counted_since: Option<Time>,
    /// These are current records, each with how often it was sent.
    pub most_shown: Vec<(ShownRecord, usize)>,
    /// These are the oldest current records that were never sent, and how many there are. It takes a summary.
    pub never_shown: Option<(Vec<ShownRecord>, usize)>,
    /// A summary of another state is out of date.
    pub state: String,
}

#[derive(Debug, Default, PartialEq)]
pub struct Week {
    /// This is the start of its Monday, in UTC.
    pub start: Time,
    pub captured: usize,
    pub sent: Usage,
}

pub(crate) fn usage_page(cx: &Context, summary: Option<&FreshnessSummary>) -> Result<UsagePage> {
    let working_copy = read::working_copy(cx, &location::locate(cx)?, None)?;
    let (repo, now) = (&working_copy.repo, cx.store.now());
    let (days, deliveries) = (cx.store.usage_by_day(&repo.id)?, cx.store.deliveries(&repo.id)?);
    let captures = cx.store.capture_times(&repo.id, Time(now.0 - WEEKS * WEEK_MS))?;

    let index = index::outline_cache(cx, repo);
    let disk = Files::on_disk(&working_copy.checkout, index.as_ref());
    let reader = Reader::new(cx, &working_copy, &disk);
    let show = |number: usize| lookup::lesson_at(cx, &working_copy, number)?.map(|it| reader.show(&it)).transpose();
    let mut most_shown = Vec::new();
    for &(number, times) in deliveries.iter().take(MOST_TRIED) {
        most_shown.extend(show(number)?.map(|record| (record, times)));
        if most_shown.len() == RECORDS {
            break;
        }
    }
    let mut never_shown = None;
    if let Some(FreshnessSummary { entries, .. }) = summary {
        let shown: BTreeSet<usize> = deliveries.iter().map(|(number, _)| *number).collect();
        let numbers = Vec::from_iter((0..entries.len()).filter(|it| entries[*it].is_some() && !shown.contains(it)));
        let oldest = numbers.iter().take(RECORDS).filter_map(|&number| show(number).transpose());
        never_shown = Some((oldest.collect::<Result<_>>()?, numbers.len()));
    }
    Ok(UsagePage {
        weeks: weeks(now, &days, &captures),
        counted_since: days.first().map(|(day, _)| *day),
        most_shown,
        never_shown,
        state: freshness::summary_state(cx, &working_copy)?,
    })
}

fn weeks(now: Time, days: &[(Time, Usage)], captures: &[Time]) -> Vec<Week> {
    // The epoch was a Thursday.
    let monday = now.0 - (now.0 + 3 * DAY_MS).rem_euclid(WEEK_MS);
    let week = |back: i64| {
        let start = Time(monday - back * WEEK_MS);
        let is_in_it = |time: &Time| (start.0..start.0 + WEEK_MS).contains(&time.0);
        let mut week = Week { start, captured: captures.iter().filter(|at| is_in_it(at)).count(), ..Week::default() };
        days.iter().filter(|(day, _)| is_in_it(day)).for_each(|(_, usage)| week.sent += *usage);
        week
    };
    let mut weeks: Vec<Week> = (0..WEEKS).map(week).collect();
    let earliest = weeks.iter().rposition(|week| week.captured > 0 || week.sent != Usage::default());
    weeks.truncate(earliest.unwrap_or(0) + 1);
    weeks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_week_runs_from_monday_and_a_quiet_one_is_shown_as_such() {
        let at = |date| Time::parse(date).unwrap();
        let pack = Usage { packs: 1, ..Usage::default() };
        let days = ["2026-03-01", "2026-03-09", "2026-03-11"].map(|date| (at(date), pack));
        let counted = weeks(at("2026-03-15 23:59"), &days, &[at("2026-03-01 23:59")]);
        let rows: Vec<_> = counted.iter().map(|week| (week.start, week.captured, week.sent.packs)).collect();
        assert_eq!(rows, [(at("2026-03-09"), 0, 2), (at("2026-03-02"), 0, 0), (at("2026-02-23"), 1, 1)]);
    }
}
