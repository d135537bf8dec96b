//! Locks between processes. The system releases one when its holder dies, so none goes stale.
//!
//! Git runs the user's hooks, and a hook may call `av` while we hold a lock that it needs. Every child process is
//! therefore told which locks are held above it, and refuses instead of waiting for one of those.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use nix::unistd::Pid;
use scholion_model::{Code, Error, IoContext, Result};

/// It has a line `PID:PATH` for each lock that is held by a process above this one.
const HELD_ABOVE: &str = "AV_HELD_LOCKS";
/// Below a holder, any other lock may belong to a process that is waiting for that holder.
const PATIENCE_BELOW_A_HOLDER: Duration = Duration::from_secs(10);

static HELD_HERE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

#[must_use = "the lock is released when this is dropped"]
pub struct FileLock {
    pub(crate) file: File,
    path: PathBuf,
}

impl FileLock {
    /// Waits until no other process holds the lock at `path`, unless that wait could never end.
    pub fn acquire(path: &Path) -> Result<Self> {
        let _span = tracing::debug_span!("lock", file = %path.display()).entered();
        let file = open(path)?;
        let above = held_above();
        if above.is_empty() {
            file.lock().doing("lock", path)?;
            return Ok(Self::held(file, path));
        }
        let is_held_above = above.iter().any(|(_, held)| held == path);
        let started = Instant::now();
        while file.try_lock().is_err() {
            if is_held_above || started.elapsed() > PATIENCE_BELOW_A_HOLDER {
                return Err(Error::new(
                    Code::CheckoutBusy,
                    "this runs inside another av command, which has not finished with the task or the repo",
                    "run it after that command, and not from a git hook or a check",
                ));
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(Self::held(file, path))
    }

    /// Returns `None` if another process holds the lock.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        let file = open(path)?;
        Ok(file.try_lock().is_ok().then(|| Self::held(file, path)))
    }

    /// Tells a child process which locks it must not wait for.
    pub fn tell_child(command: &mut Command) {
        let mut held = held_above();
        held.extend(held_here().iter().map(|path| (Pid::this(), path.clone())));
        let lines: String = held.iter().map(|(pid, path)| format!("{pid}:{}\n", path.display())).collect();
        if !lines.is_empty() {
            command.env(HELD_ABOVE, lines);
        }
    }

    fn held(file: File, path: &Path) -> Self {
        held_here().push(path.to_owned());
        Self { file, path: path.to_owned() }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        held_here().retain(|path| *path != self.path);
    }
}

fn open(path: &Path) -> Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).doing("create", folder)?;
    }
    File::options().create(true).append(true).open(path).doing("open", path)
}

fn held_here() -> MutexGuard<'static, Vec<PathBuf>> {
    HELD_HERE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A server that a hook has started outlives the holder, so only holders that still run count.
fn held_above() -> Vec<(Pid, PathBuf)> {
    let mut held = Vec::new();
    for line in std::env::var(HELD_ABOVE).unwrap_or_default().lines() {
        let Some((Ok(pid), path)) = line.split_once(':').map(|(pid, path)| (pid.parse(), path)) else { continue };
        let pid = Pid::from_raw(pid);
        if nix::sys::signal::kill(pid, None).is_ok() {
            held.push((pid, PathBuf::from(path)));
        }
    }
    held
}
