//! The dashboard: pages drawn on the server, by templates that escape all text. Its script keeps them current,
//! and sends their forms.

mod actions;
mod activity;
mod attempts;
mod board;
mod conventions;
mod forms;
mod inbox;
mod layout;
mod listing;
mod memory;
mod packs;
mod parts;
mod record;
mod review;
mod summaries;
mod task;
mod teams;
mod url;
mod usage;
mod visit;

use std::sync::Arc;

use axum::Router;
use axum::extract::Path;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use maud::Markup;
use scholion_engine::{Engine, RepoListRequest, Settings};
use scholion_model::{Error, Result};

use self::layout::Tab;
use self::url::Url;
use self::visit::{Dashboard, View, Visit};
use crate::api::{refusal, status_of};
use crate::blocking;

/// They hold no data, so they need no token.
pub(crate) const ASSETS: &str = "/ui/assets/";
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub(crate) fn routes(settings: Settings) -> Router {
    let view = |tab: Tab, draw: fn(&Visit) -> Result<View>| get(move |visit: Visit| page(visit, tab, draw));
    let asset = |kind: &'static str, content: &'static str| {
        get(move || async move { ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-cache")], content) })
    };
    let script = |content: &'static str| asset("text/javascript; charset=utf-8", content);
    let home = || get(|| async { Redirect::temporary("/ui") });
    let task = |visit: Visit, Path((repo, slug)): Path<(String, String)>| {
        page(visit, Tab::Board, move |visit: &Visit| task::draw(visit, &repo, &slug))
    };
    Router::new()
        .route("/", home())
        .route("/ui/", home())
        .route("/ui", view(Tab::Board, board::draw))
        .route("/ui/tasks", view(Tab::Board, board::draw_list))
        .route("/ui/tasks/{repo}/{slug}", get(task))
        .route("/ui/teams", view(Tab::Teams, teams::draw))
        .route("/ui/memory", view(Tab::Memory, memory::draw))
        .route("/ui/file", view(Tab::Memory, memory::draw_file))
        .route("/ui/inbox", view(Tab::Inbox, inbox::draw))
        .route("/ui/conventions", view(Tab::Conventions, conventions::draw))
        .route("/ui/usage", view(Tab::Usage, usage::draw))
        .route("/ui/actions/{name}", post(actions::act))
        .route("/ui/packs", view(Tab::Packs, packs::draw))
        .route("/ui/activity", view(Tab::Activity, activity::draw))
        .route("/ui/pulse", get(change_marker))
        .route("/ui/assets/style.css", asset("text/css; charset=utf-8", include_str!("../../assets/style.css")))
        .route("/ui/assets/theme.js", script(include_str!("../../assets/theme.js")))
        .route("/ui/assets/app.js", script(include_str!("../../assets/app.js")))
        .route("/ui/assets/actions.js", script(include_str!("../../assets/actions.js")))
        .route("/ui/assets/filters.js", script(include_str!("../../assets/filters.js")))
        .route("/ui/assets/inbox.js", script(include_str!("../../assets/inbox.js")))
        .route("/ui/assets/live.js", script(include_str!("../../assets/live.js")))
        .route("/ui/assets/morph.js", script(include_str!("../../assets/morph.js")))
        .route("/ui/assets/icon.svg", asset("image/svg+xml", include_str!("../../assets/icon.svg")))
        .route("/ui/{*rest}", view(Tab::Board, |_| Err(Error::not_found("there is no such page", "choose one above"))))
        .with_state(Arc::new(Dashboard::new(settings)))
}

/// What any page is until the token is given.
pub(crate) fn token_prompt() -> Response {
    respond(StatusCode::UNAUTHORIZED, layout::token_prompt())
}

/// What any page is while the database is down.
pub(crate) fn outage(settings: &Settings, error: &Error) -> Response {
    let dashboard = Arc::new(Dashboard::new(settings.clone()));
    let visit = Visit { dashboard, url: Url::to("/ui"), token: None, repos: Vec::new(), viewer: Default::default() };
    respond(status_of(error), layout::page(&visit, Tab::Board, "", layout::failure(error)))
}

async fn page(mut visit: Visit, tab: Tab, draw: impl FnOnce(&Visit) -> Result<View> + Send + 'static) -> Response {
    let work = move || {
        // It is taken first, so that a write during the drawing shows up as news.
        let engine = visit.engine_for(None, None);
        let change_marker =
            engine.as_ref().ok().and_then(|engine| visit.change_marker(engine).ok()).unwrap_or_default();
        visit.viewer = engine.as_ref().map(Engine::viewer).unwrap_or_default();
        let drawn = engine.and_then(|engine| engine.call(&RepoListRequest {})).and_then(|reply| {
            visit.repos = reply.repos.into_iter().map(|repo| repo.name).collect();
            if visit.repos.is_empty() { Ok(layout::welcome()) } else { draw(&visit) }
        });
        let (status, view) =
            drawn.map_or_else(|error| (status_of(&error), layout::failure(&error)), |view| (StatusCode::OK, view));
        respond(status, layout::page(&visit, tab, &change_marker, view))
    };
    blocking(work).await.unwrap_or_else(|error| refusal(&error))
}

async fn change_marker(visit: Visit) -> Response {
    let change_marker = blocking(move || visit.change_marker(&visit.engine_for(None, None)?))
        .await
        .and_then(|change_marker| change_marker);
    change_marker.map_or_else(
        |error| refusal(&error),
        |change_marker| ([(header::CACHE_CONTROL, "no-store")], change_marker).into_response(),
    )
}

fn respond(status: StatusCode, page: Markup) -> Response {
    let headers = [
        (header::CONTENT_TYPE, "text/html; charset=utf-8"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::CACHE_CONTROL, "no-store"),
        (header::REFERRER_POLICY, "same-origin"),
    ];
    (status, headers, page.into_string()).into_response()
}
