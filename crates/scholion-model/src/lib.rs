//! Scholion's types and rules. Nothing here reads a file, a clock or the environment.
//!
//! [`replace_file`] is the one function that writes a file. It is here because every crate can reach it.

pub mod anchor;
mod atomic;
pub mod claim;
mod error;
pub mod limits;
pub mod prompt;
pub mod record;
mod repo;
pub mod review;
pub mod routing;
pub mod secrets;
mod session;
pub mod shell;
pub mod task;
pub mod team;
pub mod text;
mod time;
mod token;

pub use anchor::{Anchor, AnchorSpec, Form, Freshness, Unseen};
pub use atomic::replace_file;
pub use claim::{Binding, Writer};
pub use error::{Code, Error, IoContext, Result};
pub use record::{
    Captured, CapturedKind, Confirmation, Convention, Dispute, FailedPart, Handoff, Kind, Record, Retirement,
};
pub use repo::{Repo, normalise_remote};
pub use review::{Approval, Check, Verdict};
pub use session::Session;
pub use task::{Checkpoint, Conflicts, Event, EventKind, Exported, HandedOut, Landing, Step, Task, TaskState};
pub use team::Profile;
pub use time::Time;
pub use token::{Role, TOKEN_PREFIX, Token};

/// Declares an enum with one spelling per variant, shared by JSON, SQL and messages.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $vis enum $name {
            $($(#[$doc])* #[serde(rename = $text)] $variant),+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),+
                }
            }

            pub fn from_name(text: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|value| value.as_str() == text)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

/// Whether `text` is a whole id: 128 bits as lower-case hex.
pub fn is_id(text: &str) -> bool {
    text.len() == 32 && is_hex(text)
}

pub fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Returns the first eight characters of an id or a commit.
pub fn short(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}
