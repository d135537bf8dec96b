//! What was captured and what agents were told, so that a person can judge whether it helps.

use maud::{Markup, html};
use scholion_engine::ShownRecord;
use scholion_engine::overview::Week;
use scholion_model::{Result, text};

use super::parts::time;
use super::record::heading;
use super::url::Url;
use super::visit::{View, Visit};

const COLUMNS: [&str; 6] = ["Captured", "Records delivered", "Alarms", "Packs", "Tokens in packs", "Tokens in notes"];

pub(super) fn draw(visit: &Visit) -> Result<View> {
    let repo = visit.one_repo();
    let engine = visit.engine_for(Some(repo), None)?;
    let (page, _) = visit.with_summary(repo, |summary| engine.usage_page(summary), |page| &page.state)?;
    let main = html! {
        div #live {
            h1 { "Is it helping?" }
            p.quiet.intro {
                "These are counts of what happened. They cannot tell whether an agent read a record, or what it would have done without one. "
                "A note is what a hook says outside a pack, and an alarm is a note on a failure that has come before. "
                @match page.counted_since {
                    Some(day) => { "What was sent has been counted since " (day.date()) "." },
                    None => "Nothing that was sent has been counted yet.",
                }
            }
            div.scrolls tabindex="0" role="region" aria-label="Counts by week" {
                table {
                    thead { tr { th scope="col" { "Week of" } @for name in COLUMNS { th scope="col" { (name) } } } }
                    tbody { @for week in &page.weeks { (week_row(week)) } }
                }
            }
            div.halves.even {
                section {
                    h2 { "Shown most" }
                    @if page.most_shown.is_empty() { p.quiet { "No current record has been shown to an agent." } }
                    ol.rows { @for (record, times) in &page.most_shown { (record_row(repo, record, html! { b { (text::counted(*times, "time")) } })) } }
                }
                section {
                    @match &page.never_shown {
                        Some((oldest, count)) => {
                            h2 { "Never shown" span.count { (count) } @if *count > oldest.len() { span.note { "the oldest of them" } } }
                            @if *count == 0 { p.quiet { "There is none." } }
                            ol.rows { @for record in oldest { (record_row(repo, record, time(record.created_at))) } }
                        },
                        None => { h2 { "Never shown" } p.quiet { "Checking each record against the code…" } },
                    }
                }
            }
        }
    };
    Ok(("Usage".to_owned(), main))
}

fn week_row(Week { start, captured, sent }: &Week) -> Markup {
    let counts = [*captured, sent.records, sent.alarms, sent.packs, sent.pack_tokens, sent.note_tokens];
    html! { tr { th scope="row" { (start.date()) } @for count in counts { td { (count) } } } }
}

fn record_row(repo: &str, record: &ShownRecord, figure: Markup) -> Markup {
    html! {
        li class=(record.kind) data-key=(record.id) {
            div.grow { (heading(record)) a href=(Url::of_record(repo, &record.id)) { (record.summary) } }
            (figure)
        }
    }
}
