//! Whether a client will run the hooks that are in its settings. Each skips one that it will not, and says nothing.

use std::path::Path;

use scholion_model::{Error, Result, text};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::document::Document;
use super::entry::{Entry, Plan};
use crate::clients::Client;

pub(super) fn check(plan: &Plan, document: &Document, checkout: Option<&Path>) -> Result<()> {
    let (client, folder) = (plan.client, plan.client.folder()?);
    // The first file that has a setting decides it.
    let is_set = |files: &[&str], at: &[&str], is_off: &dyn Fn(&Value) -> bool| {
        let in_checkout = checkout.map(|root| root.join(format!(".{}", client.name())));
        let paths = in_checkout.iter().chain([&folder]).flat_map(|folder| files.iter().map(|file| folder.join(file)));
        let found = paths.into_iter().find_map(|path| Some((setting(&path, at)?, path)));
        match found.filter(|(value, _)| is_off(value)) {
            Some((_, path)) => Err(Error::bad_input(
                format!("{} in {} switches our hooks off", at.join("."), path.display()),
                "take that setting out",
            )),
            None => Ok(()),
        }
    };
    match client {
        Client::Claude | Client::Qwen | Client::Copilot => {
            is_set(&["settings.local.json", "settings.json", "config.json"], &["disableAllHooks"], &|value| {
                value == true
            })
        }
        Client::Gemini => {
            let is_ours = |name: &Value| plan.entries.iter().filter_map(Entry::hook_command).any(|own| *name == own);
            is_set(&["settings.json"], &["hooksConfig", "enabled"], &|value| value == false)?;
            is_set(&["settings.json"], &["hooksConfig", "disabled"], &|names| {
                names.as_array().is_some_and(|it| it.iter().any(is_ours))
            })
        }
        Client::Codex => {
            is_set(&["config.toml"], &["features", "hooks"], &|value| value == false)?;
            check_codex(plan, document)
        }
        Client::Grok => {
            let listed = std::fs::read_to_string(folder.join("disabled-hooks")).unwrap_or_default();
            let off: Vec<&str> = listed.lines().filter_map(|line| line.trim().strip_prefix("global/av:")).collect();
            let message = format!("Grok has switched off our hooks {}", text::listed(&off, 8));
            if off.is_empty() { Ok(()) } else { Err(Error::bad_input(message, "switch them on in /hooks")) }
        }
        _ => Ok(()),
    }
}

fn setting(file: &Path, at: &[&str]) -> Option<Value> {
    Document::read(file).ok()?.get(&at.iter().map(|key| (*key).to_owned()).collect::<Vec<_>>())
}

/// Codex keeps each approval under the hook's place in its file, with a digest that any change to the hook voids.
fn check_codex(plan: &Plan, document: &Document) -> Result<()> {
    let folder = plan.file.with_file_name("");
    let states = setting(&folder.join("config.toml"), &["hooks", "state"]).unwrap_or_default();
    let files = [folder.canonicalize().unwrap_or(folder).join("hooks.json"), plan.file.clone()];
    let (mut unapproved, mut off) = (Vec::new(), Vec::new());
    for entry in &plan.entries {
        let event = snake_case(&entry.at[1]);
        let position =
            document.get(&entry.at).and_then(|list| list.as_array()?.iter().position(|it| *it == entry.value));
        let state = files.iter().find_map(|file| states.get(format!("{}:{event}:{}:0", file.display(), position?)));
        match state.filter(|state| state["trusted_hash"] == digest(&event, &entry.value)) {
            None => unapproved.push(&entry.at[1]),
            Some(state) if state["enabled"] == false => off.push(&entry.at[1]),
            Some(_) => {}
        }
    }
    if !unapproved.is_empty() {
        let message =
            format!("Codex skips our hooks {}, which are not approved as they are now", text::listed(&unapproved, 8));
        return Err(Error::bad_input(message, "start codex and approve them in /hooks"));
    }
    let message = format!("Codex has switched off our hooks {}", text::listed(&off, 8));
    if off.is_empty() { Ok(()) } else { Err(Error::bad_input(message, "start codex and switch them on in /hooks")) }
}

fn digest(event: &str, group: &Value) -> String {
    let mut identity = group.clone();
    (identity["event_name"], identity["hooks"][0]["async"]) = (json!(event), json!(false));
    identity.sort_all_objects();
    Sha256::digest(identity.to_string()).iter().fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

fn snake_case(name: &str) -> String {
    let with_gaps: String =
        name.chars().map(|c| if c.is_uppercase() { format!("_{c}") } else { c.to_string() }).collect();
    with_gaps.trim_start_matches('_').to_lowercase()
}
