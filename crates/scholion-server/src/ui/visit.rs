//! One request for a page, and what the server keeps between requests.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use maud::Markup;
use scholion_engine::overview::{FreshnessSummary, Viewer};
use scholion_engine::{Caller, Engine, Route, Settings};
use scholion_model::{Result, Writer, text};

use super::attempts::Attempts;
use super::summaries::Summaries;
use super::url::Url;
use crate::scope::bearer;

pub(super) struct Dashboard {
    pub(super) settings: Settings,
    pub(super) summaries: Arc<Summaries>,
    pub(super) attempts: Attempts,
    /// A visitor goes by this name, unless their token has one.
    user: String,
}

impl Dashboard {
    pub(super) fn new(settings: Settings) -> Self {
        Self { settings, summaries: Arc::default(), attempts: Attempts::default(), user: user_name() }
    }
}

/// One request for a page.
pub(super) struct Visit {
    pub(super) dashboard: Arc<Dashboard>,
    pub(super) url: Url,
    pub(super) token: Option<String>,
    /// The names of all repos.
    pub(super) repos: Vec<String>,
    pub(super) viewer: Viewer,
}

/// A page's title and what is in its `main`.
pub(super) type View = (String, Markup);

/// Only the user who runs the server is let in without a token. `AV_AGENT` is that of whoever started it, and plays no
/// part.
fn user_name() -> String {
    let from_system = || Some(nix::unistd::User::from_uid(nix::unistd::getuid()).ok()??.name);
    let name = std::env::var("USER").or_else(|_| std::env::var("LOGNAME")).ok().or_else(from_system);
    name.filter(|name| text::check_name("", name).is_ok())
        .map_or("person".to_owned(), |name| Viewer::name_of_user(&name))
}

impl FromRequestParts<Arc<Dashboard>> for Visit {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, dashboard: &Arc<Dashboard>) -> Result<Self, Infallible> {
        let query = Query::<BTreeMap<String, String>>::try_from_uri(&request.uri).map(|query| query.0);
        let (url, token) = (Url::new(request.uri.path(), query.unwrap_or_default()), bearer(&request.headers));
        Ok(Self { dashboard: dashboard.clone(), url, token, repos: Vec::new(), viewer: Viewer::default() })
    }
}

impl Visit {
    pub(super) fn caller(&self, repo: Option<&str>, task: Option<&str>) -> Caller {
        Caller {
            writer: Writer { agent: self.dashboard.user.clone(), ..Writer::default() },
            repo: repo.map(str::to_owned),
            task: task.map(str::to_owned),
            no_task: task.is_none(),
            route: Route::Network,
            token: self.token.clone(),
            ..Caller::default()
        }
    }

    pub(super) fn engine_for(&self, repo: Option<&str>, task: Option<&str>) -> Result<Engine> {
        Engine::open(self.dashboard.settings.clone(), self.caller(repo, task))
    }

    pub(super) fn change_marker(&self, engine: &Engine) -> Result<String> {
        Ok(format!("{} {}", engine.pulse()?, self.dashboard.summaries.taken()))
    }

    /// Reads a page with the repo's latest summary, and again if a newer one is ready at once. `state` is the page's.
    pub(super) fn with_summary<T>(
        &self,
        repo: &str,
        read: impl Fn(Option<&FreshnessSummary>) -> Result<T>,
        state: impl Fn(&T) -> &str,
    ) -> Result<(T, Option<Arc<FreshnessSummary>>)> {
        let Dashboard { settings, summaries, .. } = &*self.dashboard;
        let mut summary = summaries.latest(repo);
        let mut page = read(summary.as_deref())?;
        if summaries.renew(settings.clone(), self.caller(Some(repo), None), repo, state(&page)) {
            summary = summaries.latest(repo);
            page = read(summary.as_deref())?;
        }
        Ok((page, summary))
    }

    /// Opens an engine for the chosen repo, or for all.
    pub(super) fn engine(&self) -> Result<Engine> {
        self.engine_for(self.url.get("repo"), None)
    }

    /// Returns the repo for a view of only one: the chosen one, or else the first.
    pub(super) fn one_repo(&self) -> &str {
        self.url.get("repo").or(self.repos.first().map(String::as_str)).unwrap_or("")
    }
}
