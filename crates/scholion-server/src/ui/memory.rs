//! Searching the records, the tree of where they gather, and a file with its margin.

use std::ops::Bound;

use maud::{Markup, html};
use scholion_engine::overview::{Doubt, FreshnessSummary, MemoryFilter};
use scholion_model::{Kind, Result, text};

use super::actions::Action;
use super::forms::Subject;
use super::listing;
use super::parts::{badge, empty, in_repo, onward, pager, words};
use super::record::card;
use super::url::Url;
use super::visit::{View, Visit};

const KINDS: [Kind; 4] = [Kind::Attempt, Kind::Decision, Kind::Note, Kind::Intent];
const MOST_IN_FOLDER: usize = 60;

pub(super) fn draw(visit: &Visit) -> Result<View> {
    let (url, repo) = (&visit.url, visit.one_repo());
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
    let (page, summary) =
        visit.with_summary(repo, |summary| engine.memory_page(&filter, summary), |page| &page.state)?;
    let (first, place) = (url.with("from", ""), Subject::of_repo(visit, repo));
    // The tree counts all current records, so its links lead to lists with no other filter.
    let all = Url::to("/ui/memory").with("repo", repo);
    let is_file = summary.as_ref().is_some_and(|summary| entries_in(summary, &format!("{}/", filter.path)).is_empty());
    let is_blank = summary.as_ref().is_some_and(|summary| summary.all.records == 0);
    let main = html! {
        div.heading { h1 { "Memory" } (write_record(place)) }
        (filters(repo, &filter, summary.as_deref()))
        div.split #live {
            section.side {
                h2 { "Where records gather" }
                @if let Some(summary) = &summary {
                    p.line {
                        a href=(all) { (text::counted(summary.all.records, "record")) }
                        @if summary.all.in_doubt > 0 { a.badge.warn href=(all.with("freshness", Doubt::Any)) { (summary.all.in_doubt) " in doubt" } }
                    }
                    (tree(summary, &all, "", &filter.path))
                } @else {
                    p.quiet { "Checking each record against the code…" }
                }
            }
            section {
                div.heading {
                    h2 { "Records" @if !filter.path.is_empty() { " in " code { (filter.path) } } @if let Some(total) = page.total { span.count { (total) } } }
                    @if is_file && !filter.path.is_empty() { a.quiet href=(all.sibling("/ui/file").with("path", &filter.path)) { "See them beside the code" } }
                }
                @if is_blank && page.records.is_empty() {
                    (empty("Nothing is recorded yet. Start from what git already knows:", &in_repo("av import --history", repo)))
                } @else if page.records.is_empty() {
                    (empty(if page.next.is_some() { "None of the newest records matches." } else { "No record matches." }, ""))
                }
                div.records { @for shown in &page.records { (card(place, shown, &page.details)) } }
                (onward("records", (filter.from > 0).then_some(first), page.next.map(|next| url.with("from", next))))
            }
        }
    };
    Ok(("Memory".to_owned(), main))
}

pub(super) fn draw_file(visit: &Visit) -> Result<View> {
    let (repo, path) = (visit.one_repo(), visit.url.get("path").unwrap_or(""));
    let place = Subject { task: visit.url.get("task"), ..Subject::of_repo(visit, repo) };
    let file = visit.engine_for(Some(repo), place.task)?.file_page(path, visit.url.page("page"))?;
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let memory = Url::to("/ui/memory").with("repo", repo);
    let main = html! {
        div #live {
            p.crumbs { a href=(memory) { (repo) } @if !folder.is_empty() { " / " a href=(memory.with("path", folder)) { (folder) } } }
            h1 { (name) @if let Some(slug) = place.task { span.note { "as " a href=(Url::of_task(repo, slug)) { (slug) } " has it" } } }
            @for part in &file.items { (listing::alone(place, part)) }
            (pager(&visit.url, "page", "the file", &file))
        }
    };
    Ok((name.to_owned(), main))
}

fn write_record(place: Subject<'_>) -> Markup {
    let controls = html! {
        label { "Kind" select name="kind" { @for kind in KINDS { option value=(kind) selected[kind == Kind::Decision] { (kind.in_words()) } } } }
        label.grow { "In one line" input name="text" autocomplete="off" required; }
        label.wide { "The code that it is about" input name="anchors" placeholder="path/file.py:symbol, with commas between several"; }
        label.wide { "More detail" textarea name="body" rows="2" {} }
        button.primary { "Record it" }
    };
    place.folded(Action::Record, "Write a record", controls)
}

fn filters(repo: &str, filter: &MemoryFilter, summary: Option<&FreshnessSummary>) -> Markup {
    html! {
        form.filters role="search" data-filter action="/ui/memory" {
            input type="hidden" name="repo" value=(repo);
            input type="hidden" name="path" value=(filter.path);
            label.grow { "Search" input type="search" name="q" value=(filter.text) placeholder="Words, an error or rec:…"; }
            label { "Kind" select name="kind" {
                option value="" { "any" }
                @for kind in KINDS { option value=(kind) selected[filter.kind == Some(kind)] { (kind.in_words()) } }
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

/// Returns the paths that are right inside the folder `prefix`, which is empty or ends in a slash.
fn entries_in<'a>(summary: &'a FreshnessSummary, prefix: &str) -> Vec<&'a str> {
    let paths = summary.within.range::<str, _>((Bound::Included(prefix), Bound::Unbounded)).map(|(path, _)| &**path);
    paths.take_while(|path| path.starts_with(prefix)).filter(|path| !path[prefix.len()..].contains('/')).collect()
}

/// Draws what is in the folder `prefix`. Folders on the way to `chosen` are open.
fn tree(summary: &FreshnessSummary, url: &Url, prefix: &str, chosen: &str) -> Markup {
    let is_folder = |path: &str| {
        let inside = format!("{path}/");
        let next = summary.within.range::<str, _>((Bound::Included(&*inside), Bound::Unbounded)).next();
        next.is_some_and(|(next, _)| next.starts_with(&inside))
    };
    let mut paths = entries_in(summary, prefix);
    let count = paths.len();
    paths.sort_by_cached_key(|path| !is_folder(path));
    if count > MOST_IN_FOLDER {
        paths.sort_by_key(|path| std::cmp::Reverse(summary.within[*path].records));
    }
    let is_open = |path: &str| {
        summary.files.len() <= MOST_IN_FOLDER / 2 || count == 1 || format!("{chosen}/").starts_with(&format!("{path}/"))
    };
    html! {
        ul.tree {
            @for path in paths.into_iter().take(MOST_IN_FOLDER) {
                @let (tally, list) = (summary.within[path], url.with("path", path));
                li data-key=(path) {
                    div.entry {
                        a.grow href=(list) aria-current=[(path == chosen).then_some("true")] { (&path[prefix.len()..]) @if is_folder(path) { "/" } }
                        @if tally.in_doubt > 0 { a href=(list.with("freshness", Doubt::Any)) { (badge("warn", &format!("{} in doubt", tally.in_doubt))) } }
                        progress value=(tally.records) max=(summary.all.records) aria-hidden="true" {}
                        span.figure { (tally.records) }
                    }
                    @if is_folder(path) && is_open(path) { (tree(summary, url, &format!("{path}/"), chosen)) }
                }
            }
            @if count > MOST_IN_FOLDER { li.quiet { "and " (count - MOST_IN_FOLDER) " with fewer records" } }
        }
    }
}
