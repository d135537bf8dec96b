//! Approving the commands in a repo's config.

use std::collections::BTreeMap;

use scholion_model::Result;
use serde::Serialize;

use crate::context::Context;
use crate::repos::config::LocalRepo;
use crate::repos::location;
use crate::workspaces::current_task;

#[derive(Debug, Serialize)]
pub struct TrustReply {
    pub repo: String,
    /// The commands are listed by their key in the config.
    pub trusted: BTreeMap<&'static str, String>,
}

/// Approves the exact text of the config's commands as they are now, for this machine.
pub(crate) fn trust(cx: &Context) -> Result<TrustReply> {
    cx.require_writable("")?;
    let LocalRepo { repo, config, .. } = current_task::callers_local_repo(cx, &location::locate(cx)?)?;
    let commands = [("setup", config.setup), ("check", config.check)];
    let trusted: BTreeMap<_, _> = commands.into_iter().filter_map(|(key, command)| Some((key, command?))).collect();
    let texts: Vec<&str> = trusted.values().map(String::as_str).collect();
    cx.store.write(|| cx.store.set_trusted(&cx.machine, &repo.id, &texts))?;
    Ok(TrustReply { repo: repo.name, trusted })
}
