//! Importing an export that is too large to hold in memory, all or nothing.

use std::fs::File;

use scholion_model::{Error, Result};

use crate::context::Context;
use crate::ops::transfer::erase;
use crate::ops::transfer::import::{ImportReply, import_and_count};
use crate::ops::transfer::line_file::LineFile;

/// The file has one object on each line, as `export` writes it.
pub(crate) fn import_export(cx: &Context, file: File, dry_run: bool) -> Result<ImportReply> {
    cx.require_writable("")?;
    let mut erased = Vec::new();
    let mut lines = LineFile::index(file, |number, text| {
        let hint = "import the whole file as `av export` wrote it; nothing was stored";
        let line =
            serde_json::from_str(text).map_err(|error| Error::bad_input(format!("line {number}: {error}"), hint))?;
        erased.extend(erase::newly_erased(cx, [&line].into_iter())?);
        Ok(Some(line))
    })?;
    // An edited file may have a line before the one that it refers to.
    lines.entries.sort_unstable_by_key(|entry| (entry.stage, entry.number));
    let mut reply = ImportReply::default();
    cx.store.write_unless(dry_run, || {
        lines.each(cx, |entry, line| import_and_count(cx, entry.number as usize, line, &mut reply))?;
        if erased.is_empty() { Ok(()) } else { erase::close_gaps(cx) }
    })?;
    if !dry_run && !erased.is_empty() {
        erase::scrub_or_warn(cx, &erased)?;
    }
    Ok(reply)
}
