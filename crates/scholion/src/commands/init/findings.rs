//! What `init` finds to learn from: the repo's past sessions, and its notes files.

use std::path::{Path, PathBuf};

use scholion_engine::{ImportReply, ImportRequest, ImportSessionsReply, ImportSessionsRequest};
use scholion_model::{Result, text};
use serde::Serialize;

use crate::commands::{Invocation, import};

/// These are the usual places of notes that no client gives to every session.
const NOTES: [&str; 15] = [
    "NOTES.md",
    "notes.md",
    "DECISIONS.md",
    "LESSONS.md",
    "LEARNINGS.md",
    "MEMORY.md",
    "adr",
    "doc/adr",
    "docs/adr",
    "docs/decisions",
    "docs/architecture/decisions",
    ".cursor/rules",
    ".github/instructions",
    ".beads/issues.jsonl",
    "backlog/tasks",
];
const ALWAYS_LOADED: [&str; 3] = ["CLAUDE.md", "AGENTS.md", "GEMINI.md"];
const MOST_LESSONS_SHOWN: usize = 3;

#[derive(Default, Serialize)]
pub(super) struct Findings {
    /// There is none if capture is off.
    sessions: Option<ImportSessionsReply>,
    /// Each has something that `av import` would add.
    notes: Vec<Notes>,
    /// Clients give these to every session, so there is no need to import them.
    always_loaded: Vec<&'static str>,
}

#[derive(Serialize)]
struct Notes {
    /// This is from the current folder.
    path: PathBuf,
    new: usize,
}

/// Sessions are read now, since their lessons stay on this machine. Notes are only counted: an import is shared.
pub(super) fn find(av: &Invocation, root: &Path, is_capture_on: bool) -> Findings {
    let read = || av.engine()?.import_sessions(&ImportSessionsRequest::default());
    let failed = |error| av.warn(format!("past sessions were not read: {error}; try `av import --sessions`"));
    let sessions = is_capture_on.then(read).and_then(|reply| reply.map_err(failed).ok());

    let warnings = av.take_warnings();
    let is_at_top = std::env::current_dir().is_ok_and(|folder| folder == root);
    // On a disk that ignores case, two of the names are one file.
    let mut paths: Vec<PathBuf> = NOTES.iter().filter_map(|name| root.join(name).canonicalize().ok()).collect();
    paths.dedup();
    let counted = |path: PathBuf| {
        let new = dry_run(av, &path).ok()?.added.values().sum();
        let path = path.strip_prefix(root).ok().filter(|_| is_at_top).unwrap_or(&path).to_owned();
        (new > 0).then_some(Notes { path, new })
    };
    let notes = paths.into_iter().filter_map(counted).collect();
    // What a dry run warns of has not happened.
    av.take_warnings();
    warnings.into_iter().for_each(|warning| av.warn(warning));
    let always_loaded = ALWAYS_LOADED.into_iter().filter(|name| root.join(name).is_file()).collect();
    Findings { sessions, notes, always_loaded }
}

fn dry_run(av: &Invocation, path: &Path) -> Result<ImportReply> {
    av.engine()?.import(&ImportRequest { files: import::files_at(path)?, history: false, dry_run: true })
}

impl Findings {
    pub(super) fn describe(&self) -> String {
        let mut lines = Vec::new();
        if !self.always_loaded.is_empty() {
            lines.push(format!("Left alone, since clients load it themselves: {}", self.always_loaded.join(", ")));
        }
        if !self.notes.is_empty() {
            let each = self
                .notes
                .iter()
                .map(|notes| format!("{} ({})", notes.path.display(), text::counted(notes.new, "item")));
            lines.push(format!("Found notes that are not imported: {}", each.collect::<Vec<_>>().join(", ")));
        }
        lines.extend(self.sessions.iter().flat_map(describe_sessions));
        lines.iter().map(|line| text::one_line(line) + "\n").collect()
    }

    /// Returns the command that imports the notes, if there are any.
    pub(super) fn import_command(&self) -> Option<String> {
        let paths: Vec<String> =
            self.notes.iter().map(|it| text::shell_word(&it.path.to_string_lossy()).to_string()).collect();
        (!paths.is_empty()).then(|| format!("av import {}", paths.join(" ")))
    }
}

fn describe_sessions(reply: &ImportSessionsReply) -> Vec<String> {
    let count = reply.sessions.values().sum();
    let clients = reply.sessions.keys().copied().collect::<Vec<_>>().join(", ");
    let sessions = format!("{} ({clients})", text::counted(count, "past session"));
    // A correction that ended a dead end is stored by itself too, and is one lesson with it.
    let newest: Vec<_> = reply.records.iter().rev().filter(|record| !record.is_quoted_in(&reply.records)).collect();
    let lessons = reply.added + newest.len() - reply.records.len();
    let mut lines = vec![match (count, lessons) {
        (0, _) => "Found no past session of this repo to learn from".to_owned(),
        (_, 0) => format!("Read {sessions}, and found no new lesson"),
        _ => format!("Learnt {} from {sessions}:", text::counted(lessons, "lesson")),
    }];
    lines.extend(newest.iter().take(MOST_LESSONS_SHOWN).map(|record| record.line()));
    let left = lessons.saturating_sub(MOST_LESSONS_SHOWN);
    lines.extend((left > 0).then(|| format!("and {left} more: av records --captured")));
    lines
}
