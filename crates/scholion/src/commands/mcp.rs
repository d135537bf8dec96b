use scholion_engine::{Caller, Route};
use scholion_model::Result;
use scholion_server::{Backend, ToolSet};

use super::Invocation;
use crate::identity;

/// Serve MCP on standard input and output
#[derive(clap::Args)]
pub(crate) struct Args {
    /// all, or core for only those that an agent working alone needs
    #[arg(long, value_name = "SET", default_value = "all", value_parser = tool_set)]
    tools: ToolSet,
}

fn tool_set(typed: &str) -> Result<ToolSet, &'static str> {
    ToolSet::from_name(typed).ok_or("use all or core")
}

pub(super) fn run(av: &Invocation, args: Args) -> Result<()> {
    let backend = av.client()?.map_or_else(
        || av.config().map(|config| Backend::Local(config.engine.clone())),
        |client| Ok(Backend::Remote(client)),
    )?;
    let caller = av.caller();
    // With no name given, the client's own is used.
    let writer = identity::writer_or(&av.globals, String::new, caller.writer.session.clone());
    scholion_server::serve_stdio(backend, Caller { writer, route: Route::Tool, ..caller }, args.tools)
}
