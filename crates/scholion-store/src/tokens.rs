//! The tokens by which a server knows its callers.

use scholion_model::{Result, Token};

use crate::Store;
use crate::sql::{KEEP_EXISTING, args, table};

table!(tokens, "tokens", Token { id, agent, role, hash, created_at, revoked_at });

impl Store {
    /// Returns whether it was new.
    pub fn add_token(&self, token: &Token) -> Result<bool> {
        self.db.insert(tokens::insert(token, KEEP_EXISTING))
    }

    /// Revoked ones too, oldest first.
    pub fn tokens(&self) -> Result<Vec<Token>> {
        self.db.rows(&tokens::select("ORDER BY created_at, id"), args![], tokens::read)
    }

    /// Returns whether it was in use.
    pub fn revoke_token(&self, id: &str) -> Result<bool> {
        self.db.execute("UPDATE tokens SET revoked_at = ?2 WHERE id = ?1 AND revoked_at IS NULL", args![id, self.now()])
    }

    pub fn remove_tokens(&self) -> Result<()> {
        self.db.execute("DELETE FROM tokens", args![]).map(drop)
    }
}
