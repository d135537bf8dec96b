//! What is around every view.

use maud::{DOCTYPE, Markup, html};
use scholion_model::{Error, named_enum};

use super::parts::empty;
use super::url::Url;
use super::visit::{View, Visit};

named_enum! {
    pub(super) enum Tab {
        Board = "Board",
        Inbox = "Inbox",
        Memory = "Memory",
        Conventions = "Conventions",
        Teams = "Teams",
        Packs = "Packs",
        Usage = "Usage",
        Activity = "Activity",
    }
}

impl Tab {
    fn path(self) -> String {
        if self == Self::Board { "/ui".to_owned() } else { format!("/ui/{}", self.as_str().to_lowercase()) }
    }
}

pub(super) fn page(visit: &Visit, tab: Tab, change_marker: &str, (title, main): View) -> Markup {
    let spans_repos = matches!(tab, Tab::Board | Tab::Teams | Tab::Activity);
    let chosen = if spans_repos { visit.url.get("repo") } else { Some(visit.one_repo()) };
    let body = html! {
        a.skip href="#main" { "Skip to the content" }
        header.top {
            a.brand href="/ui" { img src="/ui/assets/icon.svg" alt="" width="22" height="22"; "Scholion" }
            nav.tabs aria-label="Views" {
                @for &other in Tab::ALL {
                    a href=(visit.url.sibling(&other.path())) aria-current=[(other == tab).then_some("page")] { (other) }
                }
            }
            div.tools {
                @if visit.repos.len() > 1 {
                    details.menu {
                        summary { span.unseen { "Repo: " } (chosen.unwrap_or("All repos")) }
                        nav aria-label="Repos" {
                            @if spans_repos { a href=(tab.path()) { "All repos" } }
                            @for repo in &visit.repos { a href=(Url::to(&tab.path()).with("repo", repo)) { (repo) } }
                        }
                    }
                }
                span.quiet title="What you do here goes by this name" { (visit.viewer.name) @if !visit.viewer.may_act && !visit.viewer.name.is_empty() { ", read only" } }
                button #theme type="button" aria-label="Switch between light and dark" { "◐" }
            }
        }
        p #offline role="alert" hidden { "The server has gone away, so this page may be out of date. It reconnects by itself; " code { "av up" } " starts the server." }
        main #main tabindex="-1" data-pulse=(change_marker) { (main) }
        div #said role="status" {}
    };
    document(&title, body)
}

pub(super) fn token_prompt() -> Markup {
    document(
        "Token needed",
        html! {
            main.gate {
                form.card #token-form method="post" {
                    h1 { "Scholion" }
                    label for="token" { "This server needs a token, the value of your " code { "AV_TOKEN" } }
                    input #token type="password" autocomplete="off" required;
                    p.fault role="alert" {}
                    button.primary { "Open the dashboard" }
                    p.quiet { "It is kept in this tab only." }
                }
            }
        },
    )
}

pub(super) fn welcome() -> View {
    (
        "Welcome".to_owned(),
        html! { div #live { h1 { "Welcome" } (empty("No repo is registered yet. In a git repo, run:", "av init")) } },
    )
}

pub(super) fn failure(error: &Error) -> View {
    ("Cannot show this".to_owned(), html! { div #live { h1 { "Cannot show this" } (super::parts::refusal(error)) } })
}

fn document(title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Scholion" }
                link rel="icon" href="/ui/assets/icon.svg";
                link rel="stylesheet" href="/ui/assets/style.css";
                script src="/ui/assets/theme.js" {}
                script type="module" src="/ui/assets/app.js" {}
            }
            body { (body) }
        }
    }
}
