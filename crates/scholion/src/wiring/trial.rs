//! Running each wired hook as its client would, to see what comes back.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use scholion_model::text;
use serde_json::{Value, json};

use super::entry::Plan;
use crate::clients::Client;
use crate::hook::TRIAL;

/// Returns how the hooks did, or else what is wrong with the first that failed.
pub(super) fn fire_hooks(plan: &Plan, home: &Path, checkout: Option<&Path>) -> Result<String, String> {
    let (mut count, mut slowest) = (0, Duration::ZERO);
    for entry in &plan.entries {
        let Some(command) = entry.hook_command() else { continue };
        let event = entry.at.get(1).map_or("SessionStart", String::as_str);
        let (payload, started) = (json!({ TRIAL: true, "hook_event_name": event, "cwd": checkout }), Instant::now());
        let output = run(plan.client, &command, &payload, checkout)
            .map_err(|error| format!("{event} did not start: {error}"))?;
        (count, slowest) = (count + 1, slowest.max(started.elapsed()));
        fault_in(&output, home, checkout).map_or(Ok(()), |fault| Err(format!("the {event} hook {fault}")))?;
    }
    Ok(format!("{} answered, within {} ms", text::counted(count, "hook"), slowest.as_millis() + 1))
}

fn run(client: Client, command: &str, payload: &Value, checkout: Option<&Path>) -> std::io::Result<Output> {
    let (line, input) = match client {
        Client::Cursor => (format!("{command} <<'END'\n{payload}\nEND"), String::new()),
        _ => (command.to_owned(), payload.to_string()),
    };
    let mut shell = Command::new("sh");
    shell.args(["-c", &line]).current_dir(checkout.unwrap_or("/".as_ref()));
    // A client may pass on none of our variables. The database's is the exception that `av init` tells of.
    for name in ["AV_HOME", "AV_WS_ROOT", "XDG_DATA_HOME", "AV_LOG"] {
        shell.env_remove(name);
    }
    let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    // A hook that reads nothing shows in its answer.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    child.wait_with_output()
}

fn fault_in(output: &Output, home: &Path, checkout: Option<&Path>) -> Option<String> {
    let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let said = text::cut_at_word(&text::one_line(&String::from_utf8_lossy(&output.stderr)), 200).into_owned();
    let path = |key: &str| answer[TRIAL][key].as_str().map(Path::new);
    match path("home") {
        None if !said.is_empty() => Some(format!("failed: {said}")),
        None if answer.is_object() => Some("runs another version of this program".to_owned()),
        None => Some("gave no answer".to_owned()),
        Some(its_home) if its_home.canonicalize().ok() != home.canonicalize().ok() => {
            Some(format!("uses the store in {}", its_home.display()))
        }
        Some(_) => (checkout.is_some() && path("checkout").is_none()).then(|| "does not find this repo".to_owned()),
    }
}
