//! The dashboard: pages drawn on the server, by templates that escape all text. Its script only keeps them current.

mod activity;
mod board;
mod layout;
mod memory;
mod packs;
mod parts;
mod summaries;
mod task;
mod teams;
mod url;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequestParts, Path, Query};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use maud::Markup;
use scholion_engine::{Caller, Engine, RepoListRequest, Route, Settings};
use scholion_model::{Error, Result, Writer, text};

use self::layout::Tab;
use self::summaries::Summaries;
use self::url::Url;
use crate::api::{bearer, refusal, status_of};
use crate::blocking;

/// They hold no data, so they need no token.
pub(crate) const ASSETS: &str = "/ui/assets/";
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

struct Dashboard {
    settings: Settings,
    summaries: Summaries,
}

/// One request for a page.
struct Visit {
    dashboard: Arc<Dashboard>,
    url: Url,
    token: Option<String>,
    /// The names of all repos.
    repos: Vec<String>,
}

/// A page's title and what is in its `main`.
type View = (String, Markup);

pub(crate) fn routes(settings: Settings) -> Router {
    let view = |tab: Tab, draw: fn(&Visit) -> Result<View>| get(move |visit: Visit| page(visit, tab, draw));
    let asset = |kind: &'static str, content: &'static str| {
        get(move || async move { ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "no-cache")], content) })
    };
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
        .route("/ui/packs", view(Tab::Packs, packs::draw))
        .route("/ui/activity", view(Tab::Activity, activity::draw))
        .route("/ui/pulse", get(change_marker))
        .route("/ui/assets/style.css", asset("text/css; charset=utf-8", include_str!("../../assets/style.css")))
        .route("/ui/assets/app.js", asset("text/javascript; charset=utf-8", include_str!("../../assets/app.js")))
        .route("/ui/assets/icon.svg", asset("image/svg+xml", include_str!("../../assets/icon.svg")))
        .route("/ui/{*rest}", view(Tab::Board, |_| Err(Error::not_found("there is no such page", "choose one above"))))
        .with_state(Arc::new(Dashboard { settings, summaries: Summaries::default() }))
}

/// What any page is until the token is given.
pub(crate) fn token_prompt() -> Response {
    respond(StatusCode::UNAUTHORIZED, layout::token_prompt())
}

/// What any page is while the database is down.
pub(crate) fn outage(settings: &Settings, error: &Error) -> Response {
    let dashboard = Arc::new(Dashboard { settings: settings.clone(), summaries: Summaries::default() });
    let visit = Visit { dashboard, url: Url::to("/ui"), token: None, repos: Vec::new() };
    respond(status_of(error), layout::page(&visit, Tab::Board, "", layout::failure(error)))
}

async fn page(mut visit: Visit, tab: Tab, draw: impl FnOnce(&Visit) -> Result<View> + Send + 'static) -> Response {
    let work = move || {
        // Taken first, so that a write during the drawing shows up as news.
        let engine = visit.engine_for(None, None);
        let change_marker =
            engine.as_ref().ok().and_then(|engine| visit.change_marker(engine).ok()).unwrap_or_default();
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

/// The name that a dispute or a confirmation from the dashboard goes by.
fn person() -> String {
    std::env::var("USER").ok().filter(|name| text::check_name("", name).is_ok()).unwrap_or_else(|| "person".to_owned())
}

impl FromRequestParts<Arc<Dashboard>> for Visit {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, dashboard: &Arc<Dashboard>) -> Result<Self, Infallible> {
        let query = Query::<BTreeMap<String, String>>::try_from_uri(&request.uri).map(|query| query.0);
        let (url, token) = (Url::new(request.uri.path(), query.unwrap_or_default()), bearer(&request.headers));
        Ok(Self { dashboard: dashboard.clone(), url, token, repos: Vec::new() })
    }
}

impl Visit {
    fn caller(&self, repo: Option<&str>, task: Option<&str>) -> Caller {
        Caller {
            writer: Writer { agent: person(), ..Writer::default() },
            repo: repo.map(str::to_owned),
            task: task.map(str::to_owned),
            no_task: task.is_none(),
            route: Route::Network,
            token: self.token.clone(),
            ..Caller::default()
        }
    }

    fn engine_for(&self, repo: Option<&str>, task: Option<&str>) -> Result<Engine> {
        Engine::open(self.dashboard.settings.clone(), self.caller(repo, task))
    }

    fn change_marker(&self, engine: &Engine) -> Result<String> {
        Ok(format!("{} {}", engine.pulse()?, self.dashboard.summaries.taken()))
    }

    /// For the chosen repo, or for all.
    fn engine(&self) -> Result<Engine> {
        self.engine_for(self.url.get("repo"), None)
    }

    /// For a view of one repo: the chosen one, or else the first.
    fn one_repo(&self) -> &str {
        self.url.get("repo").or(self.repos.first().map(String::as_str)).unwrap_or("")
    }
}
