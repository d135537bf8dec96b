//! Who is calling: what the flags and variables say, or else the agent client that started us.

use std::path::PathBuf;

use scholion_model::{Writer, text};

use crate::clients::{CLIENTS, Facts};
use crate::environment::variable;
use crate::globals::Globals;
use crate::session_file::SessionFile;

pub(crate) fn writer(globals: &Globals) -> Writer {
    let client = client();
    let session = client.and_then(|client| variable(client.session_variable?));
    writer_or(globals, || client.map_or_else(user_name, |client| client.name.to_owned()), session)
}

/// Returns the subagent whose shell this is. Claude Code tells only its hooks, which leave word in `home`.
pub(crate) fn subagent(home: impl FnOnce() -> Option<PathBuf>) -> Option<String> {
    let client = client()?;
    match client.subagent_variable {
        Some(name) => variable(name),
        None => SessionFile::of(&home()?, &variable(client.session_variable?)?).running_subagent(),
    }
}

fn client() -> Option<&'static Facts> {
    CLIENTS.iter().find(|client| client.shell_variables.iter().any(|mark| variable(mark).is_some()))
}

/// Returns what the flags and our own variables say, or else `agent` and `session`.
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
