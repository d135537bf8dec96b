//! The one error type: a stable code, one line, and what to do about it.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::named_enum;

pub type Result<T, E = Error> = std::result::Result<T, E>;

named_enum! {
    pub enum Code {
        Failed = "failed",
        GitFailed = "git_failed",
        StoreFailed = "store_failed",
        StoreTooNew = "store_too_new",
        StoreUnreachable = "store_unreachable",
        RemoteFailed = "remote_failed",
        EmbedFailed = "embed_failed",
        IndexDamaged = "index_damaged",
        ServerFailed = "server_failed",
        BadInput = "bad_input",
        LimitExceeded = "limit_exceeded",
        BudgetTooSmall = "budget_too_small",
        NotARepo = "not_a_repo",
        NoCommit = "no_commit",
        ClaimLost = "claim_lost",
        WrongState = "wrong_state",
        Conflict = "conflict",
        CheckoutBusy = "checkout_busy",
        NoChanges = "no_changes",
        NoRecords = "no_records",
        OwnWork = "own_work",
        NotApproved = "not_approved",
        Untrusted = "untrusted",
        CheckFailed = "check_failed",
        ReadOnly = "read_only",
        SecretFound = "secret_found",
        Unauthorized = "unauthorized",
        Forbidden = "forbidden",
        NotFound = "not_found",
        NotRegistered = "not_registered",
        NoTask = "no_task",
        Ambiguous = "ambiguous",
    }
}

impl Code {
    /// 1 failed, 2 bad input, 3 refused by the rules, 4 not found or ambiguous.
    pub fn exit_code(self) -> u8 {
        use Code::*;
        match self {
            Failed | GitFailed | StoreFailed | StoreTooNew | StoreUnreachable | RemoteFailed | EmbedFailed
            | IndexDamaged | ServerFailed => 1,
            BadInput | LimitExceeded | BudgetTooSmall | NotARepo | NoCommit => 2,
            ClaimLost | WrongState | Conflict | CheckoutBusy | NoChanges | NoRecords | OwnWork | NotApproved
            | Untrusted | CheckFailed | ReadOnly | SecretFound | Unauthorized | Forbidden => 3,
            NotFound | NotRegistered | NoTask | Ambiguous => 4,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, Serialize, Deserialize, JsonSchema)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub hint: String,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into() }
    }

    pub fn bad_input(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(Code::BadInput, message, hint)
    }

    pub fn not_found(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(Code::NotFound, message, hint)
    }

    pub fn wrong_state(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(Code::WrongState, message, hint)
    }

    /// This is for what only a fault of ours could cause.
    pub fn unexpected(reason: impl std::fmt::Display) -> Self {
        Self::new(Code::Failed, reason.to_string(), "report this")
    }

    /// Says where in a larger input the fault is, such as `line 3`.
    pub fn at(mut self, place: impl std::fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }
}

/// Turns a file system error into one that names the file.
pub trait IoContext<T> {
    fn doing(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn doing(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| {
            let message = format!("cannot {action} {}: {error}", path.display());
            Error::new(Code::Failed, message, "check the path, its permissions and the free disk space")
        })
    }
}
