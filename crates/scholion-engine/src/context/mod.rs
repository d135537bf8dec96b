//! What every function of the engine is given: the settings, the caller, the store and the warnings so far.

pub(crate) mod caller;
pub(crate) mod names;
pub(crate) mod offline;
pub(crate) mod open;
pub(crate) mod process;
pub(crate) mod settings;
pub(crate) mod version;

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use scholion_model::{Code, Error, Result, Role, text};
use scholion_store::Store;

use crate::context::caller::{Caller, Route};
use crate::context::settings::Settings;
use crate::context::version::Version;

/// A context serves one caller, and is always named `cx`.
pub(crate) struct Context {
    pub(crate) settings: Settings,
    pub(crate) caller: Caller,
    pub(crate) store: Store,
    /// Local paths are stored under this id, since a store may be shared by several machines.
    pub(crate) machine: String,
    /// A sandbox keeps us from writing to the home, or there is an outage.
    pub(crate) is_read_only: bool,
    /// Why `store` is only this machine's offline snapshot of the real one.
    pub(crate) outage: Option<Error>,
    /// It is set if the caller's name came from a token.
    pub(crate) role: Option<Role>,
    /// It is set if the caller acts on what a page showed.
    pub(crate) seen: Option<Version>,
    pub(crate) warnings: RefCell<Vec<String>>,
    pub(crate) progress: Box<dyn Fn(usize, usize)>,
    /// Like `progress`, which is of indexing, for work that goes through all records.
    pub(crate) bulk_progress: Box<dyn Fn(usize, usize)>,
    /// A hook has found that the code's index is not ready, and does not try again.
    pub(crate) is_index_behind: Cell<bool>,
    /// A hook has left indexing, or the search of trunk for tasks that have landed, to another process.
    pub(crate) has_work_left: Cell<bool>,
}

impl Context {
    pub(crate) fn warn(&self, warning: impl AsRef<str>) {
        const MOST: usize = 20;
        let (warning, mut warnings) = (text::one_line(warning.as_ref()), self.warnings.borrow_mut());
        if warnings.len() < MOST && !warnings.contains(&warning) {
            warnings.push(warning);
        } else if warnings.len() == MOST {
            warnings.push("further warnings are left out".to_owned());
        }
    }

    /// It is `None` where nothing can or should be entered in the ledger.
    pub(crate) fn ledger_name(&self) -> Option<String> {
        self.caller.ledger_name().filter(|_| !self.is_read_only && self.caller.route != Route::Hook { is_heard: false })
    }

    /// Text that an agent wrote, as it may be stored.
    pub(crate) fn redacted(&self, text: &str) -> String {
        let clean = scholion_model::secrets::redact(text);
        if clean != text {
            self.warn("something that looks like a key, token or password was replaced with [redacted]");
        }
        clean.into_owned()
    }

    /// `tool` names the MCP tool that does the same outside a sandbox, or is empty if there is none.
    pub(crate) fn require_writable(&self, tool: &str) -> Result<()> {
        if !self.is_read_only {
            return Ok(());
        }
        self.outage.clone().map_or(Ok(()), Err)?;
        let hint = match tool {
            "" => "run this command outside the sandbox".to_owned(),
            tool => format!("use the MCP tool `{tool}` instead, which runs outside the sandbox"),
        };
        Err(Error::new(Code::ReadOnly, format!("{} cannot be written from here", self.settings.home.display()), hint))
    }

    pub(crate) fn is_hook(&self) -> bool {
        matches!(self.caller.route, Route::Hook { .. })
    }

    pub(crate) fn agent(&self) -> &str {
        &self.caller.writer.agent
    }

    /// Returns whether other machines use the same store.
    pub(crate) fn is_shared(&self) -> bool {
        self.settings.database_url.is_some()
    }

    pub(crate) fn scratch(&self) -> PathBuf {
        self.settings.home.join("tmp")
    }

    /// Refuses if the caller acts on a page that showed another version than `now`.
    pub(crate) fn require_seen(&self, what: &str, now: impl FnOnce() -> Result<Version>) -> Result<()> {
        self.seen.as_ref().map_or(Ok(()), |seen| seen.require(what, &now()?))
    }

    /// A caller who needed no token may do anything.
    pub(crate) fn require_role(&self, least: Role) -> Result<()> {
        let Some(role) = self.role.filter(|role| *role < least) else { return Ok(()) };
        let message = format!("this needs the role {least}, and {}'s token has the role {role}", self.agent());
        Err(Error::new(Code::Forbidden, message, "leave it to someone who has that role"))
    }
}
