//! Searching the records, the tree of where they gather, and a file with its margin.

use std::collections::BTreeMap;

use maud::{Markup, html};
use scholion_engine::overview::{Doubt, FreshnessSummary, MemoryFilter, Tally};
use scholion_model::{Kind, Result, text};

use super::parts::{badge, empty, listing, onward, pager, record, words};
use super::url::Url;
use super::visit::{View, Visit};

const MOST_IN_FOLDER: usize = 60;

pub(super) fn draw(visit: &Visit) -> Result<View> {
    let (url, repo, dashboard) = (&visit.url, visit.one_repo(), &visit.dashboard);
    let given = |key: &str| url.get(key).unwrap_or("").to_owned();
    let filter = MemoryFilter {
        text: given("q"),
        kind: Kind::from_name(&given("kind")),
        author: given("author"),
        doubt: Doubt::from_name(&given("freshness")),
        path: given("path"),
        from: url.number("from").unwrap_or(0),
    };
    let engine = visit.engine_for(Some(repo), None)?;
    let mut page = engine.memory_page(&filter, dashboard.summaries.latest(repo).as_deref())?;
    if dashboard.summaries.renew(dashboard.settings.clone(), visit.caller(Some(repo), None), repo, &page.state) {
        page = engine.memory_page(&filter, dashboard.summaries.latest(repo).as_deref())?;
    }
    let (summary, first) = (dashboard.summaries.latest(repo), url.with("from", ""));
    let is_blank = summary.as_ref().is_some_and(|summary| summary.all.records == 0);
    let main = html! {
        h1 { "Memory" }
        (filters(repo, &filter, summary.as_deref()))
        div.split #live {
            section.side {
                h2 { "Where records gather" }
                @if let Some(summary) = &summary {
                    p.line {
                        a href=(first.with("path", "").with("freshness", "")) { (text::counted(summary.all.records, "record")) }
                        @if summary.all.in_doubt > 0 { a.badge.warn href=(first.with("path", "").with("freshness", Doubt::Any)) { (summary.all.in_doubt) " in doubt" } }
                    }
                    (tree(summary, &first.with("repo", repo), "", &filter.path))
                } @else {
                    p.quiet { "Checking each record against the code…" }
                }
            }
            section {
                h2 { "Records" @if !filter.path.is_empty() { " in " code { (filter.path) } } }
                @if is_blank {
                    (empty("Nothing is recorded yet. Start from what git already knows:", "av import --history"))
                } @else if page.records.is_empty() {
                    (empty(if page.next.is_some() { "None of the newest records matches." } else { "No record matches." }, ""))
                }
                div.records { @for shown in &page.records { (record(repo, None, shown)) } }
                (onward("records", (filter.from > 0).then_some(first), page.next.map(|next| url.with("from", next))))
            }
        }
    };
    Ok(("Memory".to_owned(), main))
}

pub(super) fn draw_file(visit: &Visit) -> Result<View> {
    let (repo, path) = (visit.one_repo(), visit.url.get("path").unwrap_or(""));
    let file = visit.engine_for(Some(repo), None)?.file_page(path, visit.url.page("page"))?;
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let memory = Url::to("/ui/memory").with("repo", repo);
    let main = html! {
        div #live {
            p.crumbs { a href=(memory) { (repo) } @if !folder.is_empty() { " / " a href=(memory.with("path", folder)) { (folder) } } }
            h1 { (name) }
            @for part in &file.items { (listing(repo, None, part)) }
            (pager(&visit.url, "page", "the file", &file))
        }
    };
    Ok((name.to_owned(), main))
}

fn filters(repo: &str, filter: &MemoryFilter, summary: Option<&FreshnessSummary>) -> Markup {
    let kinds = [Kind::Attempt, Kind::Decision, Kind::Note, Kind::Intent];
    html! {
        form.filters role="search" data-filter action="/ui/memory" {
            input type="hidden" name="repo" value=(repo);
            input type="hidden" name="path" value=(filter.path);
            label.grow { "Search" input type="search" name="q" value=(filter.text) placeholder="Words, an error or rec:…"; }
            label { "Kind" select name="kind" {
                option value="" { "any" }
                @for kind in kinds { option value=(kind) selected[filter.kind == Some(kind)] { (kind.in_words()) } }
            } }
            label { "Author" input name="author" list="authors" value=(filter.author) placeholder="anyone" size="10"; }
            datalist #authors { @for author in summary.iter().flat_map(|summary| &summary.authors).take(100) { option value=(author) {} } }
            label { "Freshness" select name="freshness" {
                option value="" { "any" }
                @for &doubt in Doubt::ALL { option value=(doubt) selected[filter.doubt == Some(doubt)] { (words(doubt.as_str())) } }
            } }
            button { "Filter" }
        }
    }
}

/// What is in the folder `prefix`, which is empty or ends in a slash. Folders on the way to `chosen` are open.
fn tree(summary: &FreshnessSummary, url: &Url, prefix: &str, chosen: &str) -> Markup {
    let mut entries: BTreeMap<(bool, &str), Tally> = BTreeMap::new();
    for (path, tally) in &summary.files {
        let Some(rest) = path.strip_prefix(prefix) else { continue };
        *entries.entry(rest.split_once('/').map_or((true, rest), |(name, _)| (false, name))).or_default() += *tally;
    }
    let (count, most) = (entries.len(), summary.all.records);
    let mut entries = Vec::from_iter(entries);
    if count > MOST_IN_FOLDER {
        entries.sort_by_key(|(_, tally)| std::cmp::Reverse(tally.records));
    }
    html! {
        ul.tree {
            @for ((is_file, name), tally) in entries.into_iter().take(MOST_IN_FOLDER) {
                @let path = format!("{prefix}{name}");
                li {
                    div.entry {
                        @if is_file {
                            a.grow href=(url.sibling("/ui/file").with("path", &path)) { (name) }
                        } @else {
                            a.grow href=(url.with("path", &path)) aria-current=[(path == chosen).then_some("true")] { (name) "/" }
                        }
                        @if tally.in_doubt > 0 { (badge("warn", &format!("{} in doubt", tally.in_doubt))) }
                        progress value=(tally.records) max=(most) aria-hidden="true" {}
                        span.figure { (tally.records) }
                    }
                    @if !is_file && (summary.files.len() <= MOST_IN_FOLDER / 2 || count == 1 || format!("{chosen}/").starts_with(&format!("{path}/"))) {
                        (tree(summary, url, &format!("{path}/"), chosen))
                    }
                }
            }
            @if count > MOST_IN_FOLDER { li.quiet { "and " (count - MOST_IN_FOLDER) " with fewer records" } }
        }
    }
}
