use std::process::{Command, Stdio};

use scholion_model::Result;
use serde_json::json;

use super::serve::Listening;
use super::{Invocation, up};
use crate::environment::variable;

/// Open the dashboard in a browser, starting the server if need be
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Only print its address
    #[arg(long)]
    no_open: bool,
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let config = av.config()?;
    let running = scholion_server::Daemon::of(&config.engine).running()?.filter(|running| !running.is_outdated());
    let server = config.url.clone().or(running.map(|running| running.url));
    let server = server.map_or_else(|| up::start(av, Listening::default()).map(|server| server.url), Ok)?;
    let url = format!("{}/ui", server.trim_end_matches('/'));
    if !args.no_open {
        let browser = variable("BROWSER")
            .unwrap_or_else(|| if cfg!(target_os = "macos") { "open" } else { "xdg-open" }.to_owned());
        let opened =
            Command::new(&browser).arg(&url).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        opened
            .err()
            .into_iter()
            .for_each(|error| av.warn(format!("cannot run {browser} ({error}), so open the address yourself")));
    }
    av.reply(&json!({ "url": url }), |_| format!("The dashboard is at {url}\n"))
}
