//! The forms through which a person acts. A reader's token gets none.

use maud::{Markup, html};
use scholion_engine::Version;
use scholion_engine::overview::OpenQuestion;

use super::actions::Action;
use super::visit::Visit;

/// What a form acts on.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub(super) visit: &'a Visit,
    pub(super) repo: &'a str,
    /// This is the task that is acted on, or the one whose files a record is judged against.
    pub(super) task: Option<&'a str>,
    pub(super) id: Option<&'a str>,
    pub(super) seen: Option<&'a Version>,
}

impl<'a> Subject<'a> {
    pub(super) fn of_repo(visit: &'a Visit, repo: &'a str) -> Self {
        Self { visit, repo, task: None, id: None, seen: None }
    }

    /// The script shows its progress and its refusal in the last paragraph.
    pub(super) fn form(self, action: Action, controls: Markup) -> Markup {
        let seen = self.seen.map(Version::to_string);
        let hidden = [("repo", Some(self.repo)), ("task", self.task), ("id", self.id), ("seen", seen.as_deref())];
        html! {
            @if self.visit.viewer.may_act {
                form.act data-key=(action) method="post" action={ "/ui/actions/" (action) } {
                    @for (name, value) in hidden { @if let Some(value) = value { input type="hidden" name=(name) value=(value); } }
                    (controls)
                    p.status role="status" {}
                }
            }
        }
    }

    /// Returns a form that stays out of sight until `label` is clicked.
    pub(super) fn folded(self, action: Action, label: &str, controls: Markup) -> Markup {
        html! {
            @if self.visit.viewer.may_act {
                details.fold data-key=(action) {
                    summary aria-label=[self.id.map(|id| format!("{label} {id}"))] { (label) }
                    (self.form(action, controls))
                }
            }
        }
    }
}

/// Returns one line of text that must be given, and the button that sends it.
pub(super) fn line_and_button(label: &str, button: &str) -> Markup {
    html! { input.grow name="text" aria-label=(label) placeholder=(label) autocomplete="off" required; button.primary { (button) } }
}

pub(super) fn answer(visit: &Visit, repo: &str, question: &OpenQuestion) -> Markup {
    let subject = Subject { id: Some(&question.id), seen: Some(&question.version), ..Subject::of_repo(visit, repo) };
    subject.form(Action::Answer, line_and_button("Your answer, and why", "Answer"))
}

pub(super) fn queue_work(visit: &Visit, repo: &str) -> Markup {
    let controls = html! {
        label.wide { "Title" input name="title" autocomplete="off" required; }
        label.wide { "Goal" textarea name="text" rows="3" {} }
        label.grow { "Skills that it needs" input name="needs" placeholder="tests, sql"; }
        label.grow { "Tasks that must merge first" input name="after" placeholder="their names, with commas"; }
        button.primary { "Queue it" }
    };
    Subject::of_repo(visit, repo).folded(Action::Post, "Queue work", controls)
}
