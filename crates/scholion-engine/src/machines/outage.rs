//! Keeping what an agent says while the shared database is down.

use std::fs;
use std::path::PathBuf;

use scholion_code::fingerprint_bytes;
use scholion_model::{Code, Error, Result, short};
use scholion_store::Store;

use crate::{Caller, Effect, Engine, Operation, Route, Settings};

/// Passes `result` on, unless it is an outage and the operation can wait in the workspace instead.
pub fn spool_if_down<O: Operation>(
    settings: &Settings,
    caller: &Caller,
    request: &O,
    result: Result<O::Reply>,
    warnings: &mut Vec<String>,
) -> Result<O::Reply> {
    let outage = match result {
        // Over the network, nobody could say who is asking.
        Err(error)
            if error.code == Code::StoreUnreachable
                && O::EFFECT == Effect::Spools
                && caller.route != Route::Network =>
        {
            error
        }
        result => return result,
    };
    let kept = keepsake_path(settings).and_then(|path| Store::from_keepsake(&fs::read(path).ok()?).ok());
    let Some(store) = kept else { return Err(outage) };
    let mut engine = Engine::over(store, settings.clone(), caller.clone(), true)?;
    engine.outage = Some(outage.clone());
    let reply = engine.call(request);
    warnings.extend(engine.take_warnings());
    reply.map_err(|error| match error.code.exit_code() {
        2 => error,
        _ => Error { hint: format!("it could not wait in the workspace either: {error}; {}", error.hint), ..outage },
    })
}

fn keepsake_path(settings: &Settings) -> Option<PathBuf> {
    let url = settings.database_url.as_ref()?;
    // Without the password or the options, which may change while the store stays the same.
    let place = url.split('?').next()?.rsplit('@').next()?;
    Some(settings.home.join(format!("keepsake-{}.json", short(&fingerprint_bytes(place.as_bytes())))))
}

impl Engine {
    pub(crate) fn save_keepsake(&self) -> Result<()> {
        let Some(path) = keepsake_path(&self.settings).filter(|_| !self.is_read_only) else { return Ok(()) };
        let Some(new) = self.store.keepsake(&self.machine)? else { return Ok(()) };
        if fs::read(&path).is_ok_and(|old| old == new) {
            return Ok(());
        }
        crate::replace_file(&path, &new)
    }
}
