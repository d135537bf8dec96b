//! Who a request is from, and which repo and task it means.

use std::path::PathBuf;

use axum::http::HeaderMap;
use schemars::JsonSchema;
use scholion_engine::{Caller, Route};
use scholion_model::{Writer, text};
use serde::{Deserialize, Serialize};

pub(crate) const AGENT_HEADER: &str = "x-av-agent";

pub(crate) const SESSION_HEADER: &str = "x-av-session";

/// What the CLI's global flags say.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Scope {
    /// Who is asking. The `X-Av-Agent` header says the same. A token from `av token create` overrides both.
    pub(crate) agent: Option<String>,
    /// Its session, which the ledger goes by. The `X-Av-Session` header says the same.
    pub(crate) session: Option<String>,
    /// A repo's name or id. It may be left out when there is only one.
    pub(crate) repo: Option<String>,
    pub(crate) task: Option<String>,
    pub(crate) no_task: bool,
    /// Refuse a write unless the task is still at this generation.
    pub(crate) generation: Option<i64>,
    /// The caller's folder. It is ignored unless it is in a checkout of a registered repo.
    pub(crate) folder: Option<PathBuf>,
}

impl Scope {
    pub(crate) fn caller(self, headers: &HeaderMap) -> Caller {
        let agent = header_text(headers, AGENT_HEADER).or(self.agent).unwrap_or_else(|| "anonymous".to_owned());
        let session = header_text(headers, SESSION_HEADER).or(self.session).map(|session| text::one_line(&session));
        Caller {
            transcript: None,
            writer: Writer {
                agent,
                session: session.filter(|session| !session.is_empty()),
                generation: self.generation,
            },
            folder: self.folder.filter(|folder| folder.is_absolute()),
            repo: self.repo,
            task: self.task,
            no_task: self.no_task,
            subagent: None,
            route: Route::Network,
            token: bearer(headers),
        }
    }
}

pub(crate) fn header_text(headers: &HeaderMap, name: &str) -> Option<String> {
    Some(String::from_utf8_lossy(headers.get(name)?.as_bytes()).trim().to_owned()).filter(|value| !value.is_empty())
}

pub(crate) fn bearer(headers: &HeaderMap) -> Option<String> {
    let value = header_text(headers, "authorization")?;
    let (scheme, token) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
}
