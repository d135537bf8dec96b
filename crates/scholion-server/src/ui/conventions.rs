//! A repo's conventions.

use maud::html;
use scholion_engine::ConventionListRequest;
use scholion_model::Result;

use super::actions::Action;
use super::forms::Subject;
use super::parts::{badge, empty};
use super::visit::{View, Visit};

pub(super) fn draw(visit: &Visit) -> Result<View> {
    let place = Subject::of_repo(visit, visit.one_repo());
    let conventions = visit.engine_for(Some(place.repo), None)?.call(&ConventionListRequest {})?.conventions;
    let add = html! {
        label { "For the files" input name="glob" value="**" required; }
        label.grow { "The rule, in one line" input name="text" autocomplete="off" required; }
        label.choice { input type="checkbox" name="required"; "Required in every pack" }
        button.primary { "Add it" }
    };
    let main = html! {
        div #live {
            div.heading { h1 { "Conventions" span.count { (conventions.len()) } } (place.folded(Action::AddConvention, "Add a convention", add)) }
            p.quiet.intro { "An agent is told a convention when it works on a file that matches. A required one is in every pack." }
            @if conventions.is_empty() { (empty("This repo has none yet.", "")) }
            ul.rows {
                @for convention in &conventions {
                    li data-key=(convention.id) data-item {
                        span.grow { (convention.summary) }
                        @if convention.required { (badge("info", "required")) }
                        span.meta { code { (convention.glob) } span { (convention.author) } }
                        div.actions {
                            (Subject { id: Some(&convention.id), ..place }.form(Action::RemoveConvention, html! {
                                button aria-label={ "Remove " (convention.id) } { "Remove" }
                            }))
                        }
                    }
                }
            }
        }
    };
    Ok(("Conventions".to_owned(), main))
}
