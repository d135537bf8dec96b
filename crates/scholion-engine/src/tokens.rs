//! Giving each agent a token of its own, and knowing it by that.

use scholion_model::{Code, Error, Result, Role, TOKEN_PREFIX, Time, Token, short, text};
use serde::Serialize;

use crate::{Caller, Engine, Route, Settings, new_id};

/// It never holds the hash.
#[derive(Debug, Serialize)]
pub struct TokenView {
    pub id: String,
    pub agent: String,
    pub role: Role,
    pub created_at: Time,
    pub revoked_at: Option<Time>,
}

#[derive(Debug, Serialize)]
pub struct NewTokenReply {
    /// Shown this once.
    pub token: String,
    #[serde(flatten)]
    pub view: TokenView,
}

#[derive(Debug, Serialize)]
pub struct TokensReply {
    pub tokens: Vec<TokenView>,
}

/// For a server's door: true if `token` names an agent, false if the store has no tokens, and else a refusal.
pub fn is_named_by(settings: &Settings, token: Option<String>) -> Result<bool> {
    let mut caller = Caller { route: Route::Network, token, ..Caller::default() };
    "server".clone_into(&mut caller.writer.agent);
    Ok(Engine::open_as_is(settings.clone(), caller)?.role.is_some())
}

impl Engine {
    pub fn create_token(&self, agent: &str, role: Role) -> Result<NewTokenReply> {
        self.require_writable("").and(text::check_name("an agent's name", agent))?;
        let secret = format!("{TOKEN_PREFIX}{}{}", new_id(), new_id());
        let (agent, hash) = (agent.to_owned(), Token::hash_of(&secret));
        let token = Token { id: new_id(), agent, role, hash, created_at: self.store.now(), revoked_at: None };
        if self.store.write(|| self.store.add_token(&token).and_then(|_| self.store.tokens()))?.len() == 1 {
            self.warn("from now on, every server of this store answers only to its tokens");
        }
        Ok(NewTokenReply { token: secret, view: view(token) })
    }

    pub fn list_tokens(&self) -> Result<TokensReply> {
        Ok(TokensReply { tokens: self.store.tokens()?.into_iter().map(view).collect() })
    }

    /// One by its id or by itself, or all of an agent's by its name.
    pub fn revoke_tokens(&self, name: &str) -> Result<TokensReply> {
        self.require_writable("")?;
        let (name, hash) = (name.trim(), Token::hash_of(name.trim()));
        let id = name.trim_start_matches("tok:");
        let is_named =
            |token: &Token| token.agent == name || token.hash == hash || (id.len() >= 8 && token.id.starts_with(id));
        let revoked = self.store.write(|| {
            self.store
                .tokens()?
                .iter()
                .filter(|token| is_named(token))
                .try_for_each(|token| self.store.revoke_token(&token.id).map(drop))?;
            self.store.tokens()
        })?;
        let tokens: Vec<TokenView> = revoked.into_iter().filter(is_named).map(view).collect();
        if tokens.is_empty() {
            return Err(Error::not_found("no token has that id or agent", "see `av token list`"));
        }
        Ok(TokensReply { tokens })
    }

    /// Deletes all tokens, after which servers take agents at their word again. Returns them.
    pub fn clear_tokens(&self) -> Result<TokensReply> {
        self.require_writable("")?;
        self.store.write(|| self.list_tokens().and_then(|all| self.store.remove_tokens().map(|()| all)))
    }

    /// A revoked token still counts as one that the store has, or revoking the last would let everyone in.
    pub(crate) fn authenticate(&mut self) -> Result<()> {
        let tokens = if self.caller.route == Route::Network { self.store.tokens()? } else { Vec::new() };
        if tokens.is_empty() {
            return Ok(());
        }
        let hash = self.caller.token.as_deref().map(Token::hash_of);
        let own = tokens.into_iter().find(|token| Some(&token.hash) == hash.as_ref() && token.revoked_at.is_none());
        let hint = "set AV_TOKEN to one from `av token create`, or send it as `Authorization: Bearer TOKEN`";
        let own = own.ok_or_else(|| Error::new(Code::Unauthorized, "the token is missing, wrong or revoked", hint))?;
        (self.caller.writer.agent, self.role) = (own.agent, Some(own.role));
        Ok(())
    }

    /// A caller who needed no token may do anything.
    pub(crate) fn require_role(&self, least: Role) -> Result<()> {
        let Some(role) = self.role.filter(|role| *role < least) else { return Ok(()) };
        let message = format!("this needs the role {least}, and {}'s token has the role {role}", self.agent());
        Err(Error::new(Code::Forbidden, message, "leave it to someone who has that role"))
    }
}

fn view(Token { id, agent, role, created_at, revoked_at, .. }: Token) -> TokenView {
    TokenView { id: format!("tok:{}", short(&id)), agent, role, created_at, revoked_at }
}
