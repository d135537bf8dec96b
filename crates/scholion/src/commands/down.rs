use scholion_model::Result;
use scholion_server::Daemon;
use serde_json::json;

use super::Invocation;

/// Stop the background server
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(super) fn run(av: &Invocation, _: Args) -> Result<()> {
    let stopped = Daemon::of(&av.config()?.engine).down()?;
    av.reply(&json!({ "stopped": stopped.is_some() }), |_| {
        stopped.map_or("No server was running\n".to_owned(), |server| format!("Stopped the server on {}\n", server.url))
    })
}
