//! Listening, and stopping cleanly.

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use axum::routing::get;
use axum::{Router, middleware};
use scholion_engine::Settings;
use scholion_model::{Code, Error, Result};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

use crate::api::{refusal, respond};
use crate::daemon::Daemon;
use crate::guard::Guard;
use crate::options::{ServeOptions, has_tokens};
use crate::peer::Peer;
use crate::{VERSION, api, guard, mcp, ui};

/// How long requests get to finish. An event stream never does.
const GRACE: Duration = Duration::from_secs(1);

/// Runs until it is told to stop. `on_ready` gets the URL once requests are taken.
pub fn serve(settings: Settings, options: &ServeOptions, on_ready: impl FnOnce(&str)) -> Result<()> {
    let address = options.address(&settings)?;
    // A store that cannot be used is better known now than at the first request.
    has_tokens(&settings)?;
    let (_connections, runtime) = (scholion_engine::keep_connections(), crate::runtime()?);
    let result = runtime.block_on(async {
        let listener = TcpListener::bind(address).await.map_err(|error| {
            Error::new(
                Code::ServerFailed,
                format!("cannot listen on {address}: {error}"),
                "choose another port with AV_LISTEN",
            )
        })?;
        let [mut interrupted, mut terminated] = match [SignalKind::interrupt(), SignalKind::terminate()].map(signal) {
            [Ok(first), Ok(second)] => [first, second],
            [Err(error), _] | [_, Err(error)] => return Err(Error::unexpected(error)),
        };
        let address = listener.local_addr().map_err(Error::unexpected)?;
        let registration = Daemon::of(&settings).register(address, options)?;
        let guard = Guard {
            token: options.token.as_ref().map(|token| blake3::hash(token.as_bytes())),
            is_public: !address.ip().is_loopback(),
            in_container: options.in_container,
        };
        let (stop, stopped) = oneshot::channel::<()>();
        let app = routes(settings, guard).into_make_service_with_connect_info::<Peer>();
        let server =
            tokio::spawn(axum::serve(listener, app).with_graceful_shutdown(async { _ = stopped.await }).into_future());
        on_ready(&crate::daemon::url_of(address));
        let orphaned = async {
            // Nothing could find it or stop it once its home is deleted.
            while registration.as_ref().is_none_or(|registration| registration.is_there()) {
                tokio::time::sleep(Duration::from_secs(2)).await;
            }
        };
        tokio::select! {
            _ = interrupted.recv() => {}
            _ = terminated.recv() => {}
            () = orphaned => {}
        }
        drop(stop);
        let _ = tokio::time::timeout(GRACE, server).await;
        Ok(registration)
    });
    // An operation under way, such as a merge, gets longer. It is safe to cut short all the same.
    runtime.shutdown_timeout(5 * GRACE);
    result.map(drop)
}

fn routes(settings: Settings, guard: Guard) -> Router {
    let health = || async { respond(StatusCode::OK, &json!({ "status": "ok", "version": VERSION })) };
    let unknown = || async { refusal(&Error::not_found("there is no such route", "/v1/openapi.json lists them")) };
    api::routes(settings.clone())
        .merge(ui::routes(settings.clone()))
        .route("/healthz", get(health))
        .route_service("/mcp", mcp::over_http(settings.clone()))
        .fallback(unknown)
        .layer(middleware::from_fn_with_state((Arc::new(guard), Arc::new(settings)), guard::check))
}
