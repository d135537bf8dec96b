//! A file or its diff, with its records in the margin.

use maud::{Markup, html};
use scholion_engine::overview::{Listing, Row, Sign};
use scholion_model::text;

use super::forms::Subject;
use super::record::card;
use super::url::Url;

/// A passage's margin has room for so many records. The others are folded.
const IN_MARGIN: usize = 3;

/// Returns what stands above the code.
pub(super) fn title(listing: &Listing) -> Markup {
    html! {
        code { (listing.path) }
        @if listing.added + listing.removed > 0 { span.figures { span.good { "+" (listing.added) } " " span.bad { "−" (listing.removed) } } }
        @if let Some(remark) = &listing.remark { span.remark { (remark) } }
    }
}

/// Returns a listing that is alone on its page, so that each line can have an address.
pub(super) fn alone(place: Subject<'_>, listing: &Listing) -> Markup {
    html! { section.listing { header { (title(listing)) } (passages(place, listing, true)) } }
}

pub(super) fn passages(place: Subject<'_>, listing: &Listing, has_addresses: bool) -> Markup {
    html! {
        @for passage in &listing.passages {
            div.passage data-key=[passage.notes.first().map(|note| &note.id)] {
                div.code { @for row in &passage.rows { (code_row(row, has_addresses)) } }
                div.margin {
                    @for note in passage.notes.iter().take(IN_MARGIN) { (card(place, note, &listing.details)) }
                    @if passage.notes.len() > IN_MARGIN {
                        details data-key="rest" {
                            summary { (text::counted(passage.notes.len() - IN_MARGIN, "more record")) }
                            @for note in &passage.notes[IN_MARGIN..] { (card(place, note, &listing.details)) }
                        }
                    }
                }
            }
        }
        @if listing.more_notes > 0 {
            @let all = Url::to("/ui/memory").with("repo", place.repo).with("path", &listing.path);
            a.more href=(all) { (text::counted(listing.more_notes, "older record")) " on this file" }
        }
    }
}

fn code_row(row: &Row, has_address: bool) -> Markup {
    let (class, sign) = match row.sign {
        Sign::Same => ("row", " "),
        Sign::Added => ("row added", "+"),
        Sign::Removed => ("row removed", "−"),
        Sign::Gap => ("row gap", "⋯"),
    };
    let line = matches!(row.sign, Sign::Same | Sign::Added).then_some(row.line);
    html! {
        div class=(class) id=[line.filter(|_| has_address).map(|line| format!("L{line}"))] {
            span.number { @if let Some(line) = line { (line) } }
            span.sign { (sign) }
            code { @for (kind, piece) in &row.pieces { @if let Some(kind) = kind { span class={ "ink-" (kind) } { (piece) } } @else { (piece) } } }
        }
    }
}
