//! The captured records, each with the turns that it came from, to keep, reword or drop.

use maud::{Markup, html};
use scholion_engine::overview::{Details, InboxItem};
use scholion_model::Result;

use super::actions::Action;
use super::forms::Subject;
use super::parts::{empty, in_repo, pager};
use super::record::{anchor_choices, confirmation, facts};
use super::visit::{View, Visit};

pub(super) fn draw(visit: &Visit) -> Result<View> {
    let repo = visit.one_repo();
    let page = visit.engine_for(Some(repo), None)?.inbox_page(visit.url.page("page"))?;
    let main = html! {
        div #live {
            h1 { "Inbox" span.count { (page.records.total) } }
            @if page.is_withheld {
                (empty("What was captured stays with the user of its machine, and a token does not show who that is. That user lists it with:", &in_repo("av records --captured", repo)))
            } @else if page.records.total == 0 {
                (empty("Nothing that was captured waits for you. Past sessions are read with:", &in_repo("av import --sessions", repo)))
            } @else {
                p.quiet.intro {
                    "These were taken from your sessions. One that you keep ranks with those that were written, and is shared like them. Press "
                    kbd { "K" } " to keep, " kbd { "R" } " to reword, " kbd { "D" } " to drop, " kbd { "N" } " for the next and " kbd { "P" } " for the previous."
                }
            }
            div.records.inbox data-key="inbox" { @for item in &page.records.items { (card(Subject::of_repo(visit, repo), item, &page.details)) } }
            (pager(&visit.url, "page", "the inbox", &page.records))
        }
    };
    Ok(("Inbox".to_owned(), main))
}

fn card(place: Subject<'_>, InboxItem { record, turns }: &InboxItem, details: &Details) -> Markup {
    let Some(details) = details.get(&record.id) else { return html! {} };
    let subject = Subject { id: Some(&record.id), seen: Some(&details.version), ..place };
    html! {
        article class={ "record " (record.kind) } data-key=(record.id) data-item tabindex="-1" aria-label=(record.id) {
            div.lesson {
                (facts(place, record, details))
                div.actions {
                    (confirmation(subject, details, "Keep"))
                    (subject.folded(Action::Reword, "Reword", html! {
                        input.grow name="text" aria-label="In your own words" value=(record.summary) autocomplete="off" required;
                        (anchor_choices(details))
                        button.primary { "Keep these words" }
                    }))
                    (subject.form(Action::Retire, html! {
                        input type="hidden" name="text" value="Dropped from the inbox";
                        button aria-label={ "Drop " (record.id) } { "Drop" }
                    }))
                }
            }
            @if turns.is_empty() {
                p.turns.quiet { "Its turns cannot be shown: the transcript is gone, or capture is off." }
            } @else {
                dl.turns.parts { @for turn in turns { dt { (turn.label) } dd.said[turn.label.starts_with("User")] { (turn.text) } } }
            }
        }
    }
}
