//! What past commits said about the files they changed.

use rusqlite::params;
use rustc_hash::FxHashMap;
use scholion_model::Result;
use serde::{Deserialize, Serialize};

use super::database::{Database, encode};
use super::source::Source;
use crate::words;
use crate::words::Word;

const COMMITS: usize = 2000;
/// A commit that changes more files says little about any one of them.
const MOST_FILES: usize = 20;
const MOST_WORDS: usize = 60;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Commit<File> {
    /// Sorted, each once.
    pub(super) words: Vec<Word>,
    pub(super) files: Vec<File>,
}

/// Returns the recent commits before `head`, newest first, with their files as positions in `paths`.
pub(super) fn before(db: &Database, source: &dyn Source, head: &str, paths: &[&str]) -> Result<Vec<Commit<u32>>> {
    let ids = source.recent_commits(head, COMMITS)?;
    let mut known: FxHashMap<String, Commit<String>> = FxHashMap::default();
    db.write(|| {
        let mut missing = Vec::new();
        for id in &ids {
            match db.value("SELECT data FROM commits WHERE id = ?1", [id])? {
                Some(commit) => drop(known.insert(id.clone(), commit)),
                None => missing.push(id.as_str()),
            }
        }
        for past in source.describe_commits(&missing)? {
            let commit = summarise(&past.message, past.paths);
            // A shallow clone's oldest commit shows no files until the clone is deepened.
            if commit.words.is_empty() || !commit.files.is_empty() {
                db.execute("INSERT OR IGNORE INTO commits VALUES (?1, ?2)", params![past.id, encode(&commit)?])?;
            }
            known.insert(past.id, commit);
        }
        Ok(())
    })?;
    let locate = |commit: Commit<String>| Commit {
        words: commit.words,
        files: commit.files.iter().filter_map(|path| Some(paths.binary_search(&path.as_str()).ok()? as u32)).collect(),
    };
    Ok(ids.iter().filter_map(|id| known.remove(id)).map(locate).filter(|commit| !commit.files.is_empty()).collect())
}

fn summarise(message: &str, paths: Vec<String>) -> Commit<String> {
    if paths.len() > MOST_FILES {
        return Commit { words: Vec::new(), files: Vec::new() };
    }
    let mut found = Vec::new();
    for line in message.lines().take(40).filter(|line| !line.contains("-by:") && !line.contains("://")) {
        words::each_word(line, |word| found.push(word));
    }
    found.truncate(MOST_WORDS);
    found.sort_unstable();
    found.dedup();
    Commit { words: found, files: paths }
}
