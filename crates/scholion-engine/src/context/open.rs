//! Opening the store for one caller, and finding out who that is.

use std::cell::{Cell, RefCell};
use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use scholion_model::{Code, Error, IoContext, Result, Token, text};
use scholion_store::{Access, Store};

use crate::context::Context;
use crate::context::caller::{Caller, Route};
use crate::context::names::new_id;
use crate::context::settings::Settings;

pub(crate) fn open_context(settings: Settings, caller: Caller) -> Result<Context> {
    scholion_vcs::close_repos();
    let home = &settings.home;
    create_home(home)?;
    // Only trying tells: a sandbox leaves the permissions as they are.
    let is_read_only = home.join("machine").exists()
        && tempfile::tempfile_in(home)
            .is_err_and(|error| matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem));
    let access = match caller.route {
        _ if is_read_only => Access::ReadOnly,
        Route::Hook { .. } => Access::Hurried,
        _ => Access::Patient,
    };
    let store = match &settings.database_url {
        Some(url) => Store::connect(url, access)?,
        None => Store::open(&settings.store_path(), access)?,
    };
    let mut cx = with_store(store, settings, caller, is_read_only)?;
    authenticate(&mut cx)?;
    text::check_name("an agent's name", cx.agent()).map(|()| cx)
}

pub(crate) fn with_store(store: Store, settings: Settings, caller: Caller, is_read_only: bool) -> Result<Context> {
    let machine = machine_id(&settings.home)?;
    store.read_as(&machine);
    Ok(Context {
        settings,
        caller,
        store,
        machine,
        is_read_only,
        outage: None,
        role: None,
        seen: None,
        warnings: RefCell::default(),
        progress: Box::new(|_, _| {}),
        bulk_progress: Box::new(|_, _| {}),
        is_index_behind: Cell::new(false),
        has_work_left: Cell::new(false),
    })
}

/// Only its owner may look inside.
pub fn create_home(home: &Path) -> Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(home).doing("create", home)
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

/// A revoked token still counts as one that the store has, or revoking the last would let everyone in.
fn authenticate(cx: &mut Context) -> Result<()> {
    let tokens = if cx.caller.route == Route::Network { cx.store.tokens()? } else { Vec::new() };
    if tokens.is_empty() {
        return Ok(());
    }
    let hash = cx.caller.token.as_deref().map(Token::hash_of);
    let own = tokens.into_iter().find(|token| Some(&token.hash) == hash.as_ref() && token.revoked_at.is_none());
    let hint = "set AV_TOKEN to one from `av token create`, or send it as `Authorization: Bearer TOKEN`";
    let own = own.ok_or_else(|| Error::new(Code::Unauthorized, "the token is missing, wrong or revoked", hint))?;
    (cx.caller.writer.agent, cx.role) = (own.agent, Some(own.role));
    // The caller may be anyone on the team, and what was captured here is this machine's user's.
    cx.store.read_as("");
    Ok(())
}
