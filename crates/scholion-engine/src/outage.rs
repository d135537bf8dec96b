//! Keeping what an agent says while the shared database is down.

use std::fs;

use scholion_model::{Code, Error, Result};
use scholion_store::Store;

use crate::context::caller::{Caller, Route};
use crate::context::offline::snapshot_path;
use crate::context::open;
use crate::context::settings::Settings;
use crate::engine::Engine;
use crate::operations::{Effect, Operation};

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
    let kept = snapshot_path(settings).and_then(|path| Store::from_offline_snapshot(&fs::read(path).ok()?).ok());
    let Some(store) = kept else { return Err(outage) };
    let mut engine = Engine { cx: open::with_store(store, settings.clone(), caller.clone(), true)? };
    engine.cx.outage = Some(outage.clone());
    let reply = engine.call(request);
    warnings.extend(engine.take_warnings());
    reply.map_err(|error| match error.code.exit_code() {
        2 => error,
        _ => Error { hint: format!("it could not wait in the workspace either: {error}; {}", error.hint), ..outage },
    })
}
