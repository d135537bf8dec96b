//! Who gets an answer at all.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::middleware::Next;
use axum::response::Response;
use scholion_engine::{Settings, is_named_by};
use scholion_model::{Code, Error, Result, limits};

use crate::api::{refusal, too_large};
use crate::peer::Peer;
use crate::scope::{bearer, header_text};
use crate::{blocking, ui};

pub(crate) struct Guard {
    /// Hashes compare in constant time.
    pub(crate) token: Option<blake3::Hash>,
    /// It listens beyond this machine, so it cannot know the names it is reached by.
    pub(crate) is_public: bool,
    /// Connections come through a container's port mapping, so their user cannot be known.
    pub(crate) in_container: bool,
}

pub(crate) async fn check(
    State((guard, settings)): State<(Arc<Guard>, Arc<Settings>)>,
    ConnectInfo(peer): ConnectInfo<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let path = request.uri().path();
    let (is_open, is_page) =
        (path == "/healthz" || path.starts_with(ui::ASSETS), path == "/" || path.split('/').nth(1) == Some("ui"));
    let (headers, token) = (request.headers(), bearer(request.headers()));
    let named = match is_open && (guard.is_public || names_this_machine(headers)) {
        true => Ok(true),
        false => {
            let settings = settings.clone();
            blocking(move || is_named_by(&settings, token)).await.and_then(|named| named)
        }
    };
    let checked = guard.check_site(headers, &named).and_then(|()| match is_open || named? {
        true => Ok(()),
        false => guard.check_caller(headers, peer),
    });
    let mut response = match checked.and_then(|()| check_size(request.headers())) {
        Ok(()) => next.run(request).await,
        Err(error) if is_page && error.code == Code::Unauthorized => ui::token_prompt(),
        Err(error) if is_page && error.code == Code::StoreUnreachable => ui::outage(&settings, &error),
        Err(error) => refusal(&error),
    };
    if response.status() == axum::http::StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

impl Guard {
    /// Keeps web pages out: `Host` gives away a rebound name, and `Origin` a request from another working copy.
    fn check_site(&self, headers: &HeaderMap, named: &Result<bool>) -> Result<()> {
        let forbidden =
            |message: &str| Err(Error::new(Code::Forbidden, message, "reach the server as http://localhost:PORT"));
        let host = header_text(headers, "host").unwrap_or_default();
        // A page under a rebound name has no token, and a proxy on this machine passes its own name on.
        let takes_any_host = match named {
            Ok(is_named) => *is_named || (self.is_public && self.token.is_some()),
            Err(error) => error.code == Code::Unauthorized || self.is_public,
        };
        if !names_this_machine(headers) && !takes_any_host {
            return forbidden("the Host header does not name this machine");
        }
        let is_own = |origin: &HeaderValue| {
            ["http", "https"]
                .iter()
                .any(|scheme| origin.as_bytes().eq_ignore_ascii_case(format!("{scheme}://{host}").as_bytes()))
        };
        if !headers.get_all(header::ORIGIN).iter().all(is_own) {
            return forbidden("requests from other origins are refused");
        }
        Ok(())
    }

    /// This is the check for a store that has no tokens of its own.
    fn check_caller(&self, headers: &HeaderMap, peer: Peer) -> Result<()> {
        match self.token {
            Some(token) if bearer(headers).is_some_and(|given| blake3::hash(given.as_bytes()) == token) => Ok(()),
            Some(_) => Err(Error::new(
                Code::Unauthorized,
                "the token is missing or wrong",
                "set AV_TOKEN, or send `Authorization: Bearer TOKEN`",
            )),
            None if (peer.is_same_user && !self.is_public) || self.in_container => Ok(()),
            None => Err(Error::new(
                Code::Forbidden,
                "this server belongs to another user",
                "its owner can share it by setting AV_TOKEN",
            )),
        }
    }
}

fn names_this_machine(headers: &HeaderMap) -> bool {
    let host = header_text(headers, "host").unwrap_or_default();
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        !host.contains('@')
            && (name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
    })
}

fn check_size(headers: &HeaderMap) -> Result<()> {
    let length = header_text(headers, "content-length").and_then(|length| length.parse::<u64>().ok());
    if length.is_some_and(|length| length > limits::REQUEST_BYTES as u64) { Err(too_large()) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_token_another_user_is_refused() {
        let guard = |in_container| Guard { token: None, is_public: in_container, in_container };
        let check = |guard: Guard, is_same_user| {
            guard.check_caller(&HeaderMap::new(), Peer { is_same_user }).map_err(|error| error.code)
        };
        assert_eq!(
            [check(guard(false), true), check(guard(false), false), check(guard(true), false)],
            [Ok(()), Err(Code::Forbidden), Ok(())]
        );
    }
}
