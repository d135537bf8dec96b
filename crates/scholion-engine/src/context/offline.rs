//! The snapshot of a shared store that this machine goes by while the database is down.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use scholion_code::fingerprint_bytes;
use scholion_model::{IoContext, Result, short};

use crate::context::Context;
use crate::context::settings::Settings;

pub(crate) fn snapshot_path(settings: &Settings) -> Option<PathBuf> {
    let url = settings.database_url.as_ref()?;
    // The password and the options are left out, since they may change while the store stays the same.
    let address = url.split('?').next()?.rsplit('@').next()?;
    Some(settings.home.join(format!("keepsake-{}.json", short(&fingerprint_bytes(address.as_bytes())))))
}

pub(crate) fn save_snapshot(cx: &Context) -> Result<()> {
    let Some(path) = snapshot_path(&cx.settings).filter(|_| !cx.is_read_only) else { return Ok(()) };
    let Some(new) = cx.store.offline_snapshot(&cx.machine)? else { return Ok(()) };
    if fs::read(&path).is_ok_and(|old| old == new) {
        return Ok(());
    }
    scholion_model::replace_file(&path, |file| file.write_all(&new)).doing("write", &path)
}
