//! Who a server takes its caller to be, and what that caller may do.

use serde::{Deserialize, Serialize};

use crate::{Time, named_enum};

/// Every token starts with it, so that one which is pasted into a record is taken out.
pub const TOKEN_PREFIX: &str = "avt_";

named_enum! {
    /// Each may do all that the one before it may.
    #[derive(Default)]
    pub enum Role {
        Reader = "reader",
        #[default]
        Agent = "agent",
        Admin = "admin",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    pub id: String,
    pub agent: String,
    pub role: Role,
    pub hash: String,
    pub created_at: Time,
    pub revoked_at: Option<Time>,
}

impl Token {
    /// A token is random and long, so a fast hash is enough.
    pub fn hash_of(secret: &str) -> String {
        blake3::hash(secret.as_bytes()).to_hex().to_string()
    }
}
