//! `/v1`: each operation as a POST of one JSON object, which holds its request and says who asks and where.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use futures_util::{StreamExt, stream};
use scholion_engine::{
    Caller, Engine, EventView, EventsRequest, NextRequest, Operation, OperationVisitor, Settings, each_operation,
};
use scholion_model::{Code, Error, Result, limits, text};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::scope::{Scope, header_text};
use crate::waiting::Waiters;
use crate::{Backend, blocking, openapi};

const POLL: Duration = Duration::from_millis(400);

type Shared = State<Arc<Settings>>;

pub(crate) fn routes(settings: Settings) -> Router {
    struct Routes(Router<Arc<Settings>>);
    impl OperationVisitor for Routes {
        fn visit<O: Operation>(&mut self) {
            if O::NAME != NextRequest::NAME {
                self.0 = std::mem::take(&mut self.0).route(&format!("/v1/{}", O::NAME), post(operation::<O>));
            }
        }
    }
    let mut routes = Routes(Router::new());
    each_operation(&mut routes);
    let document = || async { respond(StatusCode::OK, &openapi::document()) };
    let next = post(next).layer(Extension(Arc::new(Waiters::new())));
    let routes = routes.0.route("/v1/next", next).route("/v1/events", get(events)).route("/v1/export", post(export));
    routes.route("/v1/openapi.json", get(document)).route("/openapi.json", get(document)).with_state(Arc::new(settings))
}

async fn operation<O: Operation>(State(settings): Shared, headers: HeaderMap, body: Body) -> Response {
    let (caller, request) = match read_request::<O>(&headers, body).await {
        Ok(read) => read,
        Err(error) => return answer::<O>(Err(error), Vec::new()),
    };
    let call = move || {
        let mut warnings = Vec::new();
        answer::<O>(Backend::Local((*settings).clone()).call(&caller, &request, &mut warnings), warnings)
    };
    blocking(call).await.unwrap_or_else(|error| refusal(&error))
}

async fn next(State(settings): Shared, waiters: Extension<Arc<Waiters>>, headers: HeaderMap, body: Body) -> Response {
    let (reply, warnings) = match read_request(&headers, body).await {
        Ok((caller, request)) => waiters.next(Backend::Local((*settings).clone()), caller, request).await,
        Err(error) => (Err(error), Vec::new()),
    };
    answer::<NextRequest>(reply, warnings)
}

async fn read_request<O: Operation>(headers: &HeaderMap, body: Body) -> Result<(Caller, O)> {
    let fields = read_object(body).await?;
    check_keys(&fields, &[openapi::keys_of::<Scope>(), openapi::keys_of::<O>()].concat())?;
    Ok((parse::<Scope>(&fields)?.caller(headers), parse(&fields)?))
}

fn answer<O: Operation>(reply: Result<O::Reply>, warnings: Vec<String>) -> Response {
    let (status, mut reply) = match reply.and_then(|reply| serde_json::to_value(reply).map_err(Error::unexpected)) {
        Ok(reply) => (StatusCode::OK, reply),
        Err(error) => (status_of(&error), json!({ "error": error })),
    };
    reply["warnings"] = warnings.into();
    respond(status, &reply)
}

async fn export(State(settings): Shared, headers: HeaderMap, body: Body) -> Response {
    let lines = async {
        let fields = read_object(body).await?;
        let caller = check_keys(&fields, &openapi::keys_of::<Scope>()).and(parse::<Scope>(&fields))?.caller(&headers);
        let mut lines = Vec::new();
        blocking(move || Engine::open((*settings).clone(), caller)?.export(&mut lines).map(|()| lines)).await?
    };
    lines.await.map_or_else(
        |error| refusal(&error),
        |lines| ([(header::CONTENT_TYPE, "application/jsonl")], lines).into_response(),
    )
}

#[derive(Deserialize)]
struct Follow {
    repo: Option<String>,
    since: Option<i64>,
}

