//! Who is asking, and how the call came in.

use std::path::PathBuf;

use scholion_model::Writer;

/// Who is asking, from where, and about what.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    pub writer: Writer,
    /// It is `None` if the caller's folder has been deleted.
    pub folder: Option<PathBuf>,
    pub repo: Option<String>,
    pub task: Option<String>,
    pub no_task: bool,
    /// A subagent shares its parent's session, and has a ledger of its own.
    pub subagent: Option<String>,
    pub route: Route,
    /// What a caller over the network showed. If the store has tokens, this alone says who is asking.
    pub token: Option<String>,
    /// This is the path of the session's transcript, which a client tells its hooks.
    pub transcript: Option<String>,
}

/// How a call came in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Route {
    #[default]
    Shell,
    /// An agent is waiting, so a busy store is given up on. What it will not hear stays out of its ledger.
    Hook { is_heard: bool },
    /// The folder is wherever the client started us, so outside a repo the only registered one is meant.
    Tool,
    /// The call came over HTTP. It is like a tool's, but the folder counts only if it is in a known checkout.
    Network,
}

impl Caller {
    /// What its ledger is kept under. There is none without a session.
    pub(crate) fn ledger_name(&self) -> Option<String> {
        let session = self.writer.session.as_ref()?;
        Some(self.subagent.as_ref().map_or(session.clone(), |subagent| format!("{session}/{subagent}")))
    }
}
