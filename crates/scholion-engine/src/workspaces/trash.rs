//! Where files go that are probably not needed, when nothing proves it.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use scholion_model::{IoContext, Result, Time, text};

use crate::context::Context;

const KEPT_DAYS: i64 = 30;

/// It is beside the workspaces, so that moving a file there copies nothing.
pub(crate) struct Trash {
    root: PathBuf,
    now: Time,
}

impl Trash {
    pub(crate) fn of(cx: &Context) -> Self {
        Self { root: cx.settings.workspace_root.join(".trash"), now: cx.store.now() }
    }

    /// Moves each path into a new folder, under the name that is given with it. Returns that folder.
    pub(crate) fn take(&self, repo: &str, slug: &str, paths: &[(PathBuf, PathBuf)]) -> Result<PathBuf> {
        let name = format!("{}-{repo}-{slug}", self.now.date());
        let folder = text::numbered(&name).map(|name| self.root.join(name)).find(|folder| !folder.exists());
        let folder = folder.unwrap_or_else(|| self.root.join(&name));
        // A file goes along with a folder that was moved before it.
        for (from, name) in paths.iter().filter(|(from, _)| from.symlink_metadata().is_ok()) {
            let to: PathBuf = folder.join(name).components().collect();
            let parent = to.parent().unwrap_or(&folder);
            // Ignored files are often secret.
            fs::DirBuilder::new().recursive(true).mode(0o700).create(parent).doing("create", parent)?;
            move_path(from, &to).doing("move to the trash", from)?;
        }
        Ok(folder)
    }

    /// Returns the folders that have been here for more than 30 days. Each one's name starts with its date.
    pub(crate) fn expired(&self) -> Vec<PathBuf> {
        let is_expired = |folder: &Path| {
            let date = folder.file_name().and_then(|name| Time::parse(name.to_str()?.get(..10)?).ok());
            date.is_some_and(|date| date.plus_secs((KEPT_DAYS + 1) * 24 * 3600) <= self.now)
        };
        let listed = self.root.read_dir().into_iter().flatten().flatten();
        let mut folders: Vec<PathBuf> = listed.map(|entry| entry.path()).filter(|path| is_expired(path)).collect();
        folders.sort();
        folders
    }
}

/// A submodule's repo is in the user's git folder, which may be on another disk.
fn move_path(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            let has_moved = Command::new("mv").args([from, to]).output()?.status.success();
            if has_moved { Ok(()) } else { Err(error) }
        }
        result => result,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_moved_stays_for_thirty_whole_days() {
        let scratch = tempfile::tempdir().unwrap();
        let on = |time: &str| Trash { root: scratch.path().join(".trash"), now: Time::parse(time).unwrap() };
        let file = scratch.path().join("report.md");
        let mut folders = Vec::new();
        for text in ["first", "second"] {
            fs::write(&file, text).unwrap();
            folders
                .push(on("2026-03-01 23:59").take("shop", "job", &[(file.clone(), "dist/report.md".into())]).unwrap());
        }
        assert_eq!(fs::read_to_string(folders[0].join("dist/report.md")).unwrap(), "first");
        fs::create_dir(scratch.path().join(".trash/not ours")).unwrap();
        assert_eq!(on("2026-03-31 23:58").expired(), [] as [PathBuf; 0]);
        assert_eq!(on("2026-04-01").expired(), folders);
    }
}
