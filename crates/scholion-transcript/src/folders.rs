//! Where clients keep their transcripts.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use scholion_model::{Result, Time};

use crate::database::{self, Database};
use crate::paths::name_of;

/// Codex files its sessions by year, month and day, and Claude Code nests subagents about as deep.
const DEEPEST: usize = 6;
const GROK_FILE: &str = "chat_history.jsonl";

/// Returns the main transcripts in the folder of a client's settings, such as `~/.claude`, each with when it was last
/// written. A database that cannot be read stands for itself, so that opening it names the cause.
pub fn transcripts_in(client_folder: &Path) -> Vec<(PathBuf, Time)> {
    let (mut found, is_lines) = (Vec::new(), |name: &str| name.ends_with(".jsonl"));
    // These are Claude Code's, Qwen Code's and Cursor's.
    for project in entries(&client_folder.join("projects")) {
        add_files(&project, 0, &is_lines, &mut found);
        add_files(&project.join("chats"), 0, &is_lines, &mut found);
        add_files(&project.join("agent-transcripts"), 1, &is_lines, &mut found);
    }
    // These are Pi's and Grok's, and then Codex's.
    for folder in entries(&client_folder.join("sessions")) {
        match name_of(&folder) {
            name if name.starts_with("--") => add_files(&folder, 0, &is_lines, &mut found),
            _ => add_files(&folder, DEEPEST, &|name| name.starts_with("rollout-") || name == GROK_FILE, &mut found),
        }
    }
    add_files(&client_folder.join("sessions"), 0, &|name| name.starts_with("rollout-"), &mut found);
    add_files(&client_folder.join("archived_sessions"), DEEPEST, &|name| name.starts_with("rollout-"), &mut found);
    // These are Gemini CLI's, and then Copilot CLI's.
    for project in entries(&client_folder.join("tmp")) {
        add_files(&project.join("chats"), 0, &|name| name.starts_with("session-"), &mut found);
    }
    add_files(&client_folder.join("session-state"), 1, &|name| name == "events.jsonl", &mut found);

    let mut found: Vec<(PathBuf, Time)> = found.into_iter().map(|path| (path.clone(), written_at(&path))).collect();
    let file = client_folder.join("opencode.db");
    if file.is_file() {
        found.extend(Database::open(&file).and_then(|it| it.sessions(None)).unwrap_or_else(|_| vec![(file, Time(0))]));
    }
    found
}

/// Returns the sessions in a file that holds many, as OpenCode's database does, or else `None`.
pub fn sessions_in(file: &Path) -> Result<Option<Vec<PathBuf>>> {
    let mut start = [0; 16];
    let is_read = file.is_file() && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    if !is_read || start != *b"SQLite format 3\0" {
        return Ok(None);
    }
    Ok(Some(Database::open(file)?.sessions(None)?.into_iter().map(|(session, _)| session).collect()))
}

/// Returns a transcript's path with no link in it, or `None` if it is not there.
pub fn real_path(transcript: &Path) -> Option<PathBuf> {
    match database::file_of(transcript) {
        Some(file) => Some(file.canonicalize().ok()?.join(transcript.file_name()?)),
        None => transcript.canonicalize().ok(),
    }
}

/// Returns the transcripts of the subagents that a session started.
pub fn subagents_of(transcript: &Path) -> Vec<PathBuf> {
    if let Some(file) = database::file_of(transcript) {
        let sessions = Database::open(file).and_then(|it| it.sessions(Some(name_of(transcript))));
        return sessions.unwrap_or_default().into_iter().map(|(session, _)| session).collect();
    }
    let (Some(folder), Some(id)) = (transcript.parent(), transcript.file_stem()) else { return Vec::new() };
    let is_subagent = |name: &str| name.starts_with("agent-") && name.ends_with(".jsonl");
    let mut found = Vec::new();
    if transcript.ends_with(GROK_FILE) {
        let ids = entries(&folder.join("subagents"));
        found.extend(ids.iter().map(|id| folder.with_file_name(name_of(id)).join(GROK_FILE)).filter(|it| it.is_file()));
    } else if folder.ends_with("chats") {
        // These are Qwen Code's.
        add_files(&folder.with_file_name("subagents").join(id), 0, &is_subagent, &mut found);
    } else if folder.ends_with(id) {
        // These are Cursor's.
        add_files(&folder.join("subagents"), 0, &|name| name.ends_with(".jsonl"), &mut found);
    }
    add_files(&folder.join(id).join("subagents"), DEEPEST, &is_subagent, &mut found);
    found
}

pub(crate) fn written_at(path: &Path) -> Time {
    let since_epoch =
        path.metadata().and_then(|meta| meta.modified()).ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
    Time(since_epoch.map_or(0, |since| i64::try_from(since.as_millis()).unwrap_or(i64::MAX)))
}

fn add_files(folder: &Path, depth: usize, is_wanted: &dyn Fn(&str) -> bool, found: &mut Vec<PathBuf>) {
    for path in entries(folder) {
        if path.is_dir() && depth > 0 {
            add_files(&path, depth - 1, is_wanted, found);
        } else if is_wanted(name_of(&path)) && path.is_file() {
            found.push(path);
        }
    }
}

pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
