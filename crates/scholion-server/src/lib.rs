//! The engine over HTTP and MCP, and the dashboard. Each request opens the engine afresh, on a pooled connection.

mod api;
mod client;
mod daemon;
mod guard;
mod http;
mod mcp;
mod openapi;
mod options;
mod peer;
mod scope;
mod ui;
mod waiting;

use scholion_engine::{Caller, Engine, Operation, Settings, spool_if_down};
use scholion_model::{Error, Result};

pub use client::Client;
pub use daemon::{Daemon, Running};
pub use http::serve;
pub use mcp::{ToolSet, harmless_tools, serve_stdio, tool_definitions};
pub use options::ServeOptions;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Where operations are carried out.
#[derive(Clone)]
pub enum Backend {
    Local(Settings),
    Remote(Client),
}

impl Backend {
    /// Adds the operation's warnings to `warnings`, whether or not it succeeds.
    fn call<O: Operation>(&self, caller: &Caller, request: &O, warnings: &mut Vec<String>) -> Result<O::Reply> {
        match self {
            Self::Local(settings) => {
                let reply = Engine::open(settings.clone(), caller.clone()).and_then(|engine| {
                    let reply = engine.call(request);
                    warnings.extend(engine.take_warnings());
                    reply
                });
                spool_if_down(settings, caller, request, reply, warnings)
            }
            Self::Remote(client) => client.call(caller, request, warnings),
        }
    }
}

fn runtime() -> Result<tokio::runtime::Runtime> {
    /// Each holds the store open and may run git.
    const MOST_AT_ONCE: usize = 48;
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(MOST_AT_ONCE)
        .build()
        .map_err(Error::unexpected)
}

/// The engine blocks, so it gets a thread. A panic there ends one request, and not the server.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::unexpected)
}
