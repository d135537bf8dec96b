//! Locks between processes. The system releases one when its holder dies, so none goes stale.

use std::fs::{self, File};
use std::path::Path;

use scholion_model::{IoContext, Result};

#[must_use = "the lock is released when this is dropped"]
pub struct FileLock {
    pub(crate) file: File,
}

impl FileLock {
    /// Waits until no other process holds the lock at `path`.
    pub fn acquire(path: &Path) -> Result<Self> {
        let lock = Self::open(path)?;
        lock.file.lock().doing("lock", path)?;
        Ok(lock)
    }

    /// `None` if another process holds it.
    pub fn try_acquire(path: &Path) -> Result<Option<Self>> {
        Ok(Some(Self::open(path)?).filter(|lock| lock.file.try_lock().is_ok()))
    }

    fn open(path: &Path) -> Result<Self> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).doing("create", folder)?;
        }
        let file = File::options().create(true).append(true).open(path).doing("open", path)?;
        Ok(Self { file })
    }
}