/// Server-sent events: those after `since` or `Last-Event-ID`, or else from now on.
async fn events(State(settings): Shared, headers: HeaderMap, query: Result<Query<Follow>, QueryRejection>) -> Response {
    let Follow { repo, since } = match query {
        Ok(Query(follow)) => follow,
        Err(rejection) => return refusal(&Error::bad_input(rejection.body_text(), "`since` is an event's number")),
    };
    let caller = Scope { repo, ..Scope::default() }.caller(&headers);
    let read = move |request: EventsRequest| {
        let (backend, caller) = (Backend::Local((*settings).clone()), caller.clone());
        async move { Ok::<_, Error>(blocking(move || backend.call(&caller, &request, &mut Vec::new())).await??.events) }
    };
    let latest = match read(EventsRequest { since: 0, before: None, limit: 1 }).await {
        Ok(events) => events.last().map_or(0, |last| last.number),
        Err(error) => return refusal(&error),
    };
    let since = header_text(&headers, "last-event-id").and_then(|id| id.parse().ok()).or(since).unwrap_or(latest);
    let batches = stream::unfold(since, move |since| {
        let read = read.clone();
        async move {
            // An outage is waited out. Any other error ends the stream, and the client comes back with its last id.
            let events = match read(EventsRequest { since, before: None, limit: usize::MAX }).await {
                Err(error) if error.code == Code::StoreUnreachable => Vec::new(),
                events => events.ok()?,
            };
            if events.is_empty() {
                tokio::time::sleep(POLL).await;
            }
            let last = events.last().map_or(since, |last| last.number);
            Some((stream::iter(events), last))
        }
    });
    let event = |view: EventView| Event::default().id(view.number.to_string()).data(json!(view).to_string());
    let opening = stream::iter([Event::default().comment("following")]);
    Sse::new(opening.chain(batches.flatten().map(event)).map(Ok::<_, Infallible>))
        .keep_alive(KeepAlive::default())
        .into_response()
}

pub(crate) async fn read_object(body: Body) -> Result<Value> {
    let bytes = to_bytes(body, limits::REQUEST_BYTES).await.map_err(|_| too_large())?;
    let hint = "send one JSON object; /v1/openapi.json lists its keys";
    let source = text::decode(&bytes);
    source.iter().try_for_each(|source| limits::check_json(source))?;
    match source.as_deref().map(str::trim) {
        Some("") => Ok(Value::Object(Map::new())),
        source => match serde_json::from_str(source.unwrap_or("")) {
            Ok(fields @ Value::Object(_)) => Ok(fields),
            Ok(_) => Err(Error::bad_input("the body is not a JSON object", hint)),
            Err(error) => Err(Error::bad_input(format!("the body is not JSON: {error}"), hint)),
        },
    }
}

/// A misspelt key would otherwise be dropped without a word.
fn check_keys(fields: &Value, known: &[String]) -> Result<()> {
    match fields.as_object().into_iter().flat_map(Map::keys).find(|key| !known.contains(key)) {
        Some(key) => {
            let message = format!("`{}` is not a key of this request", text::cut_at_word(&text::one_line(key), 60));
            Err(Error::bad_input(message, format!("the keys are {}", known.join(", "))))
        }
        None => Ok(()),
    }
}

pub(crate) fn parse<T: DeserializeOwned>(fields: &Value) -> Result<T> {
    if holds_nul(fields) {
        return Err(Error::bad_input("the request holds a NUL character", "take it out"));
    }
    T::deserialize(fields).map_err(|error| {
        Error::bad_input(
            text::cut_at_word(&text::one_line(&error.to_string()), 300),
            "check the request against its schema",
        )
    })
}

/// No command line can hold one, and neither git nor every database takes it.
fn holds_nul(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('\0'),
        Value::Array(values) => values.iter().any(holds_nul),
        Value::Object(fields) => fields.values().any(holds_nul),
        _ => false,
    }
}

pub(crate) fn too_large() -> Error {
    limits::exceeded("the request", "8 MiB", "send it in parts")
}

pub(crate) fn status_of(error: &Error) -> StatusCode {
    match (error.code, error.code.exit_code()) {
        _ if *error == too_large() => StatusCode::PAYLOAD_TOO_LARGE,
        (Code::Unauthorized, _) => StatusCode::UNAUTHORIZED,
        (Code::Forbidden, _) => StatusCode::FORBIDDEN,
        (Code::StoreUnreachable | Code::RemoteFailed, _) => StatusCode::SERVICE_UNAVAILABLE,
        (_, 2) => StatusCode::BAD_REQUEST,
        (_, 3) => StatusCode::CONFLICT,
        (_, 4) => StatusCode::NOT_FOUND,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

pub(crate) fn refusal(error: &Error) -> Response {
    respond(status_of(error), &json!({ "error": error }))
}

pub(crate) fn respond(status: StatusCode, body: &Value) -> Response {
    (status, [(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}
