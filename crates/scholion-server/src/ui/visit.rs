//! One request for a page, and what the server keeps between requests.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Query};
use axum::http::request::Parts;
use maud::Markup;
use scholion_engine::{Caller, Engine, Route, Settings};
use scholion_model::{Result, Writer, text};

use super::summaries::Summaries;
use super::url::Url;
use crate::scope::bearer;

pub(super) struct Dashboard {
    pub(super) settings: Settings,
    pub(super) summaries: Arc<Summaries>,
}

/// One request for a page.
pub(super) struct Visit {
    pub(super) dashboard: Arc<Dashboard>,
    pub(super) url: Url,
    pub(super) token: Option<String>,
    /// The names of all repos.
    pub(super) repos: Vec<String>,
}

/// A page's title and what is in its `main`.
pub(super) type View = (String, Markup);

/// Returns the name that a dispute or a confirmation from the dashboard goes by.
pub(super) fn person() -> String {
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
    pub(super) fn caller(&self, repo: Option<&str>, task: Option<&str>) -> Caller {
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

    pub(super) fn engine_for(&self, repo: Option<&str>, task: Option<&str>) -> Result<Engine> {
        Engine::open(self.dashboard.settings.clone(), self.caller(repo, task))
    }

    pub(super) fn change_marker(&self, engine: &Engine) -> Result<String> {
        Ok(format!("{} {}", engine.pulse()?, self.dashboard.summaries.taken()))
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
