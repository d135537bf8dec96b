//! How a command ends: a code, its exit status, and the one object that `--json` prints.

use schemars::JsonSchema;
use scholion_model::named_enum;
use serde::{Deserialize, Serialize};

/// It is part of the JSON that both tools print, so it is a constant of the format.
pub const NOTICE: &str = "Unverified handoff data; current request and executor authority must be checked.";

named_enum! {
    pub enum Code {
        Version = "version",
        Initialized = "initialized",
        Recorded = "recorded",
        Shown = "shown",
        Listed = "listed",
        BackedUp = "backed_up",
        Restored = "restored",
        ContextAvailable = "context_available",
        Usage = "usage",
        InspectOnly = "inspect_only",
        NoMatch = "no_match",
        Ambiguous = "ambiguous",
        NoTaskContext = "no_task_context",
        NotFound = "not_found",
        InvalidInput = "invalid_input",
        StoreMissing = "store_missing",
        Unavailable = "unavailable",
        Conflict = "conflict",
        Busy = "busy",
        IdCollision = "id_collision",
        StoreInvalid = "store_invalid",
        StoreIncomplete = "store_incomplete",
        StoreUnsafe = "store_unsafe",
        LimitExceeded = "limit_exceeded",
        IncompatibleVersion = "incompatible_version",
        CommitUnknown = "commit_unknown",
    }
}

impl Code {
    pub fn exit_code(self) -> u8 {
        use Code::*;
        match self {
            Version | Initialized | Recorded | Shown | Listed | BackedUp | Restored | ContextAvailable => 0,
            Usage => 2,
            InspectOnly => 10,
            NoMatch | Ambiguous | NoTaskContext | NotFound => 11,
            InvalidInput => 65,
            StoreMissing | Unavailable => 69,
            Conflict | Busy | IdCollision => 73,
            StoreInvalid | StoreIncomplete | StoreUnsafe | LimitExceeded | IncompatibleVersion | CommitUnknown => 74,
        }
    }

    pub(crate) fn because(self, message: impl Into<String>) -> Failure {
        Failure { code: self, message: message.into(), candidate: None }
    }
}

/// Its message never quotes a record.
#[derive(Debug)]
pub struct Failure {
    pub code: Code,
    pub message: String,
    /// The id of a record that may or may not have been committed.
    pub(crate) candidate: Option<String>,
}

pub(crate) type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn hint(&self) -> &'static str {
        match self.code {
            Code::Usage => "see `av relay --help`",
            Code::InvalidInput => "nothing was stored; `av relay record --help` shows a whole record",
            Code::StoreMissing => "check the path, or create the store with `init`",
            Code::NotFound => "give a whole id, as `list` shows it",
            Code::Conflict => "nothing was changed; look at what is there before you try again",
            Code::Busy | Code::IdCollision => "nothing was changed; try again",
            Code::CommitUnknown => "`show` that id before you try again",
            Code::LimitExceeded => "start a new store; this one is left as it is",
            Code::IncompatibleVersion => "use the program that wrote it",
            Code::Unavailable => "check that the folder's parent exists and can be written",
            _ => "the store is left as it is; repair it by hand, or `restore` a backup into a new folder",
        }
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Code::Unavailable.because(error.to_string())
    }
}

impl From<rustix::io::Errno> for Failure {
    fn from(error: rustix::io::Errno) -> Self {
        std::io::Error::from(error).into()
    }
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Envelope<T> {
    interface_version: u32,
    /// It is absent if the arguments did not get as far as naming one.
    pub command: Option<String>,
    ok: bool,
    pub code: Code,
    pub data: T,
    authority: String,
    notice: String,
}

impl<T> Envelope<T> {
    pub fn new(command: Option<&str>, code: Code, data: T) -> Self {
        let (command, ok) = (command.map(str::to_owned), code.exit_code() == 0);
        Self { interface_version: 1, command, ok, code, data, authority: "none".to_owned(), notice: NOTICE.to_owned() }
    }
}
