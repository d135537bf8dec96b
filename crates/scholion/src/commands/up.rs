use std::process::Command;

use scholion_model::{IoContext, Result};
use scholion_server::Daemon;
use serde::Serialize;

use super::Invocation;
use super::serve::Listening;

/// Start the server in the background, replacing one that is older than this program
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    listening: Listening,
}

#[derive(Serialize)]
pub(super) struct Server {
    pub(super) url: String,
    pid: i32,
    /// False if it was running already.
    started: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    av.reply(&start(av, args.listening)?, |Server { url, pid, started }| {
        format!("The server {} on {url} (process {pid})\n", if *started { "is up" } else { "was already up" })
    })
}

pub(super) fn start(av: &Invocation, listening: Listening) -> Result<Server> {
    let (settings, options) = (&av.config()?.engine, listening.options(av)?);
    let mut serve = Command::new(std::env::current_exe().doing("find", "this program".as_ref())?);
    serve.args(["serve", "--detach", "--listen", &options.listen]).args(options.in_container.then_some("--container"));
    // These may have been given relative to our folder.
    serve.env("AV_HOME", &settings.home).env("AV_WS_ROOT", &settings.workspace_root);
    let (running, started) = Daemon::of(settings).up(&options, &mut serve)?;
    Ok(Server { url: running.url, pid: running.pid, started })
}
