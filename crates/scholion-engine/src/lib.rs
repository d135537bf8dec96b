//! Scholion's operations. Each is one method of [`Engine`], from a request to a reply that serialises as its JSON.
//! Those that a server may offer are listed once, in `operations.rs`.
//!
//! Any number of processes may run them at once: the store's transactions and file locks are the only guards.

mod changes;
mod config;
mod describe;
mod files;
mod gc;
mod health;
mod history;
mod index;
mod landing;
mod leave;
mod machines;
mod meaning;
mod memory;
mod operations;
pub mod overview;
mod packs;
mod pickup;
mod place;
mod process;
mod repos;
mod review;
mod sessions;
mod site;
mod spool;
mod tasks;
mod teams;
mod tokens;
mod transfer;
mod trunk;

use std::cell::RefCell;
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use scholion_model::{Error, IoContext, Result, Role, Writer, text};
use scholion_store::{Access, Store};

pub use config::{TrustReply, repo_config_schema};
pub use describe::describe_changes;
pub use gc::{GcReply, GcRequest};
pub use health::{Finding, check_git};
pub use history::*;
pub use index::IndexReply;
pub use landing::*;
pub use leave::LeaveReply;
pub use machines::spool_if_down;
pub use meaning::{EmbedSettings, SemanticReply};
pub use memory::*;
pub use operations::*;
pub use packs::*;
pub use pickup::*;
pub use repos::*;
pub use review::*;
pub use scholion_pack::{CodeMode, Item, Pack, Receipt, ShownRecord};
pub use scholion_vcs::FileLock;
pub use sessions::{Advice, SessionEvent};
pub use tasks::*;
pub use teams::*;
pub use tokens::*;
pub use transfer::*;

#[derive(Clone, Default)]
pub struct Settings {
    pub home: PathBuf,
    pub workspace_root: PathBuf,
    /// When set, it overrides the lease that each task was last written with.
    pub lease_secs: Option<i64>,
    pub reserve_secs: Option<i64>,
    /// Of the PostgreSQL database that machines share. Without one, the store is a file in the home.
    pub database_url: Option<String>,
    /// The git remote through which code then travels.
    pub remote: Option<String>,
    pub embed: Option<EmbedSettings>,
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
    /// A subagent shares its parent's session, and has a ledger of its own.
    pub subagent: Option<String>,
    pub route: Route,
    /// What a caller over the network showed. If the store has tokens, this alone says who is asking.
    pub token: Option<String>,
}

/// How a call came in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Route {
    #[default]
    Shell,
    /// An agent is waiting, so a busy store is given up on. What it will not hear stays out of its ledger.
    Hook { is_heard: bool },
    /// The folder is wherever the client started us, so outside a repo the only registered one is meant.
    Tool,
    /// Likewise, and the folder counts only if it is in a checkout that is already known.
    Network,
}

impl Caller {
    /// What its ledger is kept under. There is none without a session.
    fn ledger_name(&self) -> Option<String> {
        let session = self.writer.session.as_ref()?;
        Some(self.subagent.as_ref().map_or(session.clone(), |subagent| format!("{session}/{subagent}")))
    }
}

impl Settings {
    /// Whether anything may have been stored yet.
    pub fn has_store(&self) -> bool {
        self.store_path().exists() || (self.database_url.is_some() && self.home.exists())
    }

    fn store_path(&self) -> PathBuf {
        self.home.join("scholion.db")
    }
}

/// Serves one caller.
pub struct Engine {
    settings: Settings,
    caller: Caller,
    store: Store,
    /// Local paths are stored under this id, since a store may be shared by several machines.
    machine: String,
    /// A sandbox keeps us from writing to the home, or there is an outage.
    is_read_only: bool,
    /// Why `store` is only this machine's keepsake of the real one.
    outage: Option<Error>,
    /// Set if the caller's name came from a token.
    role: Option<Role>,
    warnings: RefCell<Vec<String>>,
    progress: Box<dyn Fn(usize, usize)>,
}

impl Engine {
    pub fn open(settings: Settings, caller: Caller) -> Result<Self> {
        let mut engine = Self::open_as_is(settings, caller)?;
        if engine.caller.route == Route::Network && !engine.is_in_known_checkout()? {
            engine.caller.folder = None;
        }
        if let Err(error) = tasks::reconnect_own_folder(&engine) {
            engine.warn(format!("this workspace could not be reconnected to its repo: {error}"));
        }
        engine.store_spooled();
        Ok(engine)
    }

    fn open_as_is(settings: Settings, caller: Caller) -> Result<Self> {
        let home = &settings.home;
        create_home(home)?;
        // Only trying tells: a sandbox leaves the permissions as they are.
        let is_read_only = home.join("machine").exists()
            && tempfile::tempfile_in(home).is_err_and(|error| {
                matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
            });
        let access = match caller.route {
            _ if is_read_only => Access::ReadOnly,
            Route::Hook { .. } => Access::Hurried,
            _ => Access::Patient,
        };
        let store = match &settings.database_url {
            Some(url) => Store::connect(url, access)?,
            None => Store::open(&settings.store_path(), access)?,
        };
        let mut engine = Self::over(store, settings, caller, is_read_only)?;
        engine.authenticate()?;
        text::check_name("an agent's name", engine.agent()).map(|()| engine)
    }

    fn over(store: Store, settings: Settings, caller: Caller, is_read_only: bool) -> Result<Self> {
        let (machine, warnings, progress) = (machine_id(&settings.home)?, RefCell::default(), Box::new(|_, _| {}));
        Ok(Self { settings, caller, store, machine, is_read_only, outage: None, role: None, warnings, progress })
    }

    /// `progress` is told how many files are indexed, and of how many.
    pub fn with_progress(mut self, progress: impl Fn(usize, usize) + 'static) -> Self {
        self.progress = Box::new(progress);
        self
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

    /// `None` where nothing can or should be entered in the ledger.
    fn ledger_name(&self) -> Option<String> {
        self.caller.ledger_name().filter(|_| !self.is_read_only && self.caller.route != Route::Hook { is_heard: false })
    }

    /// Text that an agent wrote, as it may be stored.
    fn redacted(&self, text: &str) -> String {
        let clean = scholion_model::secrets::redact(text);
        if clean != text {
            self.warn("something that looks like a key, token or password was replaced with [redacted]");
        }
        clean.into_owned()
    }

    fn agent(&self) -> &str {
        &self.caller.writer.agent
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        // At worst, a record in an outage goes by an older state.
        let _ = self.save_keepsake();
    }
}

/// Only its owner may look inside.
pub fn create_home(home: &Path) -> Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(home).doing("create", home)
}

fn new_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()
}

/// The name that `typed` is most likely a slip for, or the start of.
fn alike<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing takes the product of the lengths.
    let is_short = |name: &&str| (3..=100).contains(&name.len());
    let (typed, names) = (Some(typed).filter(is_short)?, names.filter(is_short).take(10_000).collect::<Vec<_>>());
    let started = names.iter().find(|name| name.starts_with(typed)).copied();
    similar::get_close_matches(typed, &names, 1, 0.8).pop().or(started)
}

/// Paths are stored and shown as text.
fn path_text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| {
        scholion_model::Error::bad_input(format!("{} is not a UTF-8 path", path.display()), "rename the folder")
    })
}

/// A reader sees the old content or the new, and never a part.
fn replace_file(path: &Path, content: &[u8]) -> Result<()> {
    let draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path)).doing("write", path)?;
    fs::write(&draft, content).and_then(|()| Ok(draft.persist(path).map(drop)?)).doing("write", path)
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
