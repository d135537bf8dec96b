//! The feed of what happens to tasks.

use maud::html;
use scholion_engine::EventsRequest;
use scholion_model::Result;

use super::board::START;
use super::parts::{empty, in_repo, onward, time};
use super::task::event_badge;
use super::url::Url;
use super::visit::{View, Visit};

const EVENTS: usize = 50;

pub(super) fn draw(visit: &Visit) -> Result<View> {
    let before = visit.url.get("before").and_then(|number| number.parse().ok());
    let mut events = visit.engine()?.call(&EventsRequest { since: 0, before, limit: EVENTS + 1 })?.events;
    events.reverse();
    let next = events.get(EVENTS).map(|older| visit.url.with("before", older.number + 1));
    let main = html! {
        div #live {
            h1 { "Activity" }
            @if events.is_empty() { (empty("Nothing has happened yet. Start a task with:", &in_repo(START, visit.one_repo()))) }
            ol.rows.feed {
                @for event in events.iter().take(EVENTS) {
                    li data-key=(event.number) {
                        b { (event.agent) }
                        span { (event_badge(event.kind)) }
                        span.grow {
                            a href=(Url::of_task(&event.repo, &event.task)) { @if visit.repos.len() > 1 { (event.repo) "/" } (event.task) }
                            " " span.quiet { (event.detail) }
                        }
                        (time(event.at))
                    }
                }
            }
            (onward("activity", before.map(|_| visit.url.with("before", "")), next))
        }
    };
    Ok(("Activity".to_owned(), main))
}
