//! Scholion's operations. Each is one method of [`Engine`], from a request to a reply that serialises as its JSON.
//!
//! Any number of processes may run them at once: the store's transactions and file locks are the only guards.

mod changes;
mod config;
mod files;
mod gc;
mod history;
mod index;
mod landing;
mod memory;
mod packs;
mod place;
mod process;
mod repos;
mod review;
mod site;
mod tasks;
mod teams;
mod transfer;

use std::cell::RefCell;
use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use scholion_model::{IoContext, Result, Writer, text};
use scholion_store::Store;

pub use config::TrustReply;
pub use gc::{GcReply, GcRequest};
pub use history::*;
pub use index::IndexReply;
pub use landing::*;
pub use memory::*;
pub use packs::*;
pub use repos::*;
pub use review::*;
pub use scholion_pack::{CodeMode, Pack, ShownRecord};
pub use tasks::*;
pub use teams::*;
pub use transfer::{ImportReply, ImportRequest};

#[derive(Debug, Clone)]
pub struct Settings {
    pub home: PathBuf,
    pub workspace_root: PathBuf,
    /// When set, it overrides the lease that each task was last written with.
    pub lease_secs: Option<i64>,
    pub reserve_secs: Option<i64>,
}

/// Who is asking, from where, and about what.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    pub writer: Writer,
    /// `None` if the caller's folder has been deleted.
    pub folder: Option<PathBuf>,
    pub repo: Option<String>,
    pub task: Option<String>,
    pub no_task: bool,
}

/// Serves one caller.
pub struct Engine {
    settings: Settings,
    caller: Caller,
    store: Store,
    /// Local paths are stored under this id, since a store may be shared by several machines.
    machine: String,
    warnings: RefCell<Vec<String>>,
    progress: Box<dyn Fn(usize, usize)>,
}

impl Engine {
    pub fn open(settings: Settings, caller: Caller) -> Result<Self> {
        text::check_name("an agent's name", &caller.writer.agent)?;
        let home = &settings.home;
        fs::DirBuilder::new().recursive(true).mode(0o700).create(home).doing("create", home)?;
        let store = Store::open(&home.join("scholion.db"))?;
        let machine = machine_id(home)?;
        Ok(Self { settings, caller, store, machine, warnings: RefCell::default(), progress: Box::new(|_, _| {}) })
    }

    /// `progress` is told how many files are indexed, and of how many.
    pub fn with_progress(self, progress: impl Fn(usize, usize) + 'static) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// What the caller should know of the operations since this was last called.
    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    fn warn(&self, warning: impl AsRef<str>) {
        const MOST: usize = 20;
        let (warning, mut warnings) = (text::one_line(warning.as_ref()), self.warnings.borrow_mut());
        if warnings.len() < MOST && !warnings.contains(&warning) {
            warnings.push(warning);
        } else if warnings.len() == MOST {
            warnings.push("further warnings are left out".to_owned());
        }
    }

    fn agent(&self) -> &str {
        &self.caller.writer.agent
    }
}

fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

/// Paths are stored and shown as text.
fn path_text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        scholion_model::Error::bad_input(format!("{} is not a UTF-8 path", path.display()), "rename the folder")
    })
}

fn machine_id(home: &Path) -> Result<String> {
    let path = home.join("machine");
    if !path.exists() {
        let draft = tempfile::NamedTempFile::new_in(home).doing("write in", home)?;
        fs::write(&draft, new_id()).and_then(|()| draft.as_file().sync_all()).doing("write in", home)?;
        // Of two first runs, one wins and both read what it wrote.
        let _ = draft.persist_noclobber(&path);
    }
    Ok(fs::read_to_string(&path).doing("read", &path)?.trim().to_owned())
}
