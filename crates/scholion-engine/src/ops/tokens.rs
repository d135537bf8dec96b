//! Giving each agent a token of its own, and knowing it by that.

use scholion_model::{Error, Result, Role, TOKEN_PREFIX, Time, Token, short, text};
use serde::Serialize;

use crate::context::caller::{Caller, Route};
use crate::context::names::new_id;
use crate::context::settings::Settings;
use crate::context::{Context, open};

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
    /// The token is shown this once.
    pub token: String,
    #[serde(flatten)]
    pub view: TokenView,
}

#[derive(Debug, Serialize)]
pub struct TokensReply {
    pub tokens: Vec<TokenView>,
}

/// Returns true if `token` names an agent and false if the store has no tokens, and refuses otherwise.
pub fn is_named_by(settings: &Settings, token: Option<String>) -> Result<bool> {
    let mut caller = Caller { route: Route::Network, token, ..Caller::default() };
    "server".clone_into(&mut caller.writer.agent);
    Ok(open::open_context(settings.clone(), caller)?.role.is_some())
}

pub(crate) fn create_token(cx: &Context, agent: &str, role: Role) -> Result<NewTokenReply> {
    cx.require_writable("").and(text::check_name("an agent's name", agent))?;
    let secret = format!("{TOKEN_PREFIX}{}{}", new_id(), new_id());
    let (agent, hash) = (agent.to_owned(), Token::hash_of(&secret));
    let token = Token { id: new_id(), agent, role, hash, created_at: cx.store.now(), revoked_at: None };
    if cx.store.write(|| cx.store.add_token(&token).and_then(|_| cx.store.tokens()))?.len() == 1 {
        cx.warn("from now on, every server of this store answers only to its tokens");
    }
    Ok(NewTokenReply { token: secret, view: view(token) })
}

pub(crate) fn list_tokens(cx: &Context) -> Result<TokensReply> {
    Ok(TokensReply { tokens: cx.store.tokens()?.into_iter().map(view).collect() })
}

/// One by its id or by itself, or all of an agent's by its name.
pub(crate) fn revoke_tokens(cx: &Context, name: &str) -> Result<TokensReply> {
    cx.require_writable("")?;
    let (name, hash) = (name.trim(), Token::hash_of(name.trim()));
    let id = name.trim_start_matches("tok:");
    let is_named =
        |token: &Token| token.agent == name || token.hash == hash || (id.len() >= 8 && token.id.starts_with(id));
    let revoked = cx.store.write(|| {
        cx.store
            .tokens()?
            .iter()
            .filter(|token| is_named(token))
            .try_for_each(|token| cx.store.revoke_token(&token.id).map(drop))?;
        cx.store.tokens()
    })?;
    let tokens: Vec<TokenView> = revoked.into_iter().filter(is_named).map(view).collect();
    if tokens.is_empty() {
        return Err(Error::not_found("no token has that id or agent", "see `av token list`"));
    }
    Ok(TokensReply { tokens })
}

/// Deletes all tokens, after which servers take agents at their word again. Returns them.
pub(crate) fn clear_tokens(cx: &Context) -> Result<TokensReply> {
    cx.require_writable("")?;
    cx.store.write(|| list_tokens(cx).and_then(|all| cx.store.remove_tokens().map(|()| all)))
}

fn view(Token { id, agent, role, created_at, revoked_at, .. }: Token) -> TokenView {
    TokenView { id: format!("tok:{}", short(&id)), agent, role, created_at, revoked_at }
}
