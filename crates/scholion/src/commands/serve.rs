use scholion_model::Result;
use scholion_server::ServeOptions;
use serde_json::json;

use super::Invocation;

/// Serve the HTTP API and MCP in the foreground; the CLI needs no server
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    listening: Listening,
    /// Leave the terminal's session, as `up` asks
    #[arg(long, hide = true)]
    detach: bool,
}

#[derive(clap::Args, Default)]
pub(super) struct Listening {
    /// The address to listen on [env: AV_LISTEN] [default: 127.0.0.1:7420]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// Allow any address and any user with no token, in a container whose port is published on 127.0.0.1 only
    #[arg(long)]
    container: bool,
}

impl Listening {
    pub(super) fn options(self, av: &Invocation) -> Result<ServeOptions> {
        let configured = av.config()?.serve.clone();
        Ok(ServeOptions {
            listen: self.listen.unwrap_or(configured.listen),
            in_container: self.container,
            ..configured
        })
    }
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    if args.detach {
        // It fails only for a process that leads its group already.
        let _ = nix::unistd::setsid();
    }
    scholion_server::serve(av.config()?.engine.clone(), &args.listening.options(av)?, |url| {
        let _ = av.reply(&json!({ "url": url }), |_| format!("Serving on {url}, with MCP at {url}/mcp\n"));
    })
}
