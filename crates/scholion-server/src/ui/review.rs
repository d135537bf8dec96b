//! Whether a task is ready: its checks, its approval and its questions, and the decisions that a person can take.

use maud::{Markup, html};
use scholion_engine::overview::{FilesThen, TaskPage};
use scholion_model::{Check, TaskState, text};

use super::actions::Action;
use super::forms::{self, Subject};
use super::parts::{badge, time};
use super::visit::Visit;

pub(super) fn draw(visit: &Visit, page: &TaskPage) -> Markup {
    let task = &page.task;
    let is_started = task.state != TaskState::Queued;
    html! {
        @if let Some(failure) = &page.merge_failure {
            div.card.need.bad.notice data-key="failure" {
                p { b { "Its merge failed, and trunk has not moved." } " " (task.owner.as_deref().unwrap_or("Its owner")) " must mend it and submit again." }
                p { (failure) }
            }
        }
        @if !task.conflicts.is_empty() {
            p.card.need.bad.notice data-key="conflict" { "It conflicts with trunk in " (text::listed(&task.conflicts, 8)) "." }
        }
        ul.needs data-key="questions" {
            @for question in &page.questions {
                li.card.need.info data-key=(question.id) data-item {
                    p.line { (badge("info", "Question")) b { (question.author) } (time(question.asked_at)) }
                    p { (question.text) }
                    (forms::answer(visit, &task.repo, question))
                }
            }
        }
        section data-key="review" {
            @if is_started {
                h2 { "Checks and approval" }
                ul.rows.standing {
                    @if !page.checks.iter().any(|(_, files)| files.is_current) { li.quiet { "No check has run on these files." } }
                    @for (check, files) in &page.checks { li data-key=(check.id) { (check_line(check, files)) } }
                    li data-key="approval" {
                        @match &page.approval {
                            Some((reviewer, files)) => {
                                p.line { (verdict_badge("approved", "good", files)) span { "by " b { (reviewer) } } (which_files(files)) }
                            },
                            None => span.quiet { "Nobody has approved these files." },
                        }
                    }
                }
            }
            (decisions(visit, page))
        }
    }
}

/// Only a run that was seen, on the files that the page shows, reads as plain "passed".
pub(super) fn check_line(check: &Check, files: &FilesThen) -> Markup {
    let outcome = match (check.passed(), check.is_reported) {
        (true, false) => verdict_badge("passed", "good", files),
        (true, true) => verdict_badge("reported as passed", "warn", files),
        (false, false) => verdict_badge("failed", "bad", files),
        (false, true) => verdict_badge("reported as failed", "bad", files),
    };
    html! {
        p.line {
            (outcome) code { (text::cut_at_word(&check.command, 200)) }
            span.quiet {
                @if check.is_reported { "on the word of " (check.author) ", not verified" } @else { "run by " (check.author) }
                @if check.on_merge { ", merged with trunk" }
            }
            (which_files(files)) (time(check.created_at))
        }
        @if !check.passed() { details.more { summary.sentence { "it " (check.outcome()) } pre { (check.output) } } }
    }
}

pub(super) fn verdict_badge(verdict: &str, tone: &str, files: &FilesThen) -> Markup {
    if files.is_current { badge(tone, verdict) } else { badge("warn", &format!("older files: {verdict}")) }
}

pub(super) fn which_files(FilesThen { checkpoint, is_current, changed_since }: &FilesThen) -> Markup {
    html! {
        span.quiet {
            @if *is_current { "for these files" } @else { "for older files" }
            @if *checkpoint > 0 { " (checkpoint " (checkpoint) ")" }
            @if !changed_since.is_empty() { "; changed since: " (text::listed(changed_since, 4)) }
        }
    }
}

fn decisions(visit: &Visit, TaskPage { task, version, changes, .. }: &TaskPage) -> Markup {
    let subject = Subject { task: Some(&task.slug), seen: Some(version), ..Subject::of_repo(visit, &task.repo) };
    let reason = html! { label.wide { "Why? A reason is kept as a dead end." input name="text" autocomplete="off"; } };
    let is_at_work = task.state.is_held() && !task.lapsed;
    html! {
        div.actions.decisions {
            // Nobody can vouch for files that cannot be shown.
            @if task.state == TaskState::InReview && changes.is_ok() {
                @if task.approved_by.is_none() {
                    (subject.form(Action::Approve, html! { button.primary { "Approve" } }))
                } @else if visit.viewer.may_act {
                    // It keeps the place of the button, so that a second click does not land on Merge.
                    button disabled { "Approved" }
                    @if !task.here {
                        (subject.form(Action::Merge, html! {
                            button.primary[!task.merge_failed] data-progress="Merging, with the repo's hooks and check" {
                                @if task.merge_failed { "Try the merge again" } @else { "Merge" }
                            }
                        }))
                    }
                }
                (subject.folded(Action::SendBack, "Send back…", html! {
                    label.wide { "What should change?" textarea name="text" rows="3" required {} }
                    button.primary { "Send it back" }
                }))
            }
            @if task.state == TaskState::Merged && !task.here {
                (subject.folded(Action::Undo, "Undo…", html! {
                    p.wide { "Undo this task? A new commit takes its change off trunk, and it goes back to review." }
                    (reason) button.danger data-progress="Undoing" { "Yes, undo it" }
                }))
            }
            @if !task.state.is_finished() {
                (subject.folded(Action::Abandon, "Abandon…", html! {
                    p.wide {
                        "Abandon this task? It cannot be taken up again. Its records and its last checkpoint are kept."
                        @if let Some(owner) = task.owner.as_ref().filter(|_| is_at_work) { " " b { (owner) " is at work on it." } }
                    }
                    (reason) button.danger data-progress="Abandoning" { "Yes, abandon it" }
                }))
            }
        }
    }
}
