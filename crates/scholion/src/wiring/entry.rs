//! What we put in a settings file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::scripts;
use crate::clients::Client;

/// One thing in a settings file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) at: Vec<String>,
    pub(super) value: Value,
    /// It is an item of the list at `at`, and not the value there.
    pub(super) is_item: bool,
}

impl Entry {
    /// Returns the shell command, if this is a hook, or a script that runs one.
    pub(super) fn hook_command(&self) -> Option<String> {
        if self.at.first().is_some_and(|key| key == "hooks") {
            return command_of(&self.value).map(str::to_owned);
        }
        scripts::command_in(self.value.as_str().filter(|_| !self.is_item)?)
    }
}

/// Returns the command of an item of a list of hooks, unless it has several.
pub(super) fn command_of(item: &Value) -> Option<&str> {
    let nested = item["hooks"][0]["command"].as_str().filter(|_| item["hooks"][1].is_null());
    item["command"].as_str().or(item["bash"].as_str()).or(nested)
}

/// What one client needs in one file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(super) client: Client,
    /// This names the plan in words. No two plans for a file and a repo have the same.
    pub(super) what: String,
    pub(super) file: PathBuf,
    /// The checkout that it is for, unless it is for all.
    pub(super) repo: Option<PathBuf>,
    pub(super) entries: Vec<Entry>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Outcome {
    pub(crate) client: Client,
    pub(crate) file: PathBuf,
    pub(crate) what: String,
    pub(crate) changed: bool,
    /// Why the file, or part of it, was left alone.
    pub(crate) problem: Option<String>,
}
