//! Exactly what an agent would get, and why.

use maud::{Markup, html};
use scholion_engine::{ContextRequest, ExpandRequest, Item, Receipt};
use scholion_model::{Error, Result, limits, text};

use super::parts::{empty, in_repo, onward, refusal, time, words};
use super::visit::{View, Visit};

const RECEIPTS: usize = 10;
const SLIDER_END: usize = 8000;

pub(super) fn draw(visit: &Visit) -> Result<View> {
    let (url, repo) = (&visit.url, visit.one_repo());
    let (task, goal, budget) = (url.get("task"), url.get("goal"), url.number("budget").unwrap_or(limits::PACK_BUDGET));
    let engine = visit.engine_for(Some(repo), task)?;
    let sent = |id: &str| {
        let reply = engine.call(&ExpandRequest { id: format!("rcp:{}", id.trim_start_matches("rcp:")) })?;
        reply.receipt.ok_or_else(|| Error::unexpected("no receipt"))
    };
    let request = ContextRequest { budget: Some(budget), goal: goal.map(str::to_owned), ..ContextRequest::default() };
    let receipt = url
        .get("receipt")
        .map(sent)
        .or_else(|| task.or(goal).or(url.get("budget")).map(|_| engine.preview_pack(&request)));
    let (tasks, page) = (engine.tasks_to_preview()?, url.page("page"));
    let past = engine.past_packs((page - 1).saturating_mul(RECEIPTS), RECEIPTS + 1)?;
    let main = html! {
        h1 { "Pack inspector" }
        form.filters data-filter action="/ui/packs" {
            input type="hidden" name="repo" value=(repo);
            label { "Task" select name="task" {
                option value="" { "none" }
                @for (slug, title) in &tasks { option value=(slug) selected[task == Some(slug)] { (text::cut_at_word(title, 40)) } }
                @if let Some(task) = task.filter(|task| tasks.iter().all(|(slug, _)| slug != task)) { option selected { (task) } }
            } }
            label.grow { "Goal" input name="goal" value=[goal] placeholder="What an agent sets out to do"; }
            div.slider {
                span { label for="budget" { "Budget" } " " output for="budget" { (budget) } }
                input #budget type="range" name="budget" min="100" max=(budget.max(SLIDER_END)) step="50" value=(budget);
            }
            button { "Preview" }
        }
        div #live {
            @match &receipt {
                Some(Ok(receipt)) => (inspection(receipt, url.get("receipt").is_some())),
                Some(Err(error)) => (refusal(error)),
                None => (empty("Choose a task or type a goal, to see what an agent would get from:", &in_repo("av context", repo))),
            }
            section data-key="past" {
                h2 { "Past receipts" }
                @if past.is_empty() { (empty("No pack has been sent in the last week. An agent gets one with:", &in_repo("av context", repo))) }
                ol.rows {
                    @for pack in past.iter().take(RECEIPTS) {
                        @let sent = &pack.receipt.pack;
                        li data-key=(sent.receipt) {
                            a href=(url.sibling("/ui/packs").with("receipt", &sent.receipt)) { code { (sent.receipt) } }
                            span.grow { (text::cut_at_word(sent.text.lines().find(|line| !line.starts_with('#')).unwrap_or(""), 90)) }
                            span.meta { span { (sent.tokens) " of " (sent.budget) } (time(pack.at)) }
                        }
                    }
                }
                (onward("receipts", (page > 1).then(|| url.with("page", "")), (past.len() > RECEIPTS).then(|| url.with("page", page + 1))))
            }
        }
    };
    Ok(("Pack inspector".to_owned(), main))
}

fn inspection(receipt: &Receipt, was_sent: bool) -> Markup {
    let (pack, mut sections) = (&receipt.pack, receipt.tokens_by_section());
    sections.push(("Footer".to_owned(), pack.tokens.saturating_sub(sections.iter().map(|(_, tokens)| tokens).sum())));
    let starts = sections.iter().scan(0, |start, (_, tokens)| Some(std::mem::replace(start, *start + tokens)));
    // The hue goes by name, so that a section keeps its colour as others come and go.
    let hue = |heading: &str| {
        format!(
            "hue-{}",
            ["Task", "Map", "Decisions", "Code", "Conventions", "Live", "State", "Records", "Changes"]
                .iter()
                .position(|start| heading.starts_with(start))
                .map_or(6, |at| at % 6)
        )
    };
    html! {
        section {
            h2 { (pack.tokens) " of " (pack.budget) " tokens" span.note { @if was_sent { "as sent, " (pack.receipt) } @else { "a preview, which no ledger counts" } } }
            svg.bar viewBox={ "0 0 " (pack.budget) " 1" } preserveAspectRatio="none" aria-hidden="true" {
                @for ((heading, tokens), start) in sections.iter().zip(starts) { rect class=(hue(heading)) x=(start) width=(tokens) height="1" {} }
            }
            ul.legend { @for (heading, tokens) in &sections { li class=(hue(heading)) { (heading) " " b { (tokens) } } } }
        }
        div.halves {
            section { h2 { "What the agent gets" } pre.card.pack { (pack.text) } }
            div {
                (choices("Why each item is in", "It holds no item.", pack.items.iter().zip(&receipt.why).collect()))
                (choices("What was cut", "Nothing was cut.", receipt.cut.iter().map(|choice| (&choice.item, &choice.why)).collect()))
            }
        }
    }
}

fn choices(heading: &str, none: &str, items: Vec<(&Item, &String)>) -> Markup {
    const SHOWN: usize = 15;
    let rows = |items: &[(&Item, &String)]| {
        html! {
            ol.rows.choices {
                @for (item, why) in items {
                    li {
                        span.line { code.grow { (item.name()) } span.tag { (words(item.form.as_deref().unwrap_or(item.section.as_str()))) } }
                        span.quiet { (why) }
                    }
                }
            }
        }
    };
    html! {
        section {
            h2 { (heading) span.count { (items.len()) } }
            @if items.is_empty() { p.quiet { (none) } }
            (rows(&items[..items.len().min(SHOWN)]))
            @if items.len() > SHOWN { details data-key=(heading) { summary { (items.len() - SHOWN) " more" } (rows(&items[SHOWN..])) } }
        }
    }
}
