//! What the hooks of one session tell each other, and its shell, without opening the store.
//!
//! Losing the file costs only a message that is said twice, so no failure here is an error.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

const FOLDER: &str = "sessions";
/// A client has no more hooks than this running at once.
const MOST_EVENTS: usize = 32;
const KEPT_FOR: Duration = Duration::from_hours(7 * 24);

pub(crate) struct SessionFile(PathBuf);

#[derive(Default, Serialize, Deserialize)]
struct Content {
    /// This has a digest of each recent event, with the wiring that answers it.
    events: Vec<(u64, String)>,
    /// These subagents are running one of our commands now.
    subagents: Vec<String>,
}

impl SessionFile {
    pub(crate) fn of(home: &Path, session: &str) -> Self {
        Self(home.join(FOLDER).join(format!("{:016x}", digest(session))))
    }

    /// Returns whether this wiring is the one to answer the event. Some clients run another's hooks beside their own.
    pub(crate) fn claim_event(&self, event: &str, wiring: &str) -> bool {
        let event = digest(event);
        let claim = |content: &mut Content| {
            if let Some((_, first)) = content.events.iter().find(|(known, _)| *known == event) {
                return first == wiring;
            }
            content.events.push((event, wiring.to_owned()));
            content.events.drain(..content.events.len().saturating_sub(MOST_EVENTS));
            true
        };
        self.update(claim).unwrap_or(true)
    }

    /// Notes who is about to run one of our commands: a subagent, or else the session's own agent.
    pub(crate) fn begin_command(&self, subagent: Option<&str>) {
        self.update(|content| {
            content.subagents.retain(|other| subagent.is_some_and(|subagent| subagent != other));
            content.subagents.extend(subagent.map(str::to_owned));
        });
    }

    pub(crate) fn end_command(&self, subagent: &str) {
        self.update(|content| content.subagents.retain(|other| other != subagent));
    }

    pub(crate) fn running_subagent(&self) -> Option<String> {
        let mut file = File::open(&self.0).ok()?;
        file.lock_shared().ok()?;
        match read(&mut file).subagents.as_slice() {
            [] => None,
            [only] => Some(only.clone()),
            // It may be any of them, so it counts as one that has been sent nothing.
            _ => Some(format!("process {}", std::process::id())),
        }
    }

    pub(crate) fn remove_old(home: &Path) {
        for entry in home.join(FOLDER).read_dir().into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|meta| meta.modified()).ok().and_then(|at| at.elapsed().ok());
            if age.is_some_and(|age| age > KEPT_FOR) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    fn update<T>(&self, change: impl FnOnce(&mut Content) -> T) -> Option<T> {
        fs::create_dir_all(self.0.parent()?).ok()?;
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(&self.0).ok()?;
        file.lock().ok()?;
        let mut content = read(&mut file);
        let (result, bytes) = (change(&mut content), serde_json::to_vec(&content).ok()?);
        file.rewind().and_then(|()| file.write_all(&bytes)).and_then(|()| file.set_len(bytes.len() as u64)).ok()?;
        Some(result)
    }
}

fn read(file: &mut File) -> Content {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok().and_then(|_| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

fn digest(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_stays_with_the_first_wiring_that_had_it() {
        let home = tempfile::tempdir().unwrap();
        let [file, other] = ["s1", "../s2"].map(|session| SessionFile::of(home.path(), session));
        let claims = [("start", "copilot"), ("start", "claude"), ("start", "copilot"), ("read", "claude")];
        assert_eq!(claims.map(|(event, wiring)| file.claim_event(event, wiring)), [true, false, true, true]);
        assert!(other.claim_event("start", "claude"));
    }

    #[test]
    fn a_command_is_a_subagents_only_while_that_one_alone_runs_it() {
        let home = tempfile::tempdir().unwrap();
        let file = SessionFile::of(home.path(), "s1");
        file.begin_command(Some("a"));
        file.begin_command(Some("b"));
        assert!(file.running_subagent().unwrap().starts_with("process"));
        file.end_command("a");
        assert_eq!(file.running_subagent().unwrap(), "b");
        // A command that was denied never ends.
        file.begin_command(None);
        assert_eq!(file.running_subagent(), None);
    }
}
