//! Where clients keep their transcripts.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

/// Codex files its sessions by year, month and day, and Claude Code nests subagents about as deep.
const DEEPEST: usize = 6;

/// Returns the main transcripts in the folder of a client's settings, such as `~/.claude`.
pub fn transcripts_in(client_folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    // These are Claude Code's, Codex's twice, and Gemini CLI's.
    add_files(&client_folder.join("projects"), 1, &|name| name.ends_with(".jsonl"), &mut found);
    for folder in ["sessions", "archived_sessions"] {
        add_files(&client_folder.join(folder), DEEPEST, &|name| name.starts_with("rollout-"), &mut found);
    }
    for project in entries(&client_folder.join("tmp")) {
        add_files(&project.join("chats"), 0, &|name| name.starts_with("session-"), &mut found);
    }
    found
}

/// Returns the transcripts of the subagents that a Claude Code session started.
pub fn subagents_of(transcript: &Path) -> Vec<PathBuf> {
    let is_subagent = |name: &str| name.starts_with("agent-") && name.ends_with(".jsonl");
    let mut found = Vec::new();
    add_files(&transcript.with_extension("").join("subagents"), DEEPEST, &is_subagent, &mut found);
    found
}

/// Gemini CLI names the project beside its transcripts, and not in them.
pub(crate) fn gemini_project(transcript: &Path) -> Option<String> {
    let project = transcript.parent().filter(|chats| chats.ends_with("chats"))?.parent()?;
    if let Ok(root) = fs::read_to_string(project.join(".project_root")) {
        return Some(root.trim().to_owned());
    }
    let list: Value =
        serde_json::from_slice(&fs::read(project.parent()?.with_file_name("projects.json")).ok()?).ok()?;
    let name = project.file_name()?.to_str()?;
    list["projects"].as_object()?.iter().find(|(_, known)| *known == name).map(|(path, _)| path.clone())
}

fn add_files(folder: &Path, depth: usize, is_wanted: &dyn Fn(&str) -> bool, found: &mut Vec<PathBuf>) {
    for path in entries(folder) {
        if path.is_dir() && depth > 0 {
            add_files(&path, depth - 1, is_wanted, found);
        } else if path.is_file() && path.file_name().and_then(|name| name.to_str()).is_some_and(is_wanted) {
            found.push(path);
        }
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
