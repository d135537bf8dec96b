//! Who is calling: what the flags and variables say, or else the agent client that started us.

use scholion_model::{Writer, text};

use crate::cli::Globals;
use crate::settings::variable;

struct Client {
    agent: &'static str,
    /// Set in the shell that the client gives its agent.
    marks: &'static [&'static str],
    session: Option<&'static str>,
}

/// Claude Code is last: it is the one most often found around the others, whose shells inherit its variables.
const CLIENTS: &[Client] = &[
    Client { agent: "codex", marks: &["CODEX_THREAD_ID"], session: Some("CODEX_THREAD_ID") },
    Client { agent: "gemini", marks: &["GEMINI_CLI", "GEMINI_SESSION_ID"], session: Some("GEMINI_SESSION_ID") },
    Client { agent: "cursor", marks: &["CURSOR_AGENT", "CURSOR_SANDBOX"], session: None },
    Client { agent: "grok", marks: &["GROK_AGENT", "GROK_SESSION_ID"], session: Some("GROK_SESSION_ID") },
    Client { agent: "copilot", marks: &["COPILOT_CLI"], session: Some("COPILOT_AGENT_SESSION_ID") },
    Client { agent: "claude", marks: &["CLAUDECODE"], session: Some("CLAUDE_CODE_SESSION_ID") },
];

pub(crate) fn writer(globals: &Globals) -> Writer {
    let client = CLIENTS.iter().find(|client| client.marks.iter().any(|mark| variable(mark).is_some()));
    let session = client.and_then(|client| variable(client.session?));
    writer_or(globals, || client.map_or_else(user_name, |client| client.agent.to_owned()), session)
}

/// What the flags and our own variables say, or else `agent` and `session`.
pub(crate) fn writer_or(globals: &Globals, agent: impl FnOnce() -> String, session: Option<String>) -> Writer {
    let session = globals.session.clone().or_else(|| variable("AV_SESSION")).or(session);
    Writer {
        agent: globals.agent.clone().or_else(|| variable("AV_AGENT")).unwrap_or_else(agent).trim().to_owned(),
        session: session.map(|session| text::one_line(&session)).filter(|session| !session.is_empty()),
        generation: globals.generation,
    }
}

fn user_name() -> String {
    let from_system = || String::from_utf8(std::process::Command::new("id").arg("-un").output().ok()?.stdout).ok();
    let name = variable("USER").or_else(|| variable("LOGNAME")).or_else(from_system).unwrap_or_default();
    // Nobody chose this name for us, so one that we cannot use must not stop the command.
    [name.trim().to_owned(), text::slug(&name)]
        .into_iter()
        .find(|name| text::check_name("", name).is_ok())
        .unwrap_or("user".into())
}
