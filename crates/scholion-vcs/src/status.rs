//! What differs between a checkout's files and its `HEAD`.

use std::ffi::OsStr;
use std::fmt::Write;
use std::os::unix::{ffi::OsStrExt, fs::MetadataExt};
use std::path::{Path, PathBuf};

use scholion_model::{Result, limits};

use crate::Checkout;
use crate::git::{entries, lossy};

#[derive(Debug, Clone, Default)]
pub struct Status {
    /// `None` before the first commit.
    pub head: Option<String>,
    /// `None` when `HEAD` is detached.
    pub branch: Option<String>,
    /// Paths that a checkpoint must read again: edited, added, deleted or untracked.
    pub changed: Vec<PathBuf>,
    /// What no checkpoint can hold, each with the reason.
    pub unsaved: Vec<String>,
    /// Differs whenever a snapshot would.
    pub stamp: String,
    pub(crate) deleted: Vec<PathBuf>,
}

impl Checkout {
    /// Leaves the index alone, so that it never gets in the way of the user's own git.
    pub fn status(&self) -> Result<Status> {
        self.read_status("0")
    }

    /// Lets git refresh the index, without which a new worktree is read whole on every call.
    pub fn refresh_status(&self) -> Result<Status> {
        self.read_status("1")
    }

    fn read_status(&self, optional_locks: &str) -> Result<Status> {
        let listed = self
            .git("status --porcelain=v2 -z --branch --no-ahead-behind --no-renames -uall --ignore-submodules=none")
            .env("GIT_OPTIONAL_LOCKS", optional_locks)
            .bytes()?;
        let mut status = Status::default();
        for entry in entries(&listed) {
            let field_count = match entry[0] {
                b'#' => 3,
                b'1' => 9,
                b'u' => 11,
                _ => 2,
            };
            match *entry.splitn(field_count, |&byte| byte == b' ').collect::<Vec<_>>() {
                [b"#", b"branch.oid", id] if id != b"(initial)" => status.head = Some(lossy(id)),
                [b"#", b"branch.head", name] if name != b"(detached)" => status.branch = Some(lossy(name)),
                [b"?", path] => status.add_untracked(&self.root, path),
                [b"1" | b"u", states, submodule, .., path] => {
                    if submodule.starts_with(b"S") && !submodule.ends_with(b"..") {
                        status.unsaved.push(format!("{} (edits inside a submodule)", lossy(path)));
                    }
                    status.add(&self.root, path, entry);
                    if entry[0] == b'1' && states.ends_with(b"D") {
                        status.deleted.push(to_path(path).to_owned());
                    }
                }
                _ => {}
            }
        }
        status.deleted.sort();
        status.changed.sort();
        status.changed.dedup();
        status.stamp.push_str(status.head.as_deref().unwrap_or(""));
        Ok(status)
    }
}

impl Status {
    /// The state of a workspace that was checked out a moment ago.
    pub fn clean(head: &str) -> Self {
        Self { head: Some(head.to_owned()), stamp: head.to_owned(), ..Self::default() }
    }

    fn add_untracked(&mut self, root: &Path, path: &[u8]) {
        let size = root.join(to_path(path)).symlink_metadata().map_or(0, |meta| meta.len());
        if path.starts_with(b".jj/") {
            // Ours, caught before its ignore file was written.
        } else if path.ends_with(b"/") {
            self.unsaved.push(format!("{} (another git repo)", lossy(path)));
        } else if size > limits::UNTRACKED_FILE_BYTES {
            self.unsaved.push(format!("{} (untracked, and over the limit of 50 MiB)", lossy(path)));
        } else {
            self.add(root, path, path);
        }
    }

    fn add(&mut self, root: &Path, path: &[u8], entry: &[u8]) {
        let full = root.join(to_path(path));
        let seen = full.symlink_metadata().ok().map(|m| (m.len(), m.mode(), m.ino(), m.ctime(), m.ctime_nsec()));
        // A submodule's folder looks the same whichever commit it has checked out.
        let inner = Checkout::at(&full).and_then(|inner| inner.commit_of("HEAD").ok());
        let _ = writeln!(self.stamp, "{} {seen:?} {inner:?}", entry.escape_ascii());
        self.changed.push(to_path(path).to_owned());
    }
}

pub(crate) fn to_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
